/* Derivatives that would be lost in memory without a shadow, or moved in bytes of unknown type. */
#include "activity/problems.h"

#include "activity/ruled.h"
#include "rules/described.h"
#include "typeanalysis/layout.h"

static bool reads_usefully(const Activity *activity, const Cell *cell, Value writer) {
    if (!activity->read[cell->id].useful)
        return false;
    vec_each (reader, &cell->readers)
        if ((!LLVMIsALoadInst(*reader) || is_useful(activity, *reader)) &&
            may_follow(activity->program, writer, *reader))
            return true;
    return false;
}

bool is_read_back(const Activity *activity, const Cell *cell, Value writer) {
    if (cell->object->is_mapped)
        return activity->written[cell->id].useful;
    vec_each (other, &cell->overlaps)
        if (reads_usefully(activity, *other, writer))
            return true;
    return false;
}

bool loses_shadow(const Activity *activity, const Cell *cell) {
    vec_each (other, &cell->overlaps)
        vec_each (target, &(*other)->content.targets)
            if (has_shadow(activity, target->object) && target->object->kind != OBJECT_GLOBAL)
                return true;
    return false;
}

static Problem constant_store_problem(Value writer, bool is_pointer) {
    const char *cause =
        is_pointer ? "a pointer to active memory is stored in constant memory and read back"
                   : "an active value is stored in constant memory and read back";
    return (Problem){
        writer, cause,
        "pass that memory under ad_context, or with a shadow under ad_dup or ad_scratch"};
}

static void check_constant_store(const Activity *activity, Value writer, Findings *findings) {
    Value destination = accessed_pointer(writer);
    bool moves_pointers = writes_shadow_pointers(activity, writer);
    if (!(writes_varied(activity, writer) || moves_pointers) ||
        !may_be_constant(activity, destination))
        return;
    bool is_uncertain = needs_shadow(activity, destination) ||
                        has_mark(program_root(activity->program)->function, GUARDS_CONSTANTS);
    const Cell *lossy = NULL;
    bool is_pointer = false;
    vec_each (cell, &access_of(activity->types, writer)->written) {
        bool is_constant = !can_have_shadow(activity, (*cell)->object);
        if (object_is_read_only((*cell)->object) ||
            !object_may_be_constant(activity, (*cell)->object) || (lossy && !is_constant))
            continue;
        if (writes_varied(activity, writer) && is_read_back(activity, *cell, writer)) {
            lossy = *cell;
        } else if (moves_pointers && is_constant && loses_shadow(activity, *cell)) {
            lossy = *cell;
            is_pointer = true;
        }
    }
    if (lossy)
        vec_push(activity->arena, findings,
                 (Finding){constant_store_problem(writer, is_pointer),
                           is_uncertain ? FAILS_IF_CONSTANT : FAILS_ALWAYS});
}

static bool has_mixed_run(const Layout *layout) {
    vec_each (run, &layout->runs)
        if (is_mixed(run->kinds))
            return true;
    return false;
}

static Problem mixed_problem(Value instruction) {
    return (Problem){instruction,
                     "these bytes of the caller's memory may hold a pointer or a floating number, "
                     "so their shadow may be a pointer or an adjoint",
                     "copy the member that is in use by its own type, keep pointers and numbers in "
                     "separate members, or use forward mode"};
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

static Problem range_problem(const Activity *activity, Value instruction) {
    const Access *access = access_of(activity->types, instruction);
    Layout layout = layout_of(activity->types, instruction);
    bool is_copy = access->read.count > 0;
    bool moves_pointers = writes_shadow_pointers(activity, instruction);
    bool is_seen = any_seen_by_caller(&access->written);
    if (has_mixed_run(&layout) && (moves_pointers || is_reused(activity, &access->written)) &&
        (is_seen || any_seen_by_caller(&access->read)))
        return mixed_problem(instruction);
    bool needs_layout = moves_pointers || (is_copy && writes_varied(activity, instruction));
    bool is_mapped = is_copy && may_be_mapped(activity, operand(instruction, 1));
    /* Pointers that the program has left in a context could be among the bytes. */
    bool is_vague = layout.has_unknown ? is_seen || is_mapped || any_sent(&access->written)
                                       : layout.is_presumed && is_mapped &&
                                             activity->map_holds_others && moves_pointers;
    if (needs_layout && !is_wipe(instruction) && (!layout.is_clear || is_vague))
        return (Problem){
            instruction, "cannot tell which of these bytes are floating numbers, and of what size",
            "copy with assignments of the real types, or pass the memory by a typed pointer"};
    return (Problem){0};
}

/* Reverse mode adds adjoints, so it must know the type of whatever it moves. */
static Problem type_problem(const Activity *activity, Value instruction) {
    const Access *access = access_of(activity->types, instruction);
    switch (operation_of(activity->program, instruction)) {
    case OPERATION_LOAD:
        if (is_active(activity, instruction) && needs_shadow(activity, instruction) &&
            is_mixed(kinds_of(activity->types, instruction)) && any_seen_by_caller(&access->read))
            return mixed_problem(instruction);
        break;
    case OPERATION_STORE:
        if ((writes_shadow_pointers(activity, instruction) ||
             writes_derivatives(activity, instruction)) &&
            is_reused(activity, &access->written) && any_seen_by_caller(&access->written))
            return mixed_problem(instruction);
        break;
    case OPERATION_COPY:
    case OPERATION_FILL:
        if (writes_derivatives(activity, instruction) ||
            writes_shadow_pointers(activity, instruction))
            return range_problem(activity, instruction);
        break;
    default:
        break;
    }
    return (Problem){0};
}

static Problem resize_problem(const Activity *activity, Value instruction) {
    Value pointer = heap_operand(activity->program, instruction);
    if (pointer && !is_void(LLVMTypeOf(instruction)))
        vec_each (target, targets_of(activity->types, pointer))
            if (has_shadow(activity, target->object) && !target->object->is_mapped &&
                LLVMIsAArgument(target->object->origin))
                return (Problem){instruction,
                                 "an argument is reallocated, and its shadow cannot follow",
                                 "pass a pointer to the pointer, with a shadow of the same form"};
    return (Problem){0};
}

static void check_room(const Activity *activity, Value copy, bool is_reverse, Findings *findings) {
    if (room_of_copy(activity, copy, is_reverse) == UNBOUNDED)
        return;
    Problem problem = {copy, "this copy starts in one member of a struct, and runs on into others",
                       "copy whole structs, or each member by itself"};
    vec_push(activity->arena, findings, (Finding){problem, FAILS_IF_LONGER});
}

void find_memory_problems(const Activity *activity, bool is_reverse, Findings *findings) {
    vec_each (instruction, &activity->program->instructions) {
        Operation operation = operation_of(activity->program, *instruction);
        if (operation == OPERATION_STORE || operation == OPERATION_COPY)
            check_constant_store(activity, *instruction, findings);
        if (operation == OPERATION_COPY)
            check_room(activity, *instruction, is_reverse, findings);
        find_rule_problems(activity, *instruction, is_reverse, findings);
        Problem problem = resize_problem(activity, *instruction);
        if (!problem.cause)
            problem = lost_address_problem(activity, *instruction);
        if (!problem.cause && is_reverse)
            problem = type_problem(activity, *instruction);
        if (problem.cause)
            vec_push(activity->arena, findings, (Finding){problem, FAILS_ALWAYS});
    }
}
