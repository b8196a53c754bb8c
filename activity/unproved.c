/* Where a derivative depends on what some bytes hold, and the type analysis cannot say.
 *
 * Reverse mode adds adjoints, so it must know the type of whatever it moves, and it cannot keep an
 * adjoint where a shadow pointer may lie. Forward mode moves a shadow as it is, except between
 * collapsed memory and other, which keep their shadow pointers in different places. */
#include "activity/problems.h"

#include "rules/described.h"
#include "typeanalysis/layout.h"

static bool has_mixed_run(const Layout *layout) {
    vec_each (run, &layout->runs)
        if (is_mixed(run->kinds))
            return true;
    return false;
}

/* Another process may take any of the bytes for floats. */
static bool any_sent(const Cells *cells) {
    vec_each (cell, cells)
        vec_each (other, &(*cell)->overlaps)
            vec_each (reader, &(*other)->readers)
                if (is_remote_call(*reader))
                    return true;
    return false;
}

static bool any_outside(const Cells *cells) {
    vec_each (cell, cells)
        if ((*cell)->object->kind == OBJECT_OUTSIDE)
            return true;
    return false;
}

static bool is_unproved_range(const Activity *activity, Value range, bool is_reverse) {
    const Access *access = access_of(activity->types, range);
    bool to_collapsed = any_collapsed(&access->written),
         from_collapsed = any_collapsed(&access->read);
    bool is_copy = access->read.count > 0, moves_pointers = writes_shadow_pointers(activity, range);
    if ((to_collapsed && (from_collapsed || !is_copy)) ||
        !(is_reverse || to_collapsed || from_collapsed) ||
        !(moves_pointers || writes_derivatives(activity, range)))
        return false;
    /* The caller's arrays may overlap, and only the general path then keeps the order of the bytes. */
    if (is_reverse && to_collapsed != from_collapsed && any_seen_by_caller(&access->read) &&
        any_seen_by_caller(&access->written))
        return true;
    Layout layout = layout_of(activity->types, range);
    if ((moves_pointers && has_mixed_run(&layout)) ||
        (layout.presumes_alignment && can_be_untyped(activity->program, range)))
        return true;
    /* Memory of the program's own is often used for one type after another. */
    bool is_own = !any_outside(&access->read) && can_be_untyped(activity->program, range);
    bool is_open = to_collapsed || is_own ? layout.has_guesses : layout.has_unknown;
    bool is_vague = is_open && (to_collapsed || any_seen_by_caller(&access->written) ||
                                any_sent(&access->written));
    return (moves_pointers || (is_copy && writes_varied(activity, range))) &&
           (!layout.is_clear || is_vague);
}

/* A declared pointer in the caller's memory is one, whatever else may stray over it. */
static bool is_reused(const Cell *cell) {
    const Object *object = cell->object;
    return !is_collapsed(object) && cell->unit && is_mixed(cell_held(cell)) &&
           !(caller_sees_shadow(object) && object->shape &&
             shape_has_pointer_at(object->shape, cell->extent.start));
}

static bool any_reused(const Cells *cells) {
    vec_each (cell, cells)
        if (is_reused(*cell))
            return true;
    return false;
}

/* Whether it is active, and an integer that carries pieces of floats, or floats of several types. */
static bool is_ambiguous(const Activity *activity, Value value) {
    int64_t bytes = sole_float_bytes(kinds_of(activity->types, value));
    return is_integer(LLVMTypeOf(value)) && is_active(activity, value) &&
           !carries_only_chars(activity->types, value) &&
           (!bytes || LLVMGetIntTypeWidth(LLVMTypeOf(value)) % (8 * bytes));
}

/* A library call cannot tell a shadow how much it has written. Only text can be left at that. */
static bool writes_text_over_floats(const Activity *activity, Value call) {
    return LLVMIsACallInst(call) &&
           (has_trait(activity->program, call, TRAIT_WRITES_TEXT) || has_mark(call, SCANS_TEXT)) &&
           overwrites_active_floats(activity, call);
}

/* The member that a copy is taken to stay in may be that of another struct. */
static bool is_confined_by_guess(const Activity *activity, Value copy, bool is_reverse) {
    for (unsigned side = 0; side < 2; side++)
        vec_each (target, targets_of(activity->types, operand(copy, side)))
            if (target->object->is_contradicted && can_be_untyped(activity->program, copy))
                return room_of_copy(activity, copy, is_reverse) != UNBOUNDED;
    return false;
}

/* A pointer in collapsed memory may lie over an old tangent, which would pass for its shadow in other memory. */
static bool may_store_old_tangent(const Activity *activity, Value store) {
    Value value = operand(store, 0);
    return writes_shadow_pointers(activity, store) && writes_derivatives(activity, store) &&
           kinds_of(activity->types, value) & KIND_UNKNOWN &&
           points_to_collapsed(activity->types, value);
}

bool is_unproved(const Activity *activity, Value instruction, bool is_reverse) {
    const Access *access = access_of(activity->types, instruction);
    switch (operation_of(activity->program, instruction)) {
    case OPERATION_LOAD:
        return is_reverse && !any_collapsed(&access->read) &&
               ((is_ambiguous(activity, instruction) &&
                 activity->program->unit->target->has_shadow_map) ||
                (needs_shadow(activity, instruction) && is_active(activity, instruction) &&
                 any_seen_by_caller(&access->read) && any_reused(&access->read)));
    case OPERATION_STORE:
        if (any_collapsed(&access->written))
            return false;
        if (!is_reverse)
            return may_store_old_tangent(activity, instruction);
        return (is_ambiguous(activity, operand(instruction, 0)) &&
                activity->program->unit->target->has_shadow_map) ||
               (any_reused(&access->written) && (writes_shadow_pointers(activity, instruction) ||
                                                 (any_seen_by_caller(&access->written) &&
                                                  writes_derivatives(activity, instruction))));
    case OPERATION_COPY:
        return is_unproved_range(activity, instruction, is_reverse) ||
               is_confined_by_guess(activity, instruction, is_reverse);
    case OPERATION_FILL:
        return is_unproved_range(activity, instruction, is_reverse);
    case OPERATION_INERT:
        return writes_text_over_floats(activity, instruction);
    default:
        return false;
    }
}

bool can_be_untyped(const Program *program, Value instruction) {
    return program->unit->target->has_shadow_map && !has_trait(program, instruction, TRAIT_CUDA);
}

static void add_objects(Arena *arena, Objects *objects, const Cells *cells) {
    vec_each (cell, cells)
        vec_push(arena, objects, (*cell)->object);
}

Objects find_unproved(const Activity *activity, bool is_reverse) {
    Objects unproved = {0};
    vec_each (instruction, &activity->program->instructions)
        if (can_be_untyped(activity->program, *instruction) &&
            is_unproved(activity, *instruction, is_reverse)) {
            add_objects(activity->arena, &unproved,
                        &access_of(activity->types, *instruction)->read);
            add_objects(activity->arena, &unproved,
                        &access_of(activity->types, *instruction)->written);
        }
    if (activity->program->unit->target->has_shadow_map)
        add_lost_objects(activity, &unproved);
    return unproved;
}
