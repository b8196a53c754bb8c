/* What allocations, calls and returns contribute to the type analysis. */
#include "typeanalysis/solver.h"

#include "rules/operators.h"
#include "typeanalysis/effects.h"

void evaluate_allocation(Solver *solver, Value allocation) {
    if (object_of(solver->types, allocation))
        return;
    bool on_stack = LLVMIsAAllocaInst(allocation);
    const Shape *shape = on_stack ? shape_of_variable(solver->arena, solver->module,
                                                      LLVMGetAllocatedType(allocation))
                                  : map_get(&solver->adopted, allocation);
    Object *object = add_object(solver, on_stack ? OBJECT_STACK : OBJECT_HEAP, allocation, 0,
                                shape ? shape : noted_shape(solver->arena, allocation));
    map_set(solver->arena, &solver->types->object_of, allocation, object);
    add_target(solver, allocation, (Target){object, .position = position_exact(0)});
    /* Zeros count as written: an adjoint that reaches them ends there. */
    if (has_trait(solver->types->program, allocation, TRAIT_ZEROES))
        add_ranges(solver, &instruction_access(solver, allocation)->written, allocation, UNBOUNDED);
}

void evaluate_call(Solver *solver, Value call) {
    const Routine *callee = called_routine(solver->types->program, call);
    for (unsigned i = 0; i < operand_count(call); i++)
        pass_value(solver, operand(call, i), LLVMGetParam(callee->function, i));
    if (returned_value(callee))
        pass_value(solver, returned_value(callee), call);
}

void evaluate_return(Solver *solver, Value exit) {
    const Program *program = solver->types->program;
    const Routine *routine = routine_of(program, function_of(exit));
    if (!operand_count(exit))
        return;
    vec_each (call, &routine->call_sites)
        pass_value(solver, operand(exit, 0), *call);
    if (routine == program_root(program))
        expose(solver, &value_content(solver, operand(exit, 0))->targets, WORLD_CONSTANT);
}

void add_foreign_result(Solver *solver, Value call) {
    if (kind_of_type(LLVMTypeOf(call)) & KIND_POINTER)
        add_target(solver, call, (Target){solver->types->foreign, .position = anywhere});
    else
        add_to_value(solver, call, KIND_INTEGER, NULL);
}

static void evaluate_library_call(Solver *solver, Value call, Access *access) {
    const Program *program = solver->types->program;
    const LibraryRule *rule = describe_callee(program, call)->library;
    for (unsigned i = 0; i < operand_count(call); i++) {
        if (!writes_through(program, call, i))
            continue;
        LibraryArgument use = argument_use(program, call, i);
        add_ranges(solver, &access->written, operand(call, i), use == ARGUMENT_END ? 8 : UNBOUNDED);
        if (use == ARGUMENT_END)
            vec_each (cell, &access->written)
                add_to_cell(solver, *cell, KIND_POINTER,
                            &value_content(solver, operand(call, 0))->targets);
    }
    if (rule->result == RESULT_FOREIGN && operand_count(call))
        expose(solver, &value_content(solver, operand(call, 0))->targets, WORLD_CONSTANT);
    if (rule->result == RESULT_INSIDE)
        pass_moved(solver, operand(call, 0), call,
                   rule->role == ROLE_INERT ? anywhere : position_exact(0));
    else if (rule->result == RESULT_MAPPED)
        add_target(solver, call,
                   (Target){inner_map_object(solver, call), .position = position_exact(0)});
    else
        add_foreign_result(solver, call);
}

void evaluate_fill(Solver *solver, Value fill) {
    Access *access = instruction_access(solver, fill);
    add_ranges(solver, &access->written, operand(fill, 0), constant_size(fill));
    evaluate_library_call(solver, fill, access);
}

void evaluate_inert(Solver *solver, Value instruction) {
    if (is_simple_update(instruction))
        add_foreign_result(solver, instruction);
    else
        evaluate_library_call(solver, instruction, instruction_access(solver, instruction));
}

/* A vector instruction on integers may move the bits of floats, as a shuffle of bytes does. One that makes
 * shorts of wider floats gives halves. Each lane is taken out as an integer, so no use expects a float. */
static bool may_return_fragments(Solver *solver, Value call) {
    Type type = LLVMTypeOf(call), lane = scalar_type(type);
    if (!has_trait(solver->types->program, call, TRAIT_INTRINSIC) || !is_vector(type) ||
        !is_integer(lane) || LLVMGetIntTypeWidth(lane) == 1 || is_stopped_copy(call))
        return false;
    for (unsigned i = 0; i < operand_count(call); i++) {
        Value given = operand(call, i);
        Type own = scalar_type(LLVMTypeOf(given));
        if (is_float(own)
                ? LLVMGetIntTypeWidth(lane) <= 16 && stored_bytes(solver->module, own) > 2
                : !LLVMIsAConstant(given) && value_content(solver, given)->held & KINDS_FLOATING)
            return true;
    }
    return false;
}

/* It may read, write and keep whatever its arguments reach. An atomic update touches one scalar. */
void evaluate_opaque(Solver *solver, Value instruction) {
    Access *access = instruction_access(solver, instruction);
    if (LLVMIsACallInst(instruction))
        value_content(solver, LLVMGetCalledValue(instruction));
    if (is_unreachable_call(solver->types, instruction))
        return;
    bool is_atomic = is_atomic_update(instruction);
    if (is_atomic)
        add_ranges(solver, &access->written, operand(instruction, 0),
                   stored_bytes(solver->module, LLVMTypeOf(operand(instruction, 1))));
    for (unsigned i = is_atomic; i < operand_count(instruction); i++)
        expose(solver, &value_content(solver, operand(instruction, i))->targets, WORLD_CONSTANT);
    /* An integer that it returns may be the bits of a float. */
    add_to_value(solver, instruction,
                 value_content(solver, instruction)->expected & KINDS_WHOLE_FLOATS, NULL);
    if (may_return_fragments(solver, instruction))
        add_to_value(solver, instruction, KIND_FRAGMENT, NULL);
    add_foreign_result(solver, instruction);
}
