/* Pointers to active memory whose shadows cannot follow what the program does to them as numbers.
 *
 * The type analysis follows an address through sums, masks and shifts. After any other operation it
 * is a plain number, and a pointer made from that seems to lead to constants. So such a pointer is
 * traced back here, to see whether an address went into it. If so, the objects on the way are collapsed,
 * and the pointer finds its shadow by address. That leaves an error only for the caller's own shadows. */
#include "activity/problems.h"

typedef struct {
    const TypeFacts *types;
    Arena *arena;
    Set seen[2]; /* by `is_scrambled` */
    Closure lost;
    Objects passed; /* that the address was in, as a number */
} Trace;

/* `is_scrambled`: between here and the pointer lies an operation that is not followed. */
static void trace_value(Trace *trace, Value value, bool is_scrambled);

static bool has_targets(const Trace *trace, Value value) {
    return targets_of(trace->types, value)->count > 0;
}

static void trace_initialiser(Trace *trace, Value constant, bool is_number) {
    if (LLVMIsAGlobalValue(constant)) {
        if (is_number && object_of(trace->types, constant))
            closure_add(trace->arena, &trace->lost, object_of(trace->types, constant));
        return;
    }
    for (unsigned i = 0; i < operand_count(constant); i++)
        trace_initialiser(trace, operand(constant, i),
                          is_number || opcode_of(constant) == LLVMPtrToInt);
}

static void trace_cell(Trace *trace, const Cell *cell, bool is_scrambled) {
    if (!set_add(trace->arena, &trace->seen[is_scrambled], cell))
        return;
    Object *object = cell->object;
    vec_push(trace->arena, &trace->passed, object);
    if (object->kind == OBJECT_GLOBAL && object_is_read_only(object) &&
        LLVMGetInitializer(object->origin))
        trace_initialiser(trace, LLVMGetInitializer(object->origin), false);
    vec_each (other, &cell->overlaps) {
        if (is_scrambled)
            closure_add_targets(trace->arena, &trace->lost, &(*other)->content.targets);
        vec_each (writer, &(*other)->writers)
            if (LLVMIsAStoreInst(*writer))
                trace_value(trace, operand(*writer, 0), is_scrambled);
    }
}

static bool is_distance(Value value) {
    return opcode_of(value) == LLVMSub && LLVMIsAPtrToIntInst(operand(value, 0)) &&
           LLVMIsAPtrToIntInst(operand(value, 1));
}

static void trace_instruction(Trace *trace, Value instruction, bool is_scrambled) {
    const Program *program = trace->types->program;
    bool is_followed = has_targets(trace, instruction);
    is_scrambled |= !is_followed && !is_pointer(LLVMTypeOf(instruction));
    Operation operation = operation_of(program, instruction);
    if (operation == OPERATION_LOAD) {
        if (points_to_collapsed(trace->types, operand(instruction, 0)) && !is_scrambled)
            return;
        vec_each (cell, &access_of(trace->types, instruction)->read)
            trace_cell(trace, *cell, is_scrambled);
    } else if (operation == OPERATION_CALL) {
        trace_value(trace, returned_value(called_routine(program, instruction)), is_scrambled);
    } else if (operation == OPERATION_MOVE || LLVMIsACastInst(instruction)) {
        for (unsigned i = 0; i < operand_count(instruction); i++)
            if (move_passes(instruction, i))
                trace_value(trace, operand(instruction, i), is_scrambled);
    } else if (operation == OPERATION_BITS && !is_distance(instruction)) {
        /* What is added to an address that is followed is an offset, wherever it came from. */
        for (unsigned i = 0; i < operand_count(instruction); i++)
            if (!is_followed || has_targets(trace, operand(instruction, i)))
                trace_value(trace, operand(instruction, i), is_scrambled);
    }
}

static void trace_value(Trace *trace, Value value, bool is_scrambled) {
    if (!value || !set_add(trace->arena, &trace->seen[is_scrambled], value))
        return;
    if (has_targets(trace, value) && is_scrambled) {
        closure_add_targets(trace->arena, &trace->lost, targets_of(trace->types, value));
    } else if (has_targets(trace, value) && is_pointer(LLVMTypeOf(value))) {
        return;
    } else if (LLVMIsAArgument(value)) {
        vec_each (call, &routine_of(trace->types->program, function_of(value))->call_sites)
            trace_value(trace, operand(*call, parameter_index(value)), is_scrambled);
    } else if (is_in_program(trace->types->program, value)) {
        trace_instruction(trace, value, is_scrambled);
    }
}

static bool touches_foreign_memory(const Activity *activity) {
    vec_each (cell, &activity->types->foreign->cells)
        if ((*cell)->readers.count || (*cell)->writers.count)
            return true;
    return false;
}

static bool may_reach_numbers(const Activity *activity, Value pointer, Set *seen);

static bool is_read_for_numbers(const Activity *activity, Value write, Set *seen) {
    if (!touches_foreign_memory(activity) ||
        !set_add(activity->arena, seen, access_of(activity->types, write)))
        return false;
    vec_each (cell, &access_of(activity->types, write)->written)
        vec_each (other, &(*cell)->overlaps)
            vec_each (reader, &(*other)->readers)
                if (LLVMIsALoadInst(*reader) ? may_reach_numbers(activity, *reader, seen)
                                             : is_read_for_numbers(activity, *reader, seen))
                    return true;
    return false;
}

static bool is_passed_for_numbers(const Activity *activity, Value call, Value pointer, Set *seen) {
    for (unsigned i = 0; i < operand_count(call); i++)
        if (operand(call, i) == pointer &&
            may_reach_numbers(activity, LLVMGetParam(callee_of(call), i), seen))
            return true;
    return false;
}

static bool is_returned_for_numbers(const Activity *activity, Value exit, Set *seen) {
    vec_each (call, &routine_of(activity->program, function_of(exit))->call_sites)
        if (may_reach_numbers(activity, *call, seen))
            return true;
    return false;
}

/* A pointer may also be a key or a hint, which is compared, kept or handed to a library. */
static bool is_use_for_numbers(const Activity *activity, Value user, Value pointer, Set *seen) {
    switch (operation_of(activity->program, user)) {
    case OPERATION_MOVE:
    case OPERATION_BITS:
        return may_reach_numbers(activity, user, seen);
    case OPERATION_ADDRESS:
        return operand(user, 0) == pointer && may_reach_numbers(activity, user, seen);
    case OPERATION_LOAD:
        return is_pointer(LLVMTypeOf(user)) ? may_reach_numbers(activity, user, seen)
                                            : is_useful(activity, user);
    case OPERATION_STORE:
        return operand(user, 1) == pointer || is_read_for_numbers(activity, user, seen);
    case OPERATION_CALL:
        return is_passed_for_numbers(activity, user, pointer, seen);
    case OPERATION_RETURN:
        return is_returned_for_numbers(activity, user, seen);
    case OPERATION_COPY:
    case OPERATION_FILL:
    case OPERATION_RULED:
        return is_pointer(LLVMTypeOf(pointer));
    default:
        return false;
    }
}

static bool may_reach_numbers(const Activity *activity, Value pointer, Set *seen) {
    if (!set_add(activity->arena, seen, pointer))
        return false;
    each_use (use, pointer)
        if (is_in_program(activity->program, LLVMGetUser(use)) &&
            is_use_for_numbers(activity, LLVMGetUser(use), pointer, seen))
            return true;
    return false;
}

/* A store through the pointer seems to go to foreign memory. */
static bool needs_its_shadow(const Activity *activity, const Object *object) {
    if (holds_derivatives(activity, object))
        return true;
    vec_each (cell, &object->cells)
        if (activity->read[(*cell)->id].useful)
            return holds_derivatives(activity, activity->types->foreign);
    return false;
}

static bool is_scrambled_address(const Activity *activity, Value pointer, Trace *trace) {
    *trace = (Trace){.types = activity->types, .arena = activity->arena};
    if (LLVMIsAIntToPtrInst(pointer))
        trace_value(trace, operand(pointer, 0), false);
    else if (LLVMIsALoadInst(pointer) && is_pointer(LLVMTypeOf(pointer)) &&
             !has_targets(trace, pointer))
        trace_value(trace, pointer, false);
    bool is_by_address = points_to_collapsed(activity->types, pointer);
    vec_each (object, &trace->lost.objects)
        if (!(is_by_address && (*object)->is_mapped) && needs_its_shadow(activity, *object))
            return may_reach_numbers(activity, pointer, &(Set){0});
    return false;
}

void add_lost_objects(const Activity *activity, Objects *objects) {
    vec_each (pointer, &activity->program->instructions) {
        Trace trace;
        if (!is_scrambled_address(activity, *pointer, &trace))
            continue;
        vec_each (object, &trace.lost.objects)
            vec_push(activity->arena, objects, *object);
        vec_each (object, &trace.passed)
            vec_push(activity->arena, objects, *object);
        vec_each (target, targets_of(activity->types, *pointer))
            vec_push(activity->arena, objects, target->object);
    }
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

/* `old + (new - base)` moves a pointer into another object, where its shadow cannot follow. Returns the
 * sum if it is found, or the distance, or null if that does no harm. */
static Value find_rebasing(const Activity *activity, Value distance) {
    if (opcode_of(distance) != LLVMSub)
        return NULL;
    Value address = spans_objects(activity, distance, false)
                        ? find_moved_address(activity, distance,
                                             targets_of(activity->types, operand(distance, 1)),
                                             spans_objects(activity, distance, true))
                        : NULL;
    return address || !spans_blocks(activity, distance) ? address : distance;
}

Problem lost_address_problem(const Activity *activity, Value pointer) {
    Value rebasing = find_rebasing(activity, pointer);
    if (rebasing)
        return (Problem){
            rebasing,
            "a pointer is moved by the distance between two objects, and its shadow cannot follow",
            "add its offset to the new object: new + (old - base)"};
    if (is_scrambled_address(activity, pointer, &(Trace){0}))
        return (Problem){
            pointer,
            "a pointer to active memory is put together from numbers, and its shadow cannot follow",
            "keep the address in 64 bits, and change it only by sums, masks and unsigned shifts"};
    return (Problem){0};
}
