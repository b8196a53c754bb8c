/* Activity analysis: which values and which memory carry a derivative, and which pointers need a
 * shadow for it.
 *
 * A value is *varied* if it depends on an active input, *useful* if it reaches an active output,
 * and active if it is both. Where a pointer may reach both constant and active memory, run time
 * decides: a constant pointer is its own shadow. */
#ifndef AD_ACTIVITY_ACTIVITY_H
#define AD_ACTIVITY_ACTIVITY_H

#include "ir/diagnostics.h"
#include "runtime/overlaps.h"
#include "typeanalysis/types.h"

typedef struct FlowNode FlowNode;

struct FlowNode {
    bool varied, useful;
    VEC(FlowNode *) sources, sinks;
};

/* An access that may touch the caller's memory under another name, and with another shadow. */
typedef struct {
    Value instruction, pointer;
    int operand; /* that is the pointer; -1 for the first number of an argument of the root */
    SiteKind kind;
    bool is_mapped;  /* whatever it goes to */
    bool is_watched; /* only the map reports it: see runtime/contexts/watch.c */
} Suspect;

typedef VEC(Suspect) Suspects;

typedef struct Activity {
    const TypeFacts *types;
    const Program *program;
    Arena *arena;
    bool caller_passes_constants; /* ad_runtime_activity */

    Map node_of;              /* a function stands for its result */
    FlowNode *read, *written; /* by cell */
    FlowNode collapsed;       /* between all writes and all reads of collapsed memory */
    Values last_readers;      /* of floats there: one for each routine */
    bool is_collapsed_seen;   /* some of that memory has a shadow of the caller's */
    bool holds_constants;     /* a pointer there may be constant */
    Objects escaped_globals;  /* that have a shadow which no address leads to */

    Set shadowed_values, shadowed_results, pointer_writes, integer_writes;
    Set shadowable_globals, shadowed_objects;
    bool shadows_hold_constants; /* a constant pointer is stored in the caller's active memory */
    Suspects suspects;           /* in the order of the program */
} Activity;

Activity *analyse_activity(const TypeFacts *types, bool caller_passes_constants);

/* Derivatives: flow.c. */

void find_flow(Activity *activity);
bool is_varied(const Activity *activity, Value value);
bool has_varied_operand(const Activity *activity, Value user);
bool is_useful(const Activity *activity, Value value);
bool is_active(const Activity *activity, Value value);
/* Where all that a call with a rule reads meets all that it writes. */
FlowNode *node_of_call(const Activity *activity, Value call);
/* What unseen code reads and writes anywhere in the object, or null. */
FlowNode *node_of_unseen_bytes(const Activity *activity, const Object *object);
/* Whether a store or a copy writes something varied. */
bool writes_varied(const Activity *activity, Value instruction);
/* Whether a store, a copy, a fill or a calloc must write the floats of the shadow too. It may be
 * writing constants over what was active. */
bool writes_derivatives(const Activity *activity, Value instruction);
/* The same for any write to one cell. */
bool must_write_derivative(const Activity *activity, const Cell *cell, bool is_varied);
bool may_hold_floats(const Cell *cell);
bool object_is_active(const Activity *activity, const Object *object);
/* Whether anything in it may be varied, useful or not. */
bool holds_derivatives(const Activity *activity, const Object *object);
/* Memory that is the caller's, or left to the caller, with a shadow of the caller's. */
bool caller_sees_shadow(const Object *object);
bool any_seen_by_caller(const Cells *cells);

/* Shadows: demand.c. */

void find_shadow_demand(Activity *activity);
/* Whether a pointer, or an integer that may hold one, has a shadow other than itself. */
bool needs_shadow(const Activity *activity, Value value);
bool returns_shadow(const Activity *activity, Value function);
/* Whether a store, a copy or a fill must write the pointers of the shadow too. */
bool writes_shadow_pointers(const Activity *activity, Value instruction);
/* Whether a store must write its integer to the shadow too, which it keeps in step with its pointers. */
bool writes_shadow_integer(const Activity *activity, Value store);
bool can_have_shadow(const Activity *activity, const Object *object);
bool has_shadow(const Activity *activity, const Object *object);
bool object_may_be_constant(const Activity *activity, const Object *object);
bool may_be_constant(const Activity *activity, Value pointer);

/* Collapsed memory: collapsed.c. */

/* Whether a write to the cell may be read under another name. */
bool feeds_collapsed(const Activity *activity, const Cell *cell);
void survey_collapsed(Activity *activity);
/* If not, collapsed memory is constant. */
bool uses_map(const Activity *activity);
/* Whether the shadows of the pointers in collapsed memory are kept, in a table beside the map. If not,
 * the value of such a pointer says all about its shadow. */
bool uses_pointer_table(const Activity *activity);
bool global_pointers_may_meet_globals(const Activity *activity);
bool may_be_mapped(const Activity *activity, Value pointer);

/* suspects.c */
Suspects find_suspects(const Activity *activity);

/* by_address.c */

/* Whether an active number may be written under one name, and read under that of a constant. */
bool may_read_back_constants(const Activity *activity);
/* Those whose own shadows would be shared between calls, or would follow their declared size. */
Objects find_variables_to_map(const Activity *activity, bool is_reverse, bool is_split,
                              unsigned width);

/* unproved.c: the objects that must be collapsed, as the kinds of their bytes are needed and unknown. */
Objects find_unproved(const Activity *activity, bool is_reverse);
/* Not where it touches a device's memory, which has no map. */
bool can_be_untyped(const Program *program, Value instruction);
bool is_unproved(const Activity *activity, Value instruction, bool is_reverse);

void print_activity(const Activity *activity);

#endif
