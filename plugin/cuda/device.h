/* Derivatives in device code. Each thread differentiates its own part, and the reverse sweep meets
 * the other threads wherever the forward sweep did. For a module of the host, the hooks
 * here do nothing. */
#ifndef AD_PLUGIN_CUDA_DEVICE_H
#define AD_PLUGIN_CUDA_DEVICE_H

#include "plugin/cuda/lower.h"
#include "plugin/reverse/sweep.h"

typedef struct Demands Demands;

typedef struct {
    bool uses_cuda;   /* from the host */
    Demands *demands; /* of a kernel that the host launches */
    Map sums_of;      /* by loop of the host: see sweeps.c */
    Set own_reads;    /* see ownership.c */
    Map shadows_of;   /* by shared variable */
} Device;

Device *device_of(const Derivation *derivation);

static inline bool is_on_device(const Derivation *derivation) {
    return derivation->unit->target->is_gpu;
}

/* limits.c */

bool is_assembly_with(Value instruction, const char *word);
void find_device_limits(Derivation *derivation);

/* host_limits.c */
void find_cuda_call_limits(Derivation *derivation);

/* shadows.c: those of memory that the host can reach only through CUDA's runtime. */

Value allocate_cuda_shadow(Derivation *derivation, Builder builder, Value tape,
                           const Object *object, Value memory, Value bytes);
bool move_cuda_range(Derivation *derivation, Builder builder, const Range *range,
                     bool is_transposed);

/* sweeps.c: what the host's derivative tells runtime/cuda/order.h, and its loops' sums. */

void enter_host_derivative(Derivation *derivation, Builder builder, Part part);
void leave_host_derivative(Derivation *derivation, Builder builder, Part part);
bool reverse_ruled_call(Sweep *sweep, Value call);
void reach_loop_of_launches(Sweep *sweep, const Loop *loop, bool is_done);

/* demands.c: what a launched kernel touches, and then what it tapes. */

void find_demands(Derivation *derivation);
void add_tape_to_demands(Derivation *derivation);

/* origins.c: where values come from, across the entry call. */

/* On a call with that trait: through operands, calls and local variables, but no branch or other memory. */
bool depends_on(Arena *arena, Value value, Traits source);

/* reruns.c: a launched kernel that is run again must compute the same. */

Problem rerun_problem(const Derivation *derivation, Value instruction);
/* Ends a rerun at each active write that could differ from the first run's. */
void stop_unrepeatable_writes(Derivation *derivation);

/* ownership.c: reads whose adjoints no other thread adds to. Comes after the shadows. */

void find_own_reads(Derivation *derivation);
bool is_read_by_others(const Derivation *derivation, Value read);

/* blocks.c: shared memory, barriers and shuffles. */

bool has_block_barrier(const Program *program);
bool has_any_barrier(const Routine *routine); /* of warps too */
void order_barriers(Derivation *derivation);
Value shared_shadow(Derivation *derivation, Builder builder, Value variable);
void enter_device_derivative(Derivation *derivation, Builder builder, Part part);
void leave_device_derivative(Derivation *derivation, Builder builder, Part part);
bool reverse_barrier(Sweep *sweep, Value barrier);
Value shuffle_derivative(Derivation *derivation, Builder builder, Value shuffle, Value derivative,
                         bool is_transposed);

/* local_tape.c: keeping the tape out of the heap. */

/* Gives the tape its first bytes, unless it outlasts the entry call. */
void lend_local_tape(Derivation *derivation, Value tape);
void return_tape_slot(Derivation *derivation);
/* The place in local memory for a counted loop's records, or null if their number is not known. */
Value local_block(Sweep *sweep, const Loop *loop, int64_t record_bytes);

/* outputs.c: a kernel's last stores, which the reverse sweep does not see. */

/* Comes before the plan. Fills `withdrawn` of the overwrites. */
void withdraw_outputs(Derivation *derivation);
/* Comes after the plan is carried out. */
void restore_outputs(Derivation *derivation);

/* finish.c: once the outermost derivative is made. */

/* Links the runtime and libdevice. */
bool finish_device_module(Session *session);

#endif
