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

Problem lost_address_problem(const Activity *activity, Value pointer) {
    if (!is_scrambled_address(activity, pointer, &(Trace){0}))
        return distance_problem(activity, pointer);
    return (Problem){
        pointer,
        "a pointer to active memory is put together from numbers, and its shadow cannot follow",
        "keep the address in 64 bits, and change it only by sums, masks and unsigned shifts"};
}
