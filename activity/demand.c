/* Which pointers need a shadow: those that active accesses go through, those that the caller will
 * find in its memory, and whatever these are computed from. An object that such a pointer may reach
 * gets a shadow even if nothing in it is active, so that no check at run time is needed. */
#include "activity/activity.h"

#include "activity/ruled.h"

typedef struct {
    Activity *activity;
    Values pending;
    Set demanded_cells;
    bool has_demanded_context;
} Demand;

bool can_have_shadow(const Activity *activity, const Object *object) {
    if (object->is_mapped)
        return map_is_needed(activity);
    if (object->home & (WORLD_SHADOWED | WORLD_SCRATCH))
        return true;
    return !object->home || set_has(&activity->shadowable_globals, object);
}

static bool any_can_have_shadow(const Activity *activity, const Targets *targets) {
    vec_each (target, targets)
        if (can_have_shadow(activity, target->object))
            return true;
    return false;
}

static bool is_given_shadowed_pointers(const Activity *activity, const Object *global) {
    vec_each (cell, &global->cells)
        if (any_can_have_shadow(activity, &(*cell)->content.targets))
            return true;
    return false;
}

static void find_shadowable_globals(Activity *activity) {
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (entry, &activity->types->memory.objects) {
            const Object *object = *entry;
            if (object->kind == OBJECT_GLOBAL && !object_is_read_only(object) &&
                (object_is_active(activity, object) ||
                 is_given_shadowed_pointers(activity, object)))
                changed |= set_add(activity->arena, &activity->shadowable_globals, object);
        }
    }
}

static void demand_value(Demand *demand, Value value) {
    Activity *activity = demand->activity;
    if (any_can_have_shadow(activity, targets_of(activity->types, value)) &&
        set_add(activity->arena, &activity->shadowed_values, value))
        vec_push(activity->arena, &demand->pending, value);
}

static void demand_cells(Demand *demand, const Cells *cells);

static bool may_write_pointers(const Activity *activity, Value writer, const Cell *cell) {
    if (LLVMIsAStoreInst(writer))
        return kinds_of(activity->types, operand(writer, 0)) & KIND_POINTER;
    Operation operation = operation_of(activity->program, writer);
    return (operation == OPERATION_COPY || operation == OPERATION_FILL) &&
           cell_held(cell) & KIND_POINTER;
}

static void demand_writers(Demand *demand, const Cell *cell) {
    Activity *activity = demand->activity;
    vec_each (entry, &cell->writers) {
        Value writer = *entry;
        if (!may_write_pointers(activity, writer, cell) ||
            !set_add(activity->arena, &activity->pointer_writes, writer))
            continue;
        demand_value(demand, operand(writer, 0));
        demand_value(demand, operand(writer, 1));
        demand_cells(demand, &access_of(activity->types, writer)->read);
    }
}

/* A pointer that is read from a context may have been stored there under any name. */
static void demand_context(Demand *demand) {
    if (demand->has_demanded_context || !map_is_needed(demand->activity))
        return;
    demand->has_demanded_context = true;
    vec_each (cell, &demand->activity->types->memory.cells)
        if (is_in_context((*cell)->object))
            demand_writers(demand, *cell);
}

static void demand_cells(Demand *demand, const Cells *cells) {
    vec_each (cell, cells) {
        if (set_add(demand->activity->arena, &demand->demanded_cells, *cell))
            vec_each (other, &(*cell)->overlaps)
                demand_writers(demand, *other);
        if (is_in_context((*cell)->object))
            demand_context(demand);
    }
}

static void demand_objects(Demand *demand, Value pointer) {
    Activity *activity = demand->activity;
    vec_each (target, targets_of(activity->types, pointer)) {
        const Object *object = target->object;
        if (can_have_shadow(activity, object) &&
            set_add(activity->arena, &activity->shadowed_objects, object) && !object->home)
            demand_value(demand, object->origin);
    }
}

static void demand_sources(Demand *demand, Value value) {
    const Program *program = demand->activity->program;
    if (LLVMIsAArgument(value)) {
        vec_each (call, &routine_of(program, function_of(value))->call_sites)
            demand_value(demand, operand(*call, parameter_index(value)));
        return;
    }
    if (!LLVMIsAInstruction(value))
        return;
    switch (operation_of(program, value)) {
    case OPERATION_MOVE:
    case OPERATION_BITS:
        for (unsigned i = 0; i < operand_count(value); i++)
            demand_value(demand, operand(value, i));
        break;
    case OPERATION_LOAD:
        if (is_found_by_address(demand->activity, value))
            break;
        demand_value(demand, operand(value, 0));
        demand_cells(demand, &access_of(demand->activity->types, value)->read);
        break;
    case OPERATION_CALL:
        set_add(demand->activity->arena, &demand->activity->shadowed_results, callee_of(value));
        demand_value(demand, returned_value(called_routine(program, value)));
        break;
    case OPERATION_ALLOCATE:
        break;
    default:
        if (!object_of(demand->activity->types, value))
            demand_value(demand, operand(value, 0));
    }
}

static void settle(Demand *demand) {
    while (demand->pending.count) {
        Value value = vec_pop(&demand->pending);
        demand_objects(demand, value);
        demand_sources(demand, value);
    }
}

static void demand_for_rule(Demand *demand, Value call) {
    for (unsigned i = 0; i < operand_count(call); i++)
        if (rule_takes_shadow(demand->activity, call, i)) {
            demand_value(demand, operand(call, i));
            demand_cells(demand, &access_of(demand->activity->types, call)->of_argument[i].read);
        }
}

/* Only its shadow can tell at run time that an active value went elsewhere, even if to no use. */
static bool may_write_constant_memory(const Activity *activity, Value write) {
    vec_each (cell, &access_of(activity->types, write)->written)
        if (!can_have_shadow(activity, (*cell)->object) && (*cell)->object->kind == OBJECT_OUTSIDE)
            return writes_varied(activity, write);
    return false;
}

static void demand_for_derivatives(Demand *demand, Value instruction) {
    const Activity *activity = demand->activity;
    if (uses_rule(activity, instruction))
        demand_for_rule(demand, instruction);
    if (LLVMIsALoadInst(instruction) && is_active(activity, instruction))
        demand_value(demand, operand(instruction, 0));
    if (may_write_constant_memory(activity, instruction))
        demand_value(demand, accessed_pointer(instruction));
    if (!writes_derivatives(activity, instruction))
        return;
    switch (operation_of(activity->program, instruction)) {
    case OPERATION_STORE:
        demand_value(demand, operand(instruction, 1));
        break;
    case OPERATION_COPY:
        if (writes_varied(activity, instruction))
            demand_value(demand, operand(instruction, 1));
        demand_value(demand, operand(instruction, 0));
        break;
    case OPERATION_FILL:
        demand_value(demand, operand(instruction, 0));
        break;
    default:
        break;
    }
}

/* The shadow of heap memory is released, or measured for `realloc`, along with it. */
static bool demand_for_heap(Demand *demand) {
    const Activity *activity = demand->activity;
    vec_each (instruction, &activity->program->instructions) {
        Value pointer = heap_operand(activity->program, *instruction);
        if (!pointer)
            continue;
        bool is_measured = !is_void(LLVMTypeOf(*instruction));
        vec_each (target, targets_of(activity->types, pointer))
            if (has_shadow(activity, target->object) && !target->object->is_mapped &&
                (target->object->kind == OBJECT_HEAP || is_measured))
                demand_value(demand, pointer);
    }
    return demand->pending.count > 0;
}

static bool holds_constant_pointer(const Activity *activity, const Cell *cell) {
    vec_each (target, &cell->content.targets)
        if (!can_have_shadow(activity, target->object) && target->object->kind != OBJECT_FUNCTION)
            return true;
    return false;
}

/* A declared pointer in the caller's memory is one, whatever else may stray over it. */
static bool is_reused_pointer(const Activity *activity, const Cell *cell) {
    const Object *object = cell->object;
    if (!(cell->content.held & KIND_POINTER) || !is_mixed(cell_held(cell)))
        return false;
    if (caller_sees_shadow(object) && object->shape &&
        shape_has_pointer_at(object->shape, cell->extent.start))
        return false;
    vec_each (other, &cell->overlaps)
        vec_each (writer, &(*other)->writers)
            if (writes_shadow_pointers(activity, *writer))
                return true;
    return false;
}

void find_shadow_demand(Activity *activity) {
    Demand demand = {.activity = activity};
    find_shadowable_globals(activity);
    vec_each (instruction, &activity->program->instructions)
        demand_for_derivatives(&demand, *instruction);
    vec_each (cell, &activity->types->memory.cells)
        if (caller_sees_shadow((*cell)->object)) {
            demand_writers(&demand, *cell);
            activity->shadows_hold_constants |= holds_constant_pointer(activity, *cell);
        }
    do
        settle(&demand);
    while (demand_for_heap(&demand));

    vec_each (cell, &activity->types->memory.cells)
        if (is_reused_pointer(activity, *cell))
            vec_each (other, &(*cell)->overlaps)
                set_add(activity->arena, &activity->reused_cells, *other);
}

bool needs_shadow(const Activity *activity, Value value) {
    return set_has(&activity->shadowed_values, value);
}

bool returns_shadow(const Activity *activity, Value function) {
    return set_has(&activity->shadowed_results, function);
}

bool writes_shadow_pointers(const Activity *activity, Value instruction) {
    return set_has(&activity->pointer_writes, instruction);
}

bool has_shadow(const Activity *activity, const Object *object) {
    return set_has(&activity->shadowed_objects, object);
}

bool object_may_be_constant(const Activity *activity, const Object *object) {
    if (!can_have_shadow(activity, object))
        return true;
    if (object->is_mapped)
        return activity->map_holds_constants;
    if (object->home != WORLD_SHADOWED || object->is_private)
        return false;
    bool is_inner = LLVMIsAInstruction(object->origin) != NULL;
    return activity->caller_passes_constants || (is_inner && activity->shadows_hold_constants);
}

bool may_be_constant(const Activity *activity, Value pointer) {
    vec_each (target, targets_of(activity->types, pointer))
        if (object_may_be_constant(activity, target->object))
            return true;
    return false;
}

bool is_reused(const Activity *activity, const Cells *cells) {
    vec_each (cell, cells)
        if (set_has(&activity->reused_cells, *cell))
            return true;
    return false;
}
