/* Derivatives in device code. Each thread differentiates its own part, and the reverse sweep meets
 * the other threads wherever the forward sweep did. The rest of the plugin calls these at a few
 * points; for a module of the host they do nothing. */
#ifndef AD_PLUGIN_GENERATE_CUDA_DEVICE_H
#define AD_PLUGIN_GENERATE_CUDA_DEVICE_H

#include "plugin/generate/reverse/sweep.h"
#include "plugin/prepare/cuda/device.h"

static inline bool is_on_device(const Derivation *derivation) {
    return !runs_on_host(derivation->unit->module);
}

/* limits.c */

bool is_assembly_with(Value instruction, const char *word);
void find_device_limits(const Derivation *derivation, Findings *findings);

/* origins.c: where values come from, across the entry call. */

/* Looks through casts of pointers, and through variables that are assigned once. */
Value origin_of(Value value);
/* Follows operands, calls and local variables, but neither branches nor other memory. */
bool depends_on(Arena *arena, Value value, bool (*is_source)(Value));

#define SPECIAL_REGISTER "llvm.nvvm.read.ptx.sreg."
bool is_thread_index(Value value);

/* reruns.c: a launched kernel that is run again must compute the same. */

Problem rerun_problem(const Derivation *derivation, Value instruction);
/* Ends a rerun at each active write that could differ from the first run's. */
void stop_unrepeatable_writes(Derivation *derivation);

/* ownership.c: reads whose adjoints no other thread adds to. Comes after the shadows. */

void find_own_reads(Derivation *derivation);
bool is_own_read(const Derivation *derivation, Value read);

/* blocks.c: shared memory, barriers and shuffles. */

bool has_block_barrier(const Program *program);
/* These two count the barriers of warps too. */
bool has_any_barrier(const Routine *routine);
bool has_barrier_between(const Routine *routine, unsigned first_step, unsigned last_step);

Shadows shared_shadows(Derivation *derivation, Builder builder, Value variable);
/* Around the call of the derivative. */
void enter_device_derivative(Derivation *derivation, Value tape);
void leave_device_derivative(Derivation *derivation);
void reverse_barrier(Sweep *sweep, Value barrier);
Value shuffle_derivative(Derivation *derivation, Builder builder, Value shuffle, Value derivative,
                         bool is_transposed);

/* local_tape.c: keeping the tape out of the heap. */

/* Gives the tape its first bytes, unless it outlasts the entry call. */
void lend_local_tape(Derivation *derivation, Value tape);
/* Comes before the plan. Fills `withdrawn` of the overwrites. */
void withdraw_outputs(Sweep *sweep);
/* Comes after the plan is carried out. */
void restore_outputs(Sweep *sweep);
/* The place in local memory for a counted loop's records, or null if their number is not known. */
Value local_block(Sweep *sweep, const Loop *loop, int64_t record_bytes);

/* finish.c: once the outermost derivative is made. */

/* Links the runtime and libdevice. */
void finish_device_module(Session *session);

#endif
