/* `old + (new - base)` moves a pointer into another object, where its shadow cannot follow. So each difference of
 * addresses in two objects is followed forwards, through calls and memory, to an address that it is added to. */
#include "activity/problems.h"

bool is_distance(Value value) {
    return opcode_of(value) == LLVMSub && LLVMIsAPtrToIntInst(operand(value, 0)) &&
           LLVMIsAPtrToIntInst(operand(value, 1));
}

static bool is_found_in_memory(const Object *object) {
    return object->kind == OBJECT_OUTSIDE &&
           (object->is_mapped || (object->origin && !LLVMIsAArgument(object->origin)));
}

/* Two pointers in the caller's memory may well be into one array, as a vector's two ends are. */
static bool points_into(const Targets *targets, const Object *object) {
    vec_each (target, targets)
        if (target->object == object ||
            (is_found_in_memory(target->object) && is_found_in_memory(object)))
            return true;
    return false;
}

/* Whether the ends of a distance are in different objects. The caller's pointers may be into one array,
 * so `is_certain` asks for more. */
static bool spans_objects(const Activity *activity, Value distance, bool is_certain) {
    const Targets *from = targets_of(activity->types, operand(distance, 1)),
                  *to = targets_of(activity->types, operand(distance, 0));
    bool arrives = false;
    vec_each (target, to) {
        arrives |= !points_into(from, target->object);
        vec_each (start, from)
            if (is_certain && (start->object == target->object ||
                               objects_may_alias(start->object, target->object)))
                return false;
    }
    return arrives;
}

static bool moves_from(const Activity *activity, Value address, const Targets *from) {
    if (needs_shadow(activity, address))
        vec_each (target, targets_of(activity->types, operand(address, 0)))
            if (points_into(from, target->object))
                return true;
    return false;
}

/* The values that a user passes `offset` on to. */
static Values carriers_of(Arena *arena, const Activity *activity, Value user, Value offset,
                          bool goes_far) {
    const Program *program = activity->program;
    Operation operation =
        goes_far && is_in_program(program, user) ? operation_of(program, user) : OPERATION_NONE;
    Values next = {0};
    if (opcode_of(user) == LLVMSDiv || opcode_of(user) == LLVMAShr || operation == OPERATION_MOVE ||
        operation == OPERATION_BITS)
        vec_push(arena, &next, user);
    for (unsigned i = 0; operation == OPERATION_CALL && i < operand_count(user); i++)
        if (operand(user, i) == offset)
            vec_push(arena, &next, LLVMGetParam(callee_of(user), i));
    if (operation == OPERATION_RETURN)
        next = routine_of(program, function_of(user))->call_sites;
    if (operation == OPERATION_STORE)
        vec_each (cell, &access_of(activity->types, user)->written)
            vec_each (other, &(*cell)->overlaps)
                vec_each (reader, &(*other)->readers)
                    if (LLVMIsALoadInst(*reader) && is_integer(LLVMTypeOf(*reader)))
                        vec_push(arena, &next, *reader);
    return next;
}

/* The address that `distance` is added to, wherever it has been passed or kept, if that is in `from`.
 * Each search may cross the whole program, so its memory is given back. */
static Value find_moved_address(const Activity *activity, Value distance, const Targets *from,
                                bool goes_far) {
    Arena scratch = {0};
    Values offsets = {0};
    Set seen = {0};
    Value address = NULL;
    vec_push(&scratch, &offsets, distance);
    for (unsigned i = 0; !address && i < offsets.count; i++)
        each_use (use, offsets.at[i]) {
            Value user = LLVMGetUser(use), offset = offsets.at[i];
            if (is_in_program(activity->program, user) &&
                operation_of(activity->program, user) == OPERATION_ADDRESS &&
                operand(user, operand_count(user) - 1) == offset &&
                moves_from(activity, user, from))
                address = user;
            Values next = carriers_of(&scratch, activity, user, offset, goes_far);
            vec_each (carrier, &next)
                if (set_add(&scratch, &seen, *carrier))
                    vec_push(&scratch, &offsets, *carrier);
        }
    arena_release(&scratch);
    return address;
}

static bool is_in_active_blocks(const Activity *activity, const Targets *targets, int64_t offset) {
    vec_each (target, targets)
        if (target->object->kind != OBJECT_HEAP || !has_shadow(activity, target->object) ||
            !position_same_offsets(target->position, position_exact(offset)))
            return false;
    return targets->count > 0;
}

/* Blocks from one place in the program are one object. But the distance between the same offsets of two
 * has no other use than to move a pointer. */
static bool spans_blocks(const Activity *activity, Value distance) {
    const Targets *from = targets_of(activity->types, operand(distance, 1)),
                  *to = targets_of(activity->types, operand(distance, 0));
    if (!is_distance(distance) || from->count < 2 ||
        !is_in_active_blocks(activity, from, from->at[0].position.anchor) ||
        !is_in_active_blocks(activity, to, from->at[0].position.anchor))
        return false;
    each_use (use, distance)
        if (!LLVMIsAICmpInst(LLVMGetUser(use)))
            return true;
    return false;
}

/* It stands at the sum if that is found, or else at the distance. */
Problem distance_problem(const Activity *activity, Value distance) {
    if (opcode_of(distance) != LLVMSub)
        return (Problem){0};
    Value address = spans_objects(activity, distance, false)
                        ? find_moved_address(activity, distance,
                                             targets_of(activity->types, operand(distance, 1)),
                                             spans_objects(activity, distance, true))
                        : NULL;
    if (!address && !spans_blocks(activity, distance))
        return (Problem){0};
    return (Problem){
        address ? address : distance,
        "a pointer is moved by the distance between two objects, and its shadow cannot follow",
        "add its offset to the new object: new + (old - base)"};
}
