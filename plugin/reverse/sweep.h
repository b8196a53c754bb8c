/* The reverse sweep of one function.
 *
 * It is first built as if every value of the forward sweep were at hand. What it then uses is what
 * it needs: the planner decides for each such value whether to store it or to compute it again, and
 * `rematerialize_values` makes the uses legal. */
#ifndef AD_PLUGIN_REVERSE_SWEEP_H
#define AD_PLUGIN_REVERSE_SWEEP_H

#include "access/reductions.h"
#include "activity/tiles.h"
#include "plugin/generate/linear.h"

typedef struct ReverseBlock ReverseBlock;
typedef struct Record Record;
typedef struct Scaling Scaling;

/* A block of the reverse sweep, and the point of the forward sweep that it starts from. */
struct ReverseBlock {
    Block block;
    Loop *loop;
    unsigned step;
    Map available; /* the forward values that it has at hand */
};

typedef struct {
    Value phi;
    const Scaling *scaling;
    Value adjoint; /* computed before the loop */
} RunningSum;

typedef VEC(RunningSum) RunningSums;

typedef struct {
    Loop *loop;
    Value index; /* a phi that counts iterations from 0 */
    Value last;  /* the last index, if that is known before the loop */
    double frequency;
    bool runs_upwards; /* its iterations commute, so the reverse sweep keeps their order */
    Value counter;     /* the reverse sweep's stack slot for the index */
    VEC(ReverseBlock *) entries; /* one for each exit; none if the reverse sweep skips the loop */
    ReverseBlock *back_edge;
    Values spare_slots;
    Record *record;
    RunningSums sums;                  /* of an eager loop; no other has any */
    Block first_reverse, last_reverse; /* of an eager loop's iteration */
} Counting;

typedef struct {
    Tile tile;
    Hull hull;
    Value place;     /* stands for the address of the copy */
    double elements; /* a guess */
} Snapshot;

struct Sweep {
    Derivation *derivation;
    Arena *arena;
    const Program *program;
    Overwrites *overwrites;
    Body *body;
    Routine *routine;
    Value function; /* that gets the reverse blocks */
    Builder builder;

    Counting *loops; /* by the index of the loop */
    Map step_of_phi; /* what an induction variable gains in each iteration */
    Set moving;      /* stores that hit other bytes in each iteration of their loop */
    VEC(ReverseBlock *) blocks;

    Map adjoint_slot_of;
    Values spare_slots;
    Map pending;       /* adjoints that the current block has not put in their slots yet */
    Values pending_of; /* its keys */
    Set updated_loads; /* whose adjoint is in the shadow already */
    Map marker_of;     /* by store: where it would be undone, if it can be */
    Map store_of;      /* the reverse */

    Map snapshot_of;         /* by load, and by its own `place` */
    Map address_in_snapshot; /* by load */

    bool is_huge;                      /* likely to be divided: see plugin/tune/outline.c */
    Values stored, recomputed, undone; /* the plan */
    Map slot_of;                       /* by stored value */
    Record *record;
};

/* sweeps.c: the stages, each for all functions. */

void open_sweeps(Derivation *derivation);
void transpose_sweeps(Derivation *derivation);
void plan_sweeps(Derivation *derivation);
void print_plans(const Derivation *derivation);
void tape_sweeps(Derivation *derivation);
void close_sweeps(Derivation *derivation);

#define each_sweep(name, derivation)                                                               \
    vec_each (name##_body, &(derivation)->bodies)                                                  \
        for (Sweep *name = (*name##_body)->sweep; name; name = NULL)

/* counting.c */

/* Comes before any other change to the function. */
Sweep *sweep_open(Derivation *derivation, Body *body);
Counting *counting_of(const Sweep *sweep, const Loop *loop);
/* A guess at how often its body runs in one call; 1 for null. */
double frequency_of(const Sweep *sweep, const Loop *loop);
bool is_index(const Sweep *sweep, Value value);
/* What an induction variable gains in each iteration, or null for any other value. */
Value induction_step(const Sweep *sweep, Value value);
Value induction_start(const Sweep *sweep, Value phi);
void add_loop_incoming(Value phi, const Loop *loop, Value first, Value next);

/* commuting.c */
bool iterations_commute(const Sweep *sweep, const Loop *loop);

/* sums.c: null unless a phi of a loop's header is a running sum. */
const Scaling *find_running_sum(Sweep *sweep, const Loop *loop, Value phi);
Value build_sum_adjoint(Sweep *sweep, const Loop *loop, const Scaling *scaling);

/* eager.c: loops whose iterations are reversed one by one, during the forward sweep. */
void choose_eager_loops(Sweep *sweep, FunctionAnalyses *flow);
bool is_eager(const Sweep *sweep, const Loop *loop);
const Loop *eager_loop_around(const Sweep *sweep, const Loop *loop); /* or itself, or null */
/* What gets the adjoint of a value that leaves the loop: for a sum, its first value. */
Value before_eager_loop(const Sweep *sweep, const Loop *loop, Value last);
/* Comes after all else, since it splits blocks. */
void join_eager_loops(Sweep *sweep);

/* snapshots.c */
void offer_snapshots(Sweep *sweep, FunctionAnalyses *flow);
const Snapshot *snapshot_at(const Sweep *sweep, Value value); /* whose place it is, or null */
void take_snapshot(Sweep *sweep, const Snapshot *snapshot);

/* blocks.c: the control flow, backwards. */
void build_reverse_blocks(Sweep *sweep);

/* adjoint.c: the adjoint of each instruction. */
void build_adjoint(Sweep *sweep, Value instruction);
/* The same, without asking the features. */
void transpose_instruction(Sweep *sweep, Value instruction);
void contribute(Sweep *sweep, Value value, Value adjoint);
/* The whole adjoint of a value, which then starts from zero again. */
Value take_adjoint(Sweep *sweep, Value value);
void reserve_adjoint_slot(Sweep *sweep, Value value);
void flush_adjoints(Sweep *sweep);

/* costs.c: weighted by how often they are paid. To compute a store is to undo it. */
int64_t store_cost(const Sweep *sweep, Value value, Type type);
int64_t compute_cost(const Sweep *sweep, Value value);

/* plan.c */
void plan_sweep(Sweep *sweep);
/* A value of the forward sweep that the reverse of that loop cannot use as it is. */
bool is_unavailable(const Sweep *sweep, const Loop *place, Value value);
/* Whether the values of a loop, or of the function for null, are stored by keeping them. */
bool keeps_values(const Sweep *sweep, const Loop *loop);

/* hoist.c */
void hoist_stored_partials(Sweep *sweep);

/* remarks.c: comes after the tape is laid out. */
void explain_plan(const Sweep *sweep);
void print_plan(const Sweep *sweep); /* and this before */

/* tape.c */
void lay_out_tape(Sweep *sweep);
/* Gives a load the alignment and the alias class of the tape. */
void read_from_tape(Sweep *sweep, Value load);
bool is_stored(const Sweep *sweep, Value value);
Value load_stored(Sweep *sweep, Builder builder, Value value);

/* rematerialize.c */
void rematerialize_values(Sweep *sweep);

#endif
