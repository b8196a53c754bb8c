/* Turns a private copy into its derivative, in place.
 *
 * Every stage adds instructions beside the original ones, and removes none until the last stage, so
 * that the facts of the analyses stay valid. A derivative of null stands for zero. */
#ifndef AD_PLUGIN_GENERATE_DERIVATION_H
#define AD_PLUGIN_GENERATE_DERIVATION_H

#include "activity/overwritten.h"
#include "activity/problems.h"
#include "ir/build.h"
#include "plugin/session/request.h"
#include "plugin/session/session.h"
#include "typeanalysis/layout.h"

/* One shadow pointer for each direction. */
typedef Value *Shadows;

typedef struct Reruns Reruns;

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
typedef struct {
    Routine *routine;
    Value function, reverse;
    Value tape;
    int *tangent_parameter, *shadow_parameter; /* by the index of the original parameter */
    ResultLayout result;
    bool has_reverse_sweep, is_combined;
    bool is_guessed; /* reached only through guesses at indirect calls */
    Map global_shadows;
    Value record;   /* of the tape, once that is laid out */
    Value adjoints; /* of the parameters, in a combined function */
    Block first_reverse_block, last_reverse_block;
} Body;

typedef struct {
    Session *session;
    Unit *unit;
    Arena *arena;
    Builder builder; /* for the forward sweep */
    const Request *request;
    unsigned width;
    unsigned serial; /* among the derivations of its module */
    const Program *program;
    const TypeFacts *types;
    const Activity *activity;
    const Overwrites *overwrites; /* in reverse mode */
    Reruns *reruns;               /* null unless some code runs again: see budget/ */

    Map body_of;                       /* by original function */
    Map shadows_of;                    /* by value */
    Map tangent_of;                    /* by value */
    Map call_of;                       /* the call that replaces an original one */
    Map ruled_call_of;                 /* by original call: see ruled/calls.c */
    Map constancy_of;                  /* by pointer: whether it is its own shadow */
    Map storage_of;                    /* by global: where its shadows are */
    Map primal_load_of, primal_phi_of; /* by load or phi of a shadow pointer */
    Set interleaved;                   /* objects whose shadows are */
    Set heap_shadowed; /* objects whose shadow is allocated and freed like themselves */
    bool adopts_pointers, marks_kinds; /* see contexts/untyped.h */
    Set cut_integers;                  /* hold whole floats, whose adjoints come back in pieces */
    bool has_infinities;               /* among its derivatives: see linear.c */
    unsigned usual_kind;
    Set retained;                         /* objects that the reverse sweep reads */
    Map alias_classes_of, alias_group_of; /* see scopes.c */
    Map team_record_of, turn_of;          /* by instruction: see threads.h */
    Set synchronising;                    /* functions */
    Set summed_loads;                     /* whose adjoints go to private sums */
    Map walk_of, source_of;               /* see claims.c */
    Map watched_site_of;                  /* by access: see overlaps.c */
    Set own_reads;                        /* on the device: see cuda/ownership.c */
    Values obsolete;                      /* instructions to erase at the end */
} Derivation;

/* derivation.c: runs the stages. Returns what takes the request's place, or null after errors. */
Value derive(Session *session, const Request *request, const Activity *activity, Findings findings,
             const Map *refusal_of);
Body *body_of(const Derivation *derivation, Value original_function);
bool is_reverse(const Derivation *derivation);
bool is_active_phi(const Derivation *derivation, Value value);
/* Calls a function of the runtime, where the forward sweep's builder is. */
Value build_runtime_call(const Derivation *derivation, const char *name, Value *arguments);

/* failures.c */

/* Tells the later stages which calls will never run, and so write nothing. */
void retire_failing_calls(Derivation *derivation, const Findings *findings);
/* Reports the problems that are certain. Returns whether there was none. */
bool report_findings(Derivation *derivation, const Findings *findings, const Map *refusal_of);
/* Builds the checks for the others. */
void check_findings(Derivation *derivation, const Findings *findings);
/* The text of an error at run time, with the calls that lead to it, as a string of the program's. */
Value build_problem_text(const Derivation *derivation, Builder builder, Problem problem);
void fail_if(Derivation *derivation, Builder builder, Value condition, Problem problem);

/* roundings.c */
void point_out_roundings(Derivation *derivation);

/* checks.c */
void check_shadows(Derivation *derivation, Body *body);

/* overlaps.c */
void find_watched_sites(Derivation *derivation); /* before the claims are planned */
void report_suspects(Derivation *derivation);
/* What the functions of runtime/overlaps.c take first. */
Value overlaps_on(Builder builder, Value tape);

/* variedness.c: an i1 that says whether a store or a copy writes something varied this time. */
Value build_write_is_varied(Derivation *derivation, Map *known, Value write);

/* functions.c: the new prototypes, and the calls and returns that go with them. */

void describe_bodies(Derivation *derivation);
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
void finish_bodies(Derivation *derivation);

/* lanes.c: derivatives are scalars at width 1, and vectors above. */

Type derivative_type(const Derivation *derivation, Type primal);
Value build_splat(const Derivation *derivation, Builder builder, Value scalar);
Value lane_of(const Derivation *derivation, Builder builder, Value derivative, unsigned lane);
Value from_lanes(const Derivation *derivation, Builder builder, const Value *lanes);
Value or_zero(const Derivation *derivation, Value derivative, Type primal);
/* The bits of `type` as a vector of `element`s, or as one. */
Type recut(Module module, Type type, Type element);
/* The type of the whole floats that an integer may hold, or null if there is no one such type. */
Type carried_float(const Derivation *derivation, Value carrier);
Problem pieces_problem(const Derivation *derivation, Value primal);
/* The sum of two derivatives of `primal`, which may be floats inside an integer. */
Value build_sum(Derivation *derivation, Builder builder, Value a, Value b, Value primal);

/* linear.c: how the derivative of an arithmetic, move or bit operation follows from that of one
 * operand, and the transpose. What that needs of the primal is built in the forward sweep. */

bool may_make_infinities(const Derivation *derivation);
/* `derivative * factor` in each direction, where zero times infinity is zero. */
Value build_times(const Derivation *derivation, Builder builder, Value derivative, Value factor);
bool passes_derivative_of(const Derivation *derivation, Value instruction, unsigned index);
Value push_forward(Derivation *derivation, Value instruction, unsigned index, Value tangent);
Value pull_back(Derivation *derivation, Builder builder, Value instruction, unsigned index,
                Value adjoint);

/* bits.c: the same for integer operations. The primal's part is built where `builder` of the
 * derivation is. */
Value apply_bits(Derivation *derivation, Builder builder, Value bits, unsigned index,
                 Value derivative, bool transposed);

Value pull_back_bits(Derivation *derivation, Builder builder, Value bits, unsigned index,
                     Value adjoint);

/* shadows.c: the shadow of each pointer that needs one. */

void build_shadows(Derivation *derivation, Body *body);
Shadows shadows_of(Derivation *derivation, Value value, Value user);
Shadows new_shadows(const Derivation *derivation);
Shadows all_lanes(const Derivation *derivation, Value value);

/* interleave.c */

void choose_shadow_layouts(Derivation *derivation);
bool is_interleaved(const Derivation *derivation, Value pointer);
/* The counterpart of a getelementptr, from the shadow of its pointer. */
Value build_interleaved_address(const Derivation *derivation, Value address, Value shadow);
Layout interleaved_layout(const Derivation *derivation, const Layout *layout);

/* allocation.c: the shadows of objects. */

void place_heap_shadows(Derivation *derivation);
Shadows allocate_shadows(Derivation *derivation, Body *body, Value allocation);
/* Ends the adjoints at the address of mapped memory, which an earlier object may have had. */
void reverse_mapped_allocation(Derivation *derivation, Builder builder, Value allocation);
bool is_mapped_allocation(const Derivation *derivation, Value instruction);
void mirror_heap_call(Derivation *derivation, Body *body, Value call);
void postpone_frees(Derivation *derivation, Body *body);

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

/* globals.c */

Shadows global_shadows(Derivation *derivation, Body *body, Value global);
Value size_of_global(Value global);
/* Whether `pointer` is inside a global, and at what offset. */
Value build_is_inside(Builder builder, Value pointer, Value global, Value *offset);
void bind_named_global(Derivation *derivation, Value global, Shadows shadows);
void reset_global_shadows(Derivation *derivation, Builder builder, bool with_pointers);

/* access.c: the one place that knows where the shadow of an access is. */

typedef struct {
    Value instruction;
    Shadows shadows;
    Value is_constant; /* null if it never is */
    bool is_interleaved;
    bool is_never_primal; /* though it may be constant */
} Place;

Place place_of(Derivation *derivation, Value instruction, Value pointer);
/* The same, whether or not the map has derivatives there. */
Place unclaimed_place_of(Derivation *derivation, Value instruction, Value pointer);
Value load_lane(Derivation *derivation, Builder builder, Place place, unsigned lane, Type type);
/* Where a store goes: to a sink if the pointer turns out constant. */
Value lane_destination(Builder builder, Place place, unsigned lane, Type type);
void store_lane(Derivation *derivation, Builder builder, Place place, unsigned lane, Value value);
Value load_derivative(Derivation *derivation, Builder builder, Place place, Type primal);
void store_derivative(Derivation *derivation, Builder builder, Place place, Value derivative);
void add_to_derivative(Derivation *derivation, Builder builder, Place place, Value derivative);

/* ranges.c: copies and fills. */

void mirror_range(Derivation *derivation, Value instruction);
void reverse_range(Derivation *derivation, Builder builder, Value instruction);
void copy_pointer_runs(Derivation *derivation, Builder builder, const Layout *layout, Value to,
                       Value from, Value bytes);

/* tangent.c */
void build_tangents(Derivation *derivation, Body *body);
Value tangent_of(const Derivation *derivation, Value value);

/* ruled/: calls that have rules in C. */

void find_rule_limits(const Derivation *derivation, Findings *findings);
bool calls_rule(const Derivation *derivation, Value instruction);
/* Returns the tangent of the result, or null. */
Value build_ruled_tangent(Derivation *derivation, Value call);
void augment_ruled_call(Derivation *derivation, Body *body, Value call);
void retire_ruled_calls(Derivation *derivation);
/* The bytes that such a call may touch from a pointer argument on: an i64, or null if its rule does
 * not say. */
Value build_argument_extent(const Session *session, Builder builder, Value call, unsigned index);

/* ruled/remote.c: what calls that communicate need of the whole derivation. */
void prepare_remote_calls(Derivation *derivation);

/* scopes.c: tells LLVM that primal memory, shadows and the tape are apart. */

typedef enum { SIDE_PRIMAL, SIDE_SHADOW, SIDE_TAPE } Side;

/* `access` touches that side of the memory that the original instruction `like` does. */
void classify_access(Derivation *derivation, Value access, Side side, Value like);
void classify_like(Derivation *derivation, Value access, Value classified);
void declare_scopes(Derivation *derivation, Value function);

/* entry.c: the calls that serve a request. Each returns the request's result. */
Value build_entry(Derivation *derivation);
Value build_second_half_entry(Session *session, const Request *request);

#endif
