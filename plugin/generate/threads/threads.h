/* Derivatives of parallel code. Each thread reverses its own part from a tape of its own. The reverse
 * sweep keeps every order that the forward sweep had, so it is free of races where the primal is,
 * except that a read becomes an addition. */
#ifndef AD_PLUGIN_GENERATE_THREADS_THREADS_H
#define AD_PLUGIN_GENERATE_THREADS_THREADS_H

#include "plugin/generate/reverse/sweep.h"
#include "typeanalysis/threads.h"

/* teams.c: the calls of regions. */

void find_team_limits(const Derivation *derivation, Findings *findings);
/* Those whose shadows the caller gives, which each thread must be told. */
Values named_globals(const Derivation *derivation);
/* A team call, unless it is a task that runs at once. */
bool runs_elsewhere(const Derivation *derivation, Value call);
/* `arguments` are those for the region's derivative. Returns the new call. */
Value build_team_call(Derivation *derivation, Body *caller, Value call, const Value *arguments);
void reverse_team_call(Sweep *sweep, Value call);

/* turns.c: barriers, locks and atomic operations. */

void find_turns(Derivation *derivation);
bool takes_turn(const Derivation *derivation, Value instruction);
/* The same, for more than waiting for tasks. */
bool is_ordered(const Derivation *derivation, Value instruction);
/* Makes the reverse sweep wait for its tasks at the point before an instruction. */
void join_before(Derivation *derivation, Value instruction);
/* It takes a turn, or it starts a team, or its callee does either. */
bool synchronises(const Derivation *derivation, Value instruction);
/* Comes before the shadows and tangents, which a lock must enclose. */
void record_turns(Derivation *derivation, Body *body);
/* The reverse sweep reaches the point after an instruction, and then the point before it. */
void await_turn_after(Sweep *sweep, Value instruction);
void await_turn_before(Sweep *sweep, Value instruction);

/* joins.c: tasks. */

bool is_deferred(const Derivation *derivation, Value call);
/* Comes once it is known which functions have a reverse sweep. */
void place_joins(Derivation *derivation);
void join_at_return(Derivation *derivation, const Routine *routine);

/* sharing.c */

/* Whether another thread may add to the shadow of what an instruction reads, at the same time. */
bool reads_with_others(const Derivation *derivation, Value instruction);

/* windows.c: the memory that a loop reads while other threads may. */

/* What one loop reads from one array. */
typedef struct {
    Value base, first_load;
    Type element;
    Value low, high;    /* offsets from `base`, once the loop has ended */
    Shadows sums;       /* the counterparts of its shadows, in the reverse sweep */
    Value is_unclaimed; /* likewise: it lies in a context and is constant. Null if it never is */
} Window;

typedef struct {
    VEC(Window *) windows;
    Value must_add_in_place;
    Value sums; /* the reverse sweep's stack slot for runtime/threads/sums.h */
} SharedReads;

/* Comes before the shadows. Fills `shared_reads_of` and `window_of` of the sweep. */
void measure_shared_reads(Sweep *sweep);

/* shared_sums.c: additions to shadows that threads share. */

/* The type of the floats in a value, or null. */
Type float_in(const Derivation *derivation, Value value);
void add_among_threads(Derivation *derivation, Builder builder, Place place, Value primal,
                       Value derivative);
void add_adjoint_of_read(Sweep *sweep, Value load, Value adjoint);
void open_private_sums(Sweep *sweep, const Loop *loop);
void merge_private_sums(Sweep *sweep, const Loop *loop);
/* Once the outermost derivative is made, they become plain additions. False if there are none. */
bool spell_out_private_sums(Session *session, Value function);
/* Between these, plain additions to what `reader` reads are safe. The first may return null. */
Value hold_shadows(Derivation *derivation, Builder builder, Value reader);
void release_shadows(Derivation *derivation, Builder builder, Value held);

#endif
