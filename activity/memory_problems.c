/* Derivatives that would be lost in memory. */
#include "activity/problems.h"

#include "activity/ruled.h"

static Value useful_reader(const Activity *activity, const Cell *cell, Value writer) {
    if (activity->read[cell->id].useful)
        vec_each (reader, &cell->readers)
            if ((!LLVMIsALoadInst(*reader) || is_useful(activity, *reader)) &&
                may_follow(activity->program, writer, *reader))
                return *reader;
    return NULL;
}

static Value reader_after(const Activity *activity, const Cell *cell, Value writer) {
    vec_each (other, &cell->overlaps) {
        Value reader = useful_reader(activity, *other, writer);
        if (reader)
            return reader;
    }
    return NULL;
}

bool is_read_back(const Activity *activity, const Cell *cell, Value writer) {
    if (cell->object->is_mapped)
        return activity->written[cell->id].useful;
    return (is_collapsed(cell->object) && activity->collapsed.useful) ||
           reader_after(activity, cell, writer);
}

bool loses_shadow(const Activity *activity, const Cell *cell) {
    vec_each (other, &cell->overlaps)
        vec_each (target, &(*other)->content.targets)
            if (has_shadow(activity, target->object) && target->object->kind != OBJECT_GLOBAL)
                return true;
    return false;
}

static Problem constant_store_problem(const Activity *activity, Value writer, const Cell *cell,
                                      bool is_pointer) {
    const char *cause =
        is_pointer ? "a pointer to active memory is stored in constant memory and read back"
                   : "an active value is stored in constant memory and read back";
    Value reader = reader_after(activity, cell, writer);
    if (reader)
        cause = with_place(activity->arena, cause, "it is read", reader);
    return (Problem){
        writer, cause,
        "pass that memory under ad_context, or with a shadow under ad_dup or ad_scratch"};
}

/* Code that takes untyped memory for another type seems to do what no run does. */
static bool may_never_run(const Activity *activity, Value instruction) {
    return activity->program->unit->target->checks_late &&
           !always_runs(activity->program, instruction);
}

/* Such code comes upon an object only by a pointer that lies in memory. */
static bool may_be_found_by_mistake(const Activity *activity, const Object *object) {
    if (object == activity->types->foreign || is_collapsed(object))
        return true;
    vec_each (holder, &object->holders)
        if (!(*holder)->value)
            return true;
    return false;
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
    is_uncertain |= lossy && may_be_found_by_mistake(activity, lossy->object) &&
                    may_never_run(activity, writer);
    if (lossy)
        vec_push(activity->arena, findings,
                 (Finding){constant_store_problem(activity, writer, lossy, is_pointer),
                           is_uncertain ? FAILS_IF_CONSTANT : FAILS_ALWAYS});
}

/* Elsewhere, such memory has been collapsed. */
static Problem device_type_problem(const Activity *activity, Value instruction, bool is_reverse) {
    if (can_be_untyped(activity->program, instruction) ||
        !is_unproved(activity, instruction, is_reverse))
        return (Problem){0};
    return (Problem){instruction,
                     "in a device's memory, the type of active bytes must be known at compile time",
                     "copy with assignments of the real types, and keep pointers and numbers in "
                     "separate members"};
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

static bool is_used_only_later(Value value) {
    each_use (use, value)
        if (LLVMIsAPHINode(LLVMGetUser(use)) || block_of(LLVMGetUser(use)) == block_of(value))
            return false;
    return true;
}

/* GVN makes a pointer of a stored number before the branch that leads to its uses, so those are what fails. */
static void check_lost_address(const Activity *activity, Value instruction, Findings *findings) {
    Problem lost = lost_address_problem(activity, instruction);
    if (!lost.cause)
        return;
    bool is_address = is_pointer(LLVMTypeOf(instruction));
    Values places = {0};
    if (is_address && is_used_only_later(instruction))
        each_use (use, instruction)
            vec_push(activity->arena, &places, LLVMGetUser(use));
    else
        vec_push(activity->arena, &places, lost.instruction);
    vec_each (place, &places) {
        lost.instruction = *place;
        bool may_pass = is_address && may_never_run(activity, *place);
        vec_push(activity->arena, findings,
                 (Finding){lost, may_pass ? FAILS_IF_REACHED : FAILS_ALWAYS});
    }
}

void find_memory_problems(const Activity *activity, bool is_reverse, Findings *findings) {
    vec_each (instruction, &activity->program->instructions) {
        Operation operation = operation_of(activity->program, *instruction);
        if (operation == OPERATION_STORE || operation == OPERATION_COPY)
            check_constant_store(activity, *instruction, findings);
        if (operation == OPERATION_COPY)
            check_room(activity, *instruction, is_reverse, findings);
        find_rule_problems(activity, *instruction, is_reverse, findings);
        check_lost_address(activity, *instruction, findings);
        Problem problem = resize_problem(activity, *instruction);
        if (!problem.cause)
            problem = device_type_problem(activity, *instruction, is_reverse);
        if (problem.cause)
            vec_push(activity->arena, findings, (Finding){problem, FAILS_ALWAYS});
    }
}
