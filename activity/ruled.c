#include "activity/ruled.h"

#include "rules/described.h"

const Access *argument_access(const Activity *activity, Value call, unsigned index) {
    return &access_of(activity->types, call)->of_argument[index];
}

/* Even a call without active inputs must clear the derivatives of what it replaces. */
static bool fills_shadow(const Activity *activity, Value call, unsigned index) {
    const Access *access = argument_access(activity, call, index);
    if (access->read.count || !access->written.count ||
        !may_reach_floats(described_argument(call, index)))
        return false;
    vec_each (cell, &access->written)
        if (must_write_derivative(activity, *cell, node_of_call(activity, call)->varied))
            return true;
    return false;
}

bool uses_rule(const Activity *activity, Value instruction) {
    const FlowNode *node =
        call_kind(instruction) == CALL_RULED ? node_of_call(activity, instruction) : NULL;
    if (!node || (node->varied && node->useful))
        return node != NULL;
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (fills_shadow(activity, instruction, i))
            return true;
    return false;
}

bool rule_is_useful(const Activity *activity, Value call) {
    return node_of_call(activity, call)->useful;
}

bool rule_takes_shadow(const Activity *activity, Value call, unsigned index) {
    if (!uses_rule(activity, call) || !may_reach_floats(described_argument(call, index)))
        return false;
    vec_each (cell, &argument_access(activity, call, index)->read)
        if (activity->read[(*cell)->id].varied)
            return true;
    return fills_shadow(activity, call, index);
}

/* Outputs in constant memory. */

bool is_lost_if_constant(const Activity *activity, Value call, const Cell *cell) {
    return cell->object != activity->types->foreign && may_hold_floats(cell) &&
           object_may_be_constant(activity, cell->object) && is_read_back(activity, cell, call);
}

bool rule_must_have_shadow(const Activity *activity, Value call, unsigned index) {
    vec_each (cell, &argument_access(activity, call, index)->written)
        if (points_to(activity->types, operand(call, index), (*cell)->object) &&
            is_lost_if_constant(activity, call, *cell))
            return true;
    return false;
}

/* What is read later. */

static bool is_used_after(const Activity *activity, Value call, const Cell *cell) {
    vec_each (reader, &cell->readers) {
        bool is_used = LLVMIsALoadInst(*reader)           ? is_useful(activity, *reader)
                       : call_kind(*reader) == CALL_RULED ? rule_is_useful(activity, *reader)
                                                          : activity->read[cell->id].useful;
        if (is_used && may_follow(activity->program, call, *reader))
            return true;
    }
    return false;
}

static uint64_t entries_within(Extent extent, Position start, int64_t unit) {
    uint64_t entries = 0;
    for (int i = 0; i < 64; i++) {
        Position entry = position_sum(start, position_steps(unit, i, i < 63 ? i : UNBOUNDED));
        entries |= (uint64_t)extents_overlap((Extent){entry, unit}, extent) << i;
    }
    return entries;
}

uint64_t entries_read_later(const Activity *activity, Value call, unsigned index) {
    int64_t unit =
        allocated_bytes(activity->program->unit->module, described_argument(call, index).element);
    uint64_t entries = 0;
    vec_each (target, targets_of(activity->types, operand(call, index))) {
        if (target->object->is_mapped || is_collapsed(target->object))
            return UINT64_MAX;
        vec_each (cell, &target->object->cells)
            if (is_used_after(activity, call, *cell))
                entries |= entries_within((*cell)->extent, target->position, unit);
    }
    return entries;
}

/* Pointers inside a rule's structs. */

bool is_declared_without_floats(const Object *object) {
    if (!object->shape)
        return object->kind == OBJECT_FUNCTION;
    Kinds harmless = KIND_INTEGER | (object_is_read_only(object) ? KIND_UNKNOWN : 0);
    vec_each (field, &object->shape->fields)
        if (field->kind & ~harmless)
            return false;
    return true;
}

static bool is_replaced_later(const Activity *activity, Value call, const Cell *cell) {
    vec_each (other, &cell->overlaps)
        vec_each (writer, &(*other)->writers)
            if (writes_shadow_pointers(activity, *writer) &&
                may_follow(activity->program, call, *writer))
                return true;
    return false;
}

static bool is_unfit(const Activity *activity, Value call, const Cell *cell, bool is_reverse) {
    if (!can_have_shadow(activity, cell->object))
        return false;
    if (activity->caller_passes_constants && cell->object->home && !cell->object->shape)
        return true;
    bool leads_to_floats = false;
    vec_each (target, &cell->content.targets) {
        if (is_declared_without_floats(target->object))
            continue;
        if (object_may_be_constant(activity, target->object))
            return true;
        leads_to_floats = true;
    }
    return is_reverse && leads_to_floats && is_replaced_later(activity, call, cell);
}

/* Where the cell is, seen from a pointer that leads to one struct. False if that is not known. */
static bool find_offset(const Cell *cell, const Targets *targets, int64_t *offset) {
    if (targets->count != 1 || targets->at[0].object != cell->object ||
        cell_held(cell) & KINDS_FLOATING || !(cell->content.held & KIND_POINTER) ||
        cell->unit != sizeof(void *))
        return false;
    Position from = targets->at[0].position, to = cell->extent.start;
    int64_t period = cell->object->shape ? cell->object->shape->bytes : 0;
    *offset = to.anchor - from.anchor;
    if (!from.stride && !to.stride)
        return true;
    if (period <= cell->unit || from.stride % period || to.stride % period ||
        !(from.stride || cell->field))
        return false;
    *offset = modulo(to.anchor, period) - modulo(from.anchor, period);
    return true;
}

static void add_offset(Arena *arena, InnerPointers *pointers, int64_t offset) {
    vec_each (known, &pointers->offsets)
        if (*known == offset)
            return;
    vec_push(arena, &pointers->offsets, offset);
}

InnerPointers unfit_inner_pointers(const Activity *activity, Value call, unsigned index,
                                   bool is_reverse) {
    InnerPointers pointers = {.is_complete = true};
    if (described_argument(call, index).element || !rule_takes_shadow(activity, call, index))
        return pointers;
    vec_each (cell, &argument_access(activity, call, index)->read) {
        int64_t offset = 0;
        if (!is_unfit(activity, call, *cell, is_reverse))
            continue;
        if (find_offset(*cell, targets_of(activity->types, operand(call, index)), &offset))
            add_offset(activity->arena, &pointers, offset);
        else
            pointers.is_complete = false;
    }
    return pointers;
}
