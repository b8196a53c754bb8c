/* Which pointers need a shadow: those that active accesses go through, those that the caller will
 * find in its memory, and whatever these are computed from. An object that such a pointer may reach
 * gets a shadow even if nothing in it is active, so that no check at run time is needed. */
#include "activity/activity.h"

#include "activity/ruled.h"
#include "ir/bridge.h"
#include "ir/metadata.h"

typedef struct {
    Activity *activity;
    Values pending;
    Set demanded_cells;
} Demand;

bool can_have_shadow(const Activity *activity, const Object *object) {
    if (is_collapsed(object))
        return uses_map(activity) && (object->is_mapped || object->home != WORLD_CONSTANT);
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
                !is_collapsed(object) &&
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

static bool is_count(Value store) {
    Value note = metadata_of(store, MERE_INTEGER);
    return note && LLVMGetMDNodeNumOperands(note);
}

static bool may_write_pointers(const Activity *activity, Value writer, const Cell *cell) {
    if (LLVMIsAStoreInst(writer))
        return kinds_of(activity->types, operand(writer, 0)) & KIND_POINTER && !is_count(writer);
    Operation operation = operation_of(activity->program, writer);
    return (operation == OPERATION_COPY || operation == OPERATION_FILL) &&
           (is_collapsed(cell->object) ? may_hold(cell->object, KIND_POINTER)
                                       : cell_held(cell) & KIND_POINTER);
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

/* A pointer that is read from collapsed memory may have been stored there under any name, and an
 * address that is allocated anew may have had a shadow before. */
static void demand_for_collapsed(Demand *demand) {
    const Activity *activity = demand->activity;
    vec_each (entry, &activity->types->memory.objects) {
        const Object *object = *entry;
        if (!is_collapsed(object) || !uses_map(activity))
            continue;
        if (!object->home &&
            may_hold(object, KINDS_FLOATING | (uses_pointer_table(activity) ? KIND_POINTER : 0)))
            demand_value(demand, object->origin);
        if (uses_pointer_table(activity))
            vec_each (cell, &object->cells)
                demand_writers(demand, *cell);
    }
}

static void demand_cells(Demand *demand, const Cells *cells) {
    vec_each (cell, cells)
        if (!is_collapsed((*cell)->object) &&
            set_add(demand->activity->arena, &demand->demanded_cells, *cell))
            vec_each (other, &(*cell)->overlaps)
                demand_writers(demand, *other);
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
        if (points_to_collapsed(demand->activity->types, operand(value, 0)) &&
            !uses_pointer_table(demand->activity))
            break;
        demand_value(demand, operand(value, 0));
        demand_cells(demand, &access_of(demand->activity->types, value)->read);
        break;
    case OPERATION_CALL:
        set_add(demand->activity->arena, &demand->activity->shadowed_results, callee_of(value));
        demand_value(demand, returned_value(called_routine(program, value)));
        break;
    case OPERATION_ADDRESS:
        demand_value(demand, operand(value, 0));
        break;
    default:
        if (returns_inside(program, value))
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
            if (target->object->is_mapped
                    ? uses_pointer_table(activity) && target->object->kind == OBJECT_OUTSIDE
                    : has_shadow(activity, target->object) &&
                          (target->object->kind == OBJECT_HEAP || is_measured))
                demand_value(demand, pointer);
    }
    return demand->pending.count > 0;
}

/* The check for overlaps knows memory by its shadow, so all suspects must agree on that. */
static bool demand_for_suspects(Demand *demand) {
    const Activity *activity = demand->activity;
    vec_each (suspect, &activity->suspects)
        vec_each (target, targets_of(activity->types, suspect->pointer))
            if (suspect->is_watched ||
                (!suspect->is_mapped &&
                 (suspect->kind.flags & SITE_INPUT || has_shadow(activity, target->object))))
                demand_value(demand, suspect->pointer);
    return demand->pending.count > 0;
}

/* As shared pointers count their owners, of which a shadow has its own. */
static bool counts_owners(Value store) {
    Value sum = operand(store, 0);
    return accessed_bytes(store) == 4 && opcode_of(sum) == LLVMAdd &&
           LLVMIsALoadInst(operand(sum, 0)) && operand(operand(sum, 0), 0) == operand(store, 1);
}

/* A large constant may be the bits of a float. */
static bool stores_plain_integer(const Activity *activity, Value store) {
    enum { LEAST_NORMAL_FLOAT = 1 << 23 };
    if (!LLVMIsAStoreInst(store) || !is_plain_access(store))
        return false;
    if (metadata_of(store, MERE_INTEGER))
        return is_count(store);
    Value value = operand(store, 0);
    int64_t constant = 0;
    if (!is_integer(LLVMTypeOf(value)) || writes_derivatives(activity, store) ||
        writes_shadow_pointers(activity, store) || counts_owners(store))
        return false;
    return constant_integer(value, &constant) ? 0 <= constant && constant < LEAST_NORMAL_FLOAT
                                              : !carries_floats(activity->types, value);
}

static bool has_pointers_written(const Activity *activity, const Object *object) {
    vec_each (cell, &object->cells)
        vec_each (writer, &(*cell)->writers)
            if (writes_shadow_pointers(activity, *writer))
                return true;
    return false;
}

/* Where the caller's shadow gets new pointers, it needs the sizes and keys that go with them. */
static bool demand_for_sizes(Demand *demand) {
    Activity *activity = demand->activity;
    vec_each (object, &activity->types->memory.objects) {
        if (!caller_sees_shadow(*object))
            continue;
        bool is_relinked = has_pointers_written(activity, *object);
        vec_each (cell, &(*object)->cells)
            vec_each (writer, &(*cell)->writers)
                if ((is_relinked || is_count(*writer)) && stores_plain_integer(activity, *writer)) {
                    set_add(activity->arena, &activity->integer_writes, *writer);
                    demand_value(demand, operand(*writer, 1));
                }
    }
    return demand->pending.count > 0;
}

static bool holds_constant_pointer(const Activity *activity, const Cell *cell) {
    vec_each (target, &cell->content.targets)
        if (!can_have_shadow(activity, target->object) && target->object->kind != OBJECT_FUNCTION)
            return true;
    return false;
}

void find_shadow_demand(Activity *activity) {
    Demand demand = {.activity = activity};
    find_shadowable_globals(activity);
    vec_each (instruction, &activity->program->instructions)
        demand_for_derivatives(&demand, *instruction);
    vec_each (cell, &activity->types->memory.cells)
        if (caller_sees_shadow((*cell)->object) && !is_collapsed((*cell)->object)) {
            demand_writers(&demand, *cell);
            activity->shadows_hold_constants |= holds_constant_pointer(activity, *cell);
        }
    demand_for_collapsed(&demand);
    activity->suspects = find_suspects(activity);
    do
        settle(&demand);
    while (demand_for_heap(&demand) || demand_for_suspects(&demand) || demand_for_sizes(&demand));
    vec_each (object, &activity->types->memory.objects)
        if ((*object)->kind == OBJECT_GLOBAL && !is_collapsed(*object) &&
            has_shadow(activity, *object) && bridge_address_escapes((*object)->origin))
            vec_push(activity->arena, &activity->escaped_globals, *object);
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

bool writes_shadow_integer(const Activity *activity, Value store) {
    return set_has(&activity->integer_writes, store) && !writes_shadow_pointers(activity, store);
}

bool has_shadow(const Activity *activity, const Object *object) {
    return set_has(&activity->shadowed_objects, object);
}

bool object_may_be_constant(const Activity *activity, const Object *object) {
    if (!can_have_shadow(activity, object))
        return true;
    if (object->is_mapped)
        return activity->holds_constants;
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
