/* The normal form, on which the analyses and all later stages count:
 *
 *   - a function has at most one return, and no irreducible loop;
 *   - a loop has a preheader and one latch, and only it leads to the blocks that it is left for;
 *   - a value of a loop is used outside only by a phi in such a block;
 *   - vectors and structs are left only around calls, and as the directions of an inner derivative;
 *   - no operand is a constant expression.
 *
 * Generated instructions stand beside the original ones and need not obey. The originals must still
 * be in their blocks, in their order. */
#include "plugin/prepare/verify.h"

#include "ir/bridge.h"

#include <llvm-c/Analysis.h>

static const char *fault_of_use(const Program *program, Value user, unsigned index) {
    Value value = operand(user, index);
    const Loop *own = is_in_program(program, value) ? loop_of(program, value) : NULL;
    Block place = LLVMIsAPHINode(user) ? LLVMGetIncomingBlock(user, index) : block_of(user);
    const BlockInfo *info = info_of(program, place);
    if (own && info && info->returns && !loop_contains(own, info->loop))
        return "a value leaves its loop without a phi";
    return LLVMIsAConstantExpr(value) ? "an operand is a constant expression" : NULL;
}

static const char *fault_of_instruction(const Program *program, Value instruction, Value previous) {
    if (previous && !LLVMIsATerminatorInst(previous) && !bridge_comes_before(previous, instruction))
        return "an instruction has moved";
    Operation operation = operation_of(program, instruction);
    if (operation == OPERATION_ARITHMETIC && is_compound(LLVMTypeOf(instruction)) &&
        !may_stay_vector(instruction))
        return "arithmetic is on a vector";
    if (LLVMIsAReturnInst(instruction) &&
        routine_of(program, function_of(instruction))->exit->block != block_of(instruction))
        return "a function has two returns";
    const char *fault = NULL;
    for (unsigned i = 0; !fault && i < operand_count(instruction); i++)
        fault = fault_of_use(program, instruction, i);
    return fault;
}

static const char *fault_of_loop(const Loop *loop) {
    if (!loop->preheader || !loop->latch || loop->header->predecessors.count != 2)
        return "a loop lacks its preheader or its one latch";
    vec_each (exit, &loop->exits)
        vec_each (before, &exit->to->predecessors)
            if (!loop_contains(loop, (*before)->loop))
                return "a loop shares the block that it is left for";
    return NULL;
}

static const char *fault_of(const Program *program, const Routine *routine, bool is_valid_ir) {
    if (is_valid_ir && LLVMVerifyFunction(routine->function, LLVMPrintMessageAction))
        return "a function is invalid";
    if (is_valid_ir && bridge_has_irreducible_loop(routine->function))
        return "a loop is irreducible";
    const char *fault = NULL;
    for (unsigned i = 0; !fault && i < routine->loops.count; i++)
        fault = fault_of_loop(routine->loops.at[i]);
    const Value *all = routine->instructions.at;
    for (unsigned i = 0; !fault && i < routine->instructions.count; i++)
        fault = fault_of_instruction(program, all[i], i ? all[i - 1] : NULL);
    return fault;
}

void verify_copy(Copy *copy, const char *stage, bool is_valid_ir) {
    const Program *program = copy->activity->program;
    vec_each (routine, &program->routines) {
        const char *fault = fault_of(program, *routine, is_valid_ir);
        if (fault && !copy->has_failed)
            report_internal_error(copy->unit, copy->request->call,
                                  arena_format(copy->unit->arena, "after '%s', %s in '%s'", stage,
                                               fault, name_of((*routine)->function)));
        copy->has_failed |= fault != NULL;
    }
}
