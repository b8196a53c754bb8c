/* Under `-frounding-math` and `#pragma STDC FENV_ACCESS`, arithmetic is calls of constrained
 * intrinsics. Each stays for its value and its exceptions, and the plain operation gives it a
 * derivative. */
#include "plugin/prepare/copy.h"

#include "ir/build.h"
#include "rules/operators.h"
#include "rules/symbol.h"

#define PREFIX "llvm.experimental.constrained."

static const struct {
    const char *name;
    LLVMOpcode opcode;
} instructions[] = {
    {"fadd", LLVMFAdd}, {"fsub", LLVMFSub}, {"fmul", LLVMFMul},
    {"fdiv", LLVMFDiv}, {"frem", LLVMFRem},
};

/* The rounding mode and the treatment of exceptions follow as metadata. */
static Values plain_operands(Arena *arena, Value call) {
    Values operands = {0};
    for (unsigned i = 0; i < operand_count(call); i++)
        if (LLVMGetTypeKind(LLVMTypeOf(operand(call, i))) != LLVMMetadataTypeKind)
            vec_push(arena, &operands, operand(call, i));
    return operands;
}

static Value build_plain_operation(Unit *unit, Value call) {
    Name name = without_type_suffixes(name_from(name_of(callee_of(call)) + strlen(PREFIX)));
    for (unsigned i = 0; i < COUNT_OF(instructions); i++)
        if (name_is(name, instructions[i].name))
            return LLVMBuildBinOp(unit->builder, instructions[i].opcode, operand(call, 0),
                                  operand(call, 1), "");
    if (name_is(name, "fpext") || name_is(name, "fptrunc"))
        return LLVMBuildFPCast(unit->builder, operand(call, 0), LLVMTypeOf(call), "");
    Values operands = plain_operands(unit->arena, call);
    const char *plain = arena_format(unit->arena, "llvm.%.*s", (int)name.length, name.text);
    return build_intrinsic(unit->builder, plain, LLVMTypeOf(call), operands.at, operands.count);
}

void expand_constrained_operations(Unit *unit, Value function) {
    each_instruction (call, function) {
        if (!calls_function(call, PREFIX "*") || is_stopped_copy(call) ||
            !is_floating(LLVMTypeOf(operand(call, 0))))
            continue;
        position_before(unit->builder, call);
        Value result = build_stopped_copy(unit->builder, call);
        if (is_floating(LLVMTypeOf(call)))
            result = build_with_value(unit->builder, result, build_plain_operation(unit, call));
        replace_instruction(call, result);
    }
}
