/* Computes a value earlier than the program does, by repeating its operations on what is at hand. */
#include "plugin/generate/derivation.h"

/* Computed twice, a float may differ in its last bit, as one of the two is fused or vectorised. A
 * branch or an index that depends on it must not. */
bool hangs_on_rounding(Value instruction) {
    const ScalarRule *rule = scalar_rule_for(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        Value input = operand(instruction, i);
        bool is_computed =
            LLVMIsAInstruction(input) && is_float(LLVMTypeOf(input)) && scalar_rule_for(input);
        if (is_computed &&
            (!is_float(LLVMTypeOf(instruction)) || !rule || !scalar_rule_depends_on(rule, i)))
            return true;
    }
    return false;
}

static bool is_at_hand(Forecast own, Value value) {
    const Program *program = own.program;
    if (!LLVMIsAInstruction(value))
        return true;
    const BlockInfo *first = info_of(program, block_of(value));
    const BlockInfo *second = info_of(program, block_of(own.place));
    if (!first || !second || (own.is_for_all_iterations && first->loop))
        return false;
    return first != second ? dominates(first, second)
                           : LLVMIsATerminatorInst(own.place) ||
                                 (is_in_program(program, value) &&
                                  step_of(program, value) < step_of(program, own.place));
}

static bool can_forecast_within(Forecast own, Value value, unsigned depth) {
    if (is_at_hand(own, value))
        return true;
    LLVMOpcode opcode = opcode_of(value);
    bool is_pure = LLVMIsACastInst(value) || opcode == LLVMAdd || opcode == LLVMSub ||
                   opcode == LLVMMul || opcode == LLVMShl || opcode == LLVMGetElementPtr ||
                   opcode == LLVMICmp || opcode == LLVMSelect || scalar_rule_for(value);
    if (!depth || !is_pure || !is_in_program(own.program, value) || hangs_on_rounding(value))
        return false;
    for (unsigned i = 0; i < operand_count(value); i++)
        if (!can_forecast_within(own, operand(value, i), depth - 1))
            return false;
    return true;
}

bool can_forecast(Forecast own, Value value) {
    enum { DEEPEST_FORECAST = 12 };
    return can_forecast_within(own, value, DEEPEST_FORECAST);
}

Value forecast(Forecast own, Builder builder, Value value) {
    if (is_at_hand(own, value))
        return value;
    Value copy = LLVMInstructionClone(value);
    for (unsigned i = 0; i < operand_count(value); i++)
        LLVMSetOperand(copy, i, forecast(own, builder, operand(value, i)));
    LLVMInsertIntoBuilder(builder, copy);
    return copy;
}
