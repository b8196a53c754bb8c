/* What the stages share while they turn a private copy into its derivative, in place.
 * A derivative of null stands for zero. */
#ifndef AD_PLUGIN_GENERATE_DERIVATION_H
#define AD_PLUGIN_GENERATE_DERIVATION_H

#include "ir/build.h"
#include "plugin/prepare/copy.h"
#include "typeanalysis/layout.h"

/* Where the members of a generated function's result are. ABSENT if it has no such member. */
enum { ABSENT = -1 };

typedef struct {
    int primal, tangent, shadows, record, adjoints;
} ResultLayout;

/* What one routine becomes.
 *
 *     function(parameters, tape, tangents and shadows) -> {result, tangent, shadows, record}
 *     reverse(record, adjoint of the result) -> {adjoints of the parameters}
 *
 * The root of `__ad_autodiff` is *combined*: it takes the adjoint as a last parameter, runs both
 * sweeps, and returns the parameters' adjoints in the place of a record. */
struct Body {
    Routine *routine;
    Value function, reverse;
    Value tape;
    int *tangent_parameter, *shadow_parameter; /* by the index of the original parameter */
    ResultLayout result;
    Value results; /* its tangent and its shadows, once those are built */
    Sweep *sweep;  /* or null */
    bool has_reverse_sweep, is_combined;
    bool is_guessed; /* reached only through guesses at indirect calls */
    bool runs_again; /* a feature repeats its forward sweep */
    Map global_shadows;
    Value record;   /* of the tape, once that is laid out */
    Value adjoints; /* of the parameters, in a combined function */
    Block first_reverse_block, last_reverse_block;
};

struct Derivation {
    Session *session;
    Unit *unit;
    Arena *arena;
    Builder builder; /* for the forward sweep */
    const Request *request;
    unsigned width;
    Map states; /* by feature */

    /* The private copy, and what is known of it. */
    Copy copy;
    const Program *program;
    const TypeFacts *types;
    const Activity *activity;
    Overwrites *overwrites; /* in reverse mode */
    VEC(Body *) bodies;     /* the root's first */

    /* What has been built. */
    Map body_of;                       /* by original function */
    Map shadow_of, tangent_of;         /* by value */
    Map call_of, ruled_call_of;        /* by original call */
    Map primal_load_of, primal_phi_of; /* by load or phi of a shadow pointer */
    Values obsolete;                   /* instructions to erase at the end */
    Values kept;                       /* from one half to the other; the tape first */
    Value result;                      /* that takes the request's place */

    /* Features may add to these. */
    Set ordered; /* instructions at which the reverse sweep keeps its order with other threads */
    Set synchronising; /* functions with such instructions, or with callees that have some */
    Set retained;      /* objects that the reverse sweep reads */
    Set heap_shadowed; /* objects whose shadow is allocated and freed like themselves */
    Set settled;       /* loads that need no claim, and calls of `free` that need not wait */

    /* Each of these belongs to the files of that name. */
    struct {
        Values sources, ends;
    } lanes;
    struct {
        Map constancy_of; /* by pointer: whether it is its own shadow */
        Map storage_of;   /* by global: where its shadows are */
        Set interleaved;  /* objects whose shadows are */
    } shadows;
    struct {
        Map walk_of, cluster_of, source_of, watched_site_of; /* by access */
        Map global_of;                                       /* by constant */
    } claims;
    struct {
        bool adopts_pointers, marks_kinds, cuts_numbers;
        unsigned usual_kind;
        Set cut_integers; /* hold whole floats, whose adjoints come back in pieces */
    } untyped;
    struct {
        Map classes_of, group_of;
    } scopes;
    bool has_infinities; /* among its derivatives: see linear.c */
    bool has_jumps;      /* among its tangents, likewise */
};

/* derivation.c */

Derivation *open_derivation(Session *session, const Request *request);
void *state_of(const Derivation *derivation, const Feature *feature);
Body *body_of(const Derivation *derivation, Value original_function);
/* The tape of the function that an original instruction is in. */
Value tape_at(const Derivation *derivation, Value instruction);
bool is_reverse(const Derivation *derivation);
bool is_active_phi(const Derivation *derivation, Value value);
/* Calls a function of the runtime; the second where the forward sweep's builder is. */
Value call_runtime(const Derivation *derivation, Builder builder, const char *name,
                   Value *arguments);
Value build_runtime_call(const Derivation *derivation, const char *name, Value *arguments);
Value build_i64(const Derivation *derivation, int64_t number);
void add_ordered(Derivation *derivation, Value instruction);
void add_synchronising(Derivation *derivation, Value function);
/* It is ordered, or it starts a team, or its callee does either. */
bool synchronises(const Derivation *derivation, Value instruction);

/* functions.c: the new prototypes, and the calls and returns that go with them. */

void survey_bodies(Derivation *derivation);
void declare_bodies(Derivation *derivation);
Type adjoints_type(const Derivation *derivation, Value original_function);
/* The adjoint of an active result, in the function that has the reverse sweep. */
Value seed_of(const Body *body);
Value *zero_arguments(const Derivation *derivation, Value function);
void replace_call(Derivation *derivation, Body *caller, Value call);
/* Whether the reverse sweep has anything to do for an instruction. */
bool has_reverse_work(const Derivation *derivation, Value instruction);
/* The same, apart from waiting for other threads. */
bool has_adjoint(const Derivation *derivation, Value instruction);
void gather_results(Derivation *derivation);
void finish_bodies(Derivation *derivation);

/* failures.c */

/* Refuses the derivative, once the stage `declare` begins. */
void refuse(Derivation *derivation, Problem problem);
/* Tells the later stages which calls will never run, and so write nothing. */
void retire_failing_calls(Derivation *derivation);
/* Reports the problems that are certain. Returns whether there was none. */
bool report_findings(Derivation *derivation);
/* Builds the checks for the others, and for all else that only run time can tell. */
void build_checks(Derivation *derivation);
/* The text of an error at run time, with the calls that lead to it, as a string of the program's. */
Value build_problem_text(const Derivation *derivation, Problem problem);
void fail_if(Derivation *derivation, Builder builder, Value condition, Problem problem);
/* roundings.c */
void point_out_roundings(Derivation *derivation);
/* checks.c: comes before any other code for that access. `checked_in` lasts for one function. */
void check_shadows(Derivation *derivation, Map *checked_in, Value access);
/* variedness.c: an i1 that says whether a store or a copy writes something varied this time. */
Value build_write_is_varied(Derivation *derivation, Map *known, Value write);

/* lanes.c: code is built for one *lane*, and `widen` repeats for each direction what depends on a value
 * that has lanes. At width 1, nothing has. */

Value bundle(Derivation *derivation, Builder builder, const Value *lanes);
Value lane_index(Derivation *derivation, Builder builder);
/* Gives lanes to an instruction whose operands have none, such as an allocation. */
Value in_each_lane(Derivation *derivation, Value instruction);
Value in_lane_slot(Derivation *derivation, Builder builder, Value value);
/* The results of these have no lanes. */
Value pick_lane(Derivation *derivation, Builder builder, Value value, unsigned lane);
void pick_lanes(Derivation *derivation, Builder builder, Value value, Value *lanes);
void push_lanes(Derivation *derivation, Builder builder, Value value, Values *list);
/* Between a value with lanes and a derivative, which holds all directions. */
Value to_derivative(Derivation *derivation, Builder builder, Value value);
Value to_lanes(Derivation *derivation, Builder builder, Value derivative);
void widen(Derivation *derivation);

/* forecast.c */

typedef struct {
    const Program *program;
    Value place;                /* before which values are wanted */
    bool is_for_all_iterations; /* they must be the same wherever they are used */
} Forecast;

/* Whether computing it again could give another truth value, index or step. */
bool hangs_on_rounding(Value instruction);
bool can_forecast(Forecast own, Value value);
/* It may be poison if the program would never have computed it. */
Value forecast(Forecast own, Builder builder, Value value);

/* memory.c */

enum { TAPE_ALIGNMENT = 8 };

/* For a local variable that is used after its function has returned. */
void move_to_tape(Derivation *derivation, Body *body, Value alloca);
/* The bytes of an allocation, a copy or a fill, as an i64. */
Value build_size(Builder builder, Value instruction);
void build_clear(Builder builder, Value start, Value bytes);
/* Room for a `Tape` on the stack. */
Value build_tape_alloca(Builder builder);
Value allocate_on_tape(Derivation *derivation, Builder builder, Value tape, Value count,
                       Value bytes);

#endif
