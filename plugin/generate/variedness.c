/* Whether a value depends on an active input in this very run. What was computed from pointers that
 * turned out constant may go to constant memory. */
#include "plugin/generate/shadows.h"

#include "activity/ruled.h"

static Value build_not_constant(Derivation *derivation, Value instruction, Value pointer) {
    if (!needs_shadow(derivation->activity, pointer))
        return constant_true(derivation->unit->context);
    Value is_constant = place_of(derivation, instruction, pointer).is_constant;
    position_before(derivation->builder, instruction);
    return is_constant ? LLVMBuildNot(derivation->builder, is_constant, "")
                       : constant_true(derivation->unit->context);
}

static Value build_variedness(Derivation *derivation, Map *known, Value value);

static Value build_phi_variedness(Derivation *derivation, Map *known, Value phi) {
    position_before(derivation->builder, phi);
    Value varied =
        LLVMBuildPhi(derivation->builder, LLVMInt1TypeInContext(derivation->unit->context), "");
    map_set(derivation->arena, known, phi, varied);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        Value incoming = build_variedness(derivation, known, LLVMGetIncomingValue(phi, i));
        LLVMAddIncoming(varied, &incoming, (Block[]){LLVMGetIncomingBlock(phi, i)}, 1);
    }
    return varied;
}

static Value build_operand_variedness(Derivation *derivation, Map *known, Value instruction) {
    Builder builder = derivation->builder;
    Value operands[3] = {0}, any = LLVMConstNull(LLVMInt1TypeInContext(derivation->unit->context));
    for (unsigned i = 0; i < operand_count(instruction); i++)
        operands[i] = build_variedness(derivation, known, operand(instruction, i));
    position_before(builder, instruction);
    if (LLVMIsASelectInst(instruction))
        return LLVMBuildSelect(builder, operand(instruction, 0), operands[1], operands[2], "");
    for (unsigned i = 0; i < operand_count(instruction); i++)
        any = LLVMBuildOr(builder, any, operands[i], "");
    return any;
}

static Value build_variedness(Derivation *derivation, Map *known, Value value) {
    Value varied = map_get(known, value);
    if (varied)
        return varied;
    varied = constant_true(derivation->unit->context);
    if (!is_varied(derivation->activity, value))
        return LLVMConstNull(LLVMTypeOf(varied));
    if (LLVMIsAPHINode(value))
        return build_phi_variedness(derivation, known, value);
    if (LLVMIsALoadInst(value))
        varied = build_not_constant(derivation, value, operand(value, 0));
    else if (LLVMIsAInstruction(value) && !called_routine(derivation->program, value) &&
             !uses_rule(derivation->activity, value) && operand_count(value) <= 3)
        varied = build_operand_variedness(derivation, known, value);
    map_set(derivation->arena, known, value, varied);
    return varied;
}

Value build_write_is_varied(Derivation *derivation, Map *known, Value write) {
    if (LLVMIsAStoreInst(write) && writes_varied(derivation->activity, write))
        return build_variedness(derivation, known, operand(write, 0));
    Value source = operand(write, !LLVMIsAStoreInst(write));
    Value varied = build_not_constant(derivation, write, source);
    position_before(derivation->builder, write);
    Value moved = LLVMIsAStoreInst(write) ? source : operand(write, 2);
    return LLVMBuildAnd(derivation->builder, varied,
                        LLVMBuildIsNotNull(derivation->builder, moved, ""), "");
}
