/* Activity analysis: which values and which memory carry a derivative, and which pointers need a
 * shadow for it.
 *
 * A value is *varied* if it depends on an active input, *useful* if it reaches an active output,
 * and active if it is both. Where a pointer may reach both constant and active memory, run time
 * decides: a constant pointer is its own shadow. */
#ifndef AD_ACTIVITY_ACTIVITY_H
#define AD_ACTIVITY_ACTIVITY_H

#include "ir/diagnostics.h"
#include "typeanalysis/types.h"

typedef struct FlowNode FlowNode;

struct FlowNode {
    bool varied, useful;
    VEC(FlowNode *) sources, sinks;
};

typedef struct {
    const TypeFacts *types;
    const Program *program;
    Arena *arena;
    bool caller_passes_constants; /* ad_runtime_activity */

    Map node_of;              /* a function stands for its result */
    FlowNode *read, *written; /* by cell */
    FlowNode mapped;          /* between the writes and the reads of all that contexts reach */
    Values context_readers;   /* those that may read floats */
    bool is_context_seen;     /* some of that memory has a shadow of the caller's */
    bool map_holds_others;    /* a context is given a pointer whose shadow is not in the map */
    bool map_holds_constants; /* or that has none */

    Set shadowed_values, shadowed_results, pointer_writes;
    Set shadowable_globals, shadowed_objects, reused_cells;
    bool shadows_hold_constants; /* a constant pointer is stored in the caller's active memory */
} Activity;

Activity *analyse_activity(const TypeFacts *types, bool caller_passes_constants);

/* Derivatives: flow.c. */

void find_flow(Activity *activity);
bool is_varied(const Activity *activity, Value value);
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
bool can_have_shadow(const Activity *activity, const Object *object);
bool has_shadow(const Activity *activity, const Object *object);
bool object_may_be_constant(const Activity *activity, const Object *object);
bool may_be_constant(const Activity *activity, Value pointer);
/* Whether the shadow of these cells may hold a pointer at one time and an adjoint at another. */
bool is_reused(const Activity *activity, const Cells *cells);

/* Memory whose shadow is found by its address: mapped.c. */

/* Mapped memory, and whatever the program lets that point to. Any two of these may be the same. */
bool is_in_context(const Object *object);
/* Whether a write to the cell may be read under another name. */
bool feeds_context(const Activity *activity, const Cell *cell);
void survey_contexts(Activity *activity);
/* If not, mapped memory is constant. */
bool map_is_needed(const Activity *activity);
bool uses_map(const Activity *activity);
bool global_pointers_may_meet_globals(const Activity *activity);
bool may_be_mapped(const Activity *activity, Value pointer);
/* Whether the value of a pointer that is loaded says all about its shadow. */
bool is_found_by_address(const Activity *activity, Value load);

void print_activity(const Activity *activity);

#endif
