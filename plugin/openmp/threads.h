/* Derivatives of parallel code. Each thread reverses its own part from a tape of its own. The reverse
 * sweep keeps every order that the forward sweep had, so it is free of races where the primal is,
 * except that a read becomes an addition. */
#ifndef AD_PLUGIN_OPENMP_THREADS_H
#define AD_PLUGIN_OPENMP_THREADS_H

#include "plugin/generate/mapped.h"
#include "plugin/reverse/sweep.h"
#include "typeanalysis/threads.h"

typedef struct {
    Map turn_of, record_of; /* by instruction: see turns.c and teams.c */
    Map shared_reads_of;    /* by loop */
    Map window_of;          /* by load */
} Threads;

Threads *threads_of(const Derivation *derivation);

/* teams.c: the calls of regions. */

void find_team_limits(Derivation *derivation);
/* Those whose shadows the caller gives, which each thread must be told. */
Values named_globals(const Derivation *derivation);
/* A team call, unless it is a task that runs at once. */
bool runs_elsewhere(const Derivation *derivation, Value call);
/* `arguments` are those for the region's derivative. Returns the new call, or null for another callee. */
Value build_team_call(Derivation *derivation, Body *caller, Value call, const Value *arguments);
void reverse_team_call(Sweep *sweep, Value call);

/* turns.c: barriers, locks and atomic operations. */

void find_turns(Derivation *derivation);
/* Whether it takes a turn, for more than waiting for tasks. */
bool is_ordered(const Derivation *derivation, Value instruction);
/* Makes the reverse sweep wait for its tasks at the point before an instruction. */
void join_before(Derivation *derivation, Value instruction);
/* Comes before the shadows and tangents, which a lock must enclose. */
void record_turns(Derivation *derivation);
bool transpose_in_turn(Sweep *sweep, Value instruction);

/* joins.c: tasks. */

bool is_deferred(const Derivation *derivation, Value call);
/* Comes once it is known which functions have a reverse sweep. */
void place_joins(Derivation *derivation);
void join_at_return(Derivation *derivation, const Routine *routine);

/* sharing.c */
bool is_read_by_team(const Derivation *derivation, Value instruction);

/* windows.c: the memory that a loop reads while other threads may. */

/* What one loop reads from one array. */
typedef struct {
    Value base, first_load;
    Type element;
    Value low, high;    /* offsets from `base`, once the loop has ended */
    Value sums;         /* the counterparts of its shadows, in the reverse sweep */
    Value is_unclaimed; /* likewise: it lies in a context and is constant. Null if it never is */
} Window;

typedef struct {
    VEC(Window *) windows;
    Value must_add_in_place;
    Value sums; /* the reverse sweep's stack slot for runtime/threads/sums.h */
} SharedReads;

/* Comes before the shadows. */
void measure_shared_reads(Sweep *sweep);

/* shared_sums.c */

bool add_to_private_sum(Derivation *derivation, Builder builder, Value load, Value shadow,
                        Value adjoint);
void open_or_merge_sums(Sweep *sweep, const Loop *loop, bool is_done);
/* Once the outermost derivative is made, they become plain additions. */
void spell_out_private_sums(Session *session);

#endif
