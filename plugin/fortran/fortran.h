/* Fortran, as flang compiles it. The plugin sees flang's IR before any optimisation, where each descriptor is still
 * built in one piece. It turns the calls of the module `ad` into requests, and gives flang's runtime models. */
#ifndef AD_PLUGIN_FORTRAN_FORTRAN_H
#define AD_PLUGIN_FORTRAN_FORTRAN_H

#include "ir/bridge.h"
#include "ir/build.h"
#include "plugin/session/hooks.h"
#include "runtime/fortran/descriptor.h"

/* descriptors.c */

/* What the compiler knows of a descriptor. */
typedef struct {
    Type layout; /* or null, and then no more is known */
    int rank;    /* or -1 */
    TypeCode type;
    Value derived; /* the table of its declared type, or null */
    Value built;   /* the one value that is stored in it, or null */
} Described;

enum { MEMBER_BASE, MEMBER_BYTES, MEMBER_TYPE = 4, MEMBER_DIMENSIONS = 7 };

static inline bool is_number(TypeCode type) { return type >= TYPE_FLOAT && type < TYPE_BOOL; }

/* An error at run time, at the problem's line. */
static inline void stop_if(Session *session, Builder builder, Value condition, Problem problem) {
    runtime_fail_if(&session->runtime, builder, condition,
                    describe_problem(session->unit, problem, NULL));
}

bool is_descriptor_type(Type type);
Type descriptor_type(Context context, unsigned rank, bool with_addendum);
int rank_in(Type layout);
bool has_addendum(Type layout);
/* Comes before any link. */
void note_components(Module module);
Described describe_descriptor(Value pointer);
/* The member of a descriptor's value at those indices, or null. */
Value member_in(Value built, const unsigned *indices, unsigned count);
/* The descriptor of the allocatable or the pointer that a base address was loaded from, or null. */
Value descriptor_behind(Value base);
/* Whether a procedure takes that parameter by a descriptor; and the floating type that it uses it as, or null. */
Type descriptor_taken_by(const Session *session, Value parameter);
Type float_taken_by(Value parameter);
Value body_of_procedure(const Session *session, Value function);

/* derived.c */

enum { KNOWN_ARGUMENTS = 6 };

/* The first arguments of a model: see runtime/fortran/arrays.h. False if the type has what no model does. */
bool describe_elements(Session *session, Described described, Value arguments[KNOWN_ARGUMENTS]);
/* The `Move` that calls the defined assignments of components, or a null pointer if there is none. */
Value assigner_of(Session *session, Described described);
/* The component of a derived type at that index of its struct, or nothing known. */
Described describe_component(Type parent, unsigned index, Module module);
/* False if a component lies elsewhere, or the type has a procedure for input. */
bool is_read_plainly(Arena *arena, Value table);
/* Calls `__ad_run_fortran_NAME`. */
Value call_model(Session *session, Builder builder, const char *name, const Value *known,
                 const Value *arguments, unsigned count);

/* tags.c */
void mend_tags(Value function);

/* hosts.c */
/* Of the parameter for the host's variables, which the lengths of texts follow; or else the count of all. */
unsigned host_index(Value procedure);
void replace_trampolines(Session *session, Value function);

/* models.c */
void apply_models(Copy *copy, Value original, Value clone);

/* wrappers.c */

/* An argument of an entry call. */
typedef struct {
    Value descriptor;
    Described known;
    Value procedure; /* under `ad_procedure` */
} Actual;

typedef VEC(Actual) Actuals;

/* The function of a request. It takes a pointer for each actual, then the host's variables if fn is an internal
 * procedure, and then what `add_bounds` gives for each actual. Those of a solve take its count last, and the
 * residual's has an array of that length `first`. */
Value define_wrapper(Session *session, Value call, Value fn, const Actuals *actuals,
                     bool takes_count, const Actual *first);
void add_bounds(Session *session, Builder builder, const Actual *actual, Values *operands);
/* The procedure that an operand names, or null; and the pointer to its host's variables, or null. */
Value procedure_of(Value pointer, Value *host);
/* Each wrapper's call is built once fn's body is there to tell how it takes its arguments. */
void finish_wrappers(Session *session);

/* entries.c */
bool is_entry_point(Value function);
void lower_entry_calls(Session *session);

#endif
