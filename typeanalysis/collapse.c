/* Keeps every set of targets small, by collapsing what it cannot hold.
 *
 * A set that outgrows its limit is *widened*: its objects are collapsed, and the universal object takes
 * their place. That is sound because any collapsed object may be any other. Collapse then spreads to
 * all that shares a set with a collapsed object, and to all that one points to, so that the generators
 * need never ask at run time which kind of memory a pointer leads to. An object is collapsed once and a
 * set is widened once, so this takes time in proportion to the graph. */
#include "typeanalysis/solver.h"

enum { MOST_OBJECTS = 24 };

typedef struct {
    Object *object;
    EscapeSet worlds;
} Exposure;

typedef VEC(Exposure) Exposures;

static void add_exposures(Solver *solver, Exposures *pending, const Targets *targets,
                          EscapeSet worlds) {
    vec_each (target, targets)
        if (worlds & ~target->object->worlds)
            vec_push(solver->arena, pending, (Exposure){target->object, worlds});
}

static void mark_collapsed(Solver *solver, Exposures *pending, Content *content) {
    if (content->is_collapsed)
        return;
    content->is_collapsed = true;
    add_exposures(solver, pending, &content->targets, WORLD_CONTEXT);
    if (content->value)
        schedule_users(solver, content->value);
}

static void note_collapse(Solver *solver, Exposures *pending, Object *object) {
    vec_each (holder, &object->holders)
        mark_collapsed(solver, pending, *holder);
    vec_each (cell, &object->cells)
        vec_each (target, &(*cell)->content.targets)
            target->object->is_stored = true;
}

/* Others can keep a pointer to read-only memory, but change nothing there. */
static void spread(Solver *solver, Exposures pending) {
    while (pending.count) {
        Exposure next = vec_pop(&pending);
        Object *object = next.object;
        EscapeSet added = next.worlds & ~object->worlds;
        if (object_is_read_only(object))
            added &= object->kind == OBJECT_FUNCTION ? 0 : WORLD_CONTEXT;
        if (!added)
            continue;
        object->worlds |= added;
        if (added & WORLD_CONTEXT)
            note_collapse(solver, &pending, object);
        schedule_all(solver, &object->copies);
        vec_each (cell, &object->cells) {
            schedule_all(solver, &(*cell)->users);
            add_exposures(solver, &pending, &(*cell)->content.targets, added);
        }
    }
}

void expose(Solver *solver, const Targets *targets, EscapeSet worlds) {
    Exposures pending = {0};
    add_exposures(solver, &pending, targets, worlds);
    spread(solver, pending);
}

void collapse(Solver *solver, Object *object) {
    expose(solver, &(Targets){&(Target){object, .position = anywhere}, 1, 1}, WORLD_CONTEXT);
}

void store_in_collapsed(Solver *solver, const Targets *targets) {
    vec_each (target, targets)
        target->object->is_stored = true;
    expose(solver, targets, WORLD_CONTEXT);
}

Targets universal_targets(const Solver *solver) {
    return (Targets){&solver->types->universal->whole, 1, 1};
}

/* Guests. */

static bool is_guest(const Solver *solver, const Object *object) {
    if (object->home & (WORLD_SHADOWED | WORLD_CONSTANT))
        return object->home == WORLD_SHADOWED || solver->types->has_stops;
    return object->kind == OBJECT_HEAP &&
           (object->worlds & WORLD_SHADOWED ||
            has_trait(solver->types->program, object->origin, TRAIT_DEVICE_MEMORY));
}

/* The caller finds a shadow for each block that is left in its memory. Behind the universal object,
 * that may be any collapsed block. */
static bool may_leave_heap(const TypeFacts *types) {
    vec_each (object, &types->memory.objects)
        if (is_collapsed(*object) && (*object)->home == WORLD_SHADOWED &&
            may_hold(*object, KIND_POINTER))
            return true;
    return types->universal->worlds & WORLD_SHADOWED;
}

void find_guests(Solver *solver) {
    TypeFacts *types = solver->types;
    bool leaves_heap = may_leave_heap(types);
    vec_each (entry, &types->memory.objects) {
        Object *object = *entry;
        if (!is_collapsed(object))
            continue;
        if (leaves_heap && object->kind == OBJECT_HEAP &&
            !has_trait(types->program, object->origin, TRAIT_TAPE))
            object->worlds |= WORLD_SHADOWED;
        object->is_mapped = !is_guest(solver, object);
        types->stores_guests |=
            !object->is_mapped && (object->is_stored || may_hold(object, KIND_POINTER));
    }
}

/* Sets. */

/* Those whose name says something that the universal object does not. */
static bool is_worth_listing(const Solver *solver, const Object *object) {
    return object == solver->types->foreign || is_guest(solver, object);
}

/* Nothing then tells where a pointer to it may be stored. */
static void leave_out(Solver *solver, Object *object) {
    store_in_collapsed(solver, &(Targets){&object->whole, 1, 1});
}

static void widen(Solver *solver, Content *content) {
    Targets all = content->targets;
    content->is_widened = true;
    content->targets = (Targets){0};
    content->objects = 1;
    vec_push(solver->arena, &content->targets, solver->types->universal->whole);
    Exposures pending = {0};
    mark_collapsed(solver, &pending, content);
    expose(solver, &all, WORLD_CONTEXT);
    content_add(solver, content, 0, &all);
}

static bool list_target(Solver *solver, Content *content, Target target) {
    solver->types->memory.work += content->targets.count;
    Novelty novelty = targets_add(solver->arena, &content->targets, target);
    if (novelty != TARGET_NEW_OBJECT)
        return novelty != TARGET_KNOWN;
    content->objects++;
    Exposures pending = {0};
    if (is_collapsed(target.object))
        mark_collapsed(solver, &pending, content);
    else if (content->is_collapsed)
        vec_push(solver->arena, &pending, (Exposure){target.object, WORLD_CONTEXT});
    else
        vec_push(solver->arena, &target.object->holders, content);
    spread(solver, pending);
    return true;
}

static bool add_target_to(Solver *solver, Content *content, Target target) {
    Object *object = target.object;
    if (object == solver->types->universal) {
        bool is_new = !content->is_widened;
        if (is_new)
            widen(solver, content);
        return is_new;
    }
    if (!content->is_widened)
        return list_target(solver, content, target);
    if (is_worth_listing(solver, object) && content->objects < MOST_OBJECTS)
        return list_target(solver, content, object->whole);
    leave_out(solver, object);
    return false;
}

bool content_add(Solver *solver, Content *content, Kinds held, const Targets *targets) {
    bool changed = (held & ~content->held) != 0;
    content->held |= held;
    if (!targets || targets == &content->targets)
        return changed;
    vec_each (target, targets)
        changed |= add_target_to(solver, content, *target);
    unsigned most = solver->precision == COLLAPSE_ALL ? 1 : MOST_OBJECTS;
    if (!content->is_widened && content->objects > most && solver->types->can_give_up) {
        solver->types->has_given_up = true;
        widen(solver, content);
    }
    return changed;
}
