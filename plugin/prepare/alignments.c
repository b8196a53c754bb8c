/* `(a / n + k) * n` aligns an address, but the analyses lose it in the quotient. They follow it through
 * `a - a % n + k * n`. */
#include "plugin/prepare/copy.h"

static bool is_quotient_by(Value value, Value divisor) {
    return (opcode_of(value) == LLVMUDiv || opcode_of(value) == LLVMSDiv) &&
           operand(value, 1) == divisor;
}

static Value build_rounded(Builder builder, Value quotient) {
    Value dividend = operand(quotient, 0);
    Value rest = LLVMBuildBinOp(builder, opcode_of(quotient) == LLVMUDiv ? LLVMURem : LLVMSRem,
                                dividend, operand(quotient, 1), "");
    return LLVMBuildSub(builder, dividend, rest, "");
}

/* `steps * step` without its quotient, or null if it has none. */
static Value build_without_quotient(Builder builder, Value steps, Value step) {
    if (is_quotient_by(steps, step))
        return build_rounded(builder, steps);
    for (unsigned i = 0; opcode_of(steps) == LLVMAdd && i < 2; i++)
        if (is_quotient_by(operand(steps, i), step)) {
            Value rounded = build_rounded(builder, operand(steps, i));
            return LLVMBuildAdd(builder, rounded,
                                LLVMBuildMul(builder, operand(steps, 1 - i), step, ""), "");
        }
    return NULL;
}

static bool rewrite_product(Builder builder, Value product) {
    position_before(builder, product);
    for (unsigned i = 0; i < 2; i++) {
        Value same = build_without_quotient(builder, operand(product, i), operand(product, 1 - i));
        if (same) {
            replace_instruction(product, same);
            return true;
        }
    }
    return false;
}

bool round_by_remainders(Copy *copy) {
    bool changed = false;
    vec_each (function, &copy->functions)
        each_instruction (product, *function)
            if (opcode_of(product) == LLVMMul &&
                LLVMTypeOf(product) == LLVMInt64TypeInContext(copy->unit->context))
                changed |= rewrite_product(copy->unit->builder, product);
    return changed;
}
