/* Signed arithmetic may not overflow, so the extension of a sum or a product is that of its operands. Scalar
 * evolution forgets that promise, and then takes `(i * n + j) * m + k` for no function of `i` or `j`. */
#include "ir/indices.h"

enum { DEEPEST_INDEX = 16 };

static bool never_overflows(Value value) {
    LLVMOpcode opcode = opcode_of(value);
    return LLVMIsAInstruction(value) &&
           (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMTrunc) &&
           LLVMGetNSW(value);
}

static bool commutes_with_extension(Value value) {
    if (!LLVMIsAInstruction(value))
        return false;
    for (unsigned i = 0; i < operand_count(value); i++)
        if (LLVMIsAConstantExpr(operand(value, i)))
            return false;
    return opcode_of(value) == LLVMSelect || opcode_of(value) == LLVMSRem || never_overflows(value);
}

static Scev scev_within(FunctionAnalyses *flow, Value value, unsigned depth) {
    if (!depth || (!never_overflows(value) && opcode_of(value) != LLVMSExt))
        return scev_of(flow, value);
    Scev first = scev_within(flow, operand(value, 0), depth / 2);
    if (LLVMIsACastInst(value))
        return first;
    LLVMOpcode opcode = opcode_of(value);
    return (opcode == LLVMAdd ? scev_plus
            : opcode == LLVMSub
                ? scev_minus
                : scev_times)(flow, first, scev_within(flow, operand(value, 1), depth / 2));
}

Scev widened_scev(FunctionAnalyses *flow, Value value) {
    return scev_within(flow, value, 2 * DEEPEST_INDEX);
}

typedef struct {
    Unit *unit;
    Map wide_of;
    Set seen;
    bool has_changed;
} Widening;

/* Each new instruction follows its old one, and so lies in the same loop. */
static Value widened(Widening *w, Value value, Type type, unsigned depth) {
    Builder builder = w->unit->builder;
    Value wide = LLVMTypeOf(value) == type ? value : map_get(&w->wide_of, value);
    if (wide)
        return wide;
    bool commutes = depth && commutes_with_extension(value) &&
                    LLVMGetIntTypeWidth(LLVMTypeOf(operand(value, 0))) <= 64;
    Value parts[3] = {0};
    for (unsigned i = 0; commutes && i < operand_count(value); i++)
        parts[i] = !i && LLVMIsASelectInst(value) ? operand(value, 0)
                                                  : widened(w, operand(value, i), type, depth - 1);
    if (!LLVMIsAConstant(value))
        position_after(builder, value);
    wide = !commutes  ? LLVMBuildSExt(builder, value, type, "")
           : parts[2] ? LLVMBuildSelect(builder, parts[0], parts[1], parts[2], "")
           : parts[1] ? LLVMBuildBinOp(builder, opcode_of(value), parts[0], parts[1], "")
                      : parts[0];
    if (parts[1] && never_overflows(value) && LLVMIsAInstruction(wide))
        LLVMSetNSW(wide, true);
    map_set(w->unit->arena, &w->wide_of, value, wide);
    return wide;
}

static void widen_index(Widening *w, Value index, unsigned depth) {
    LLVMOpcode opcode = opcode_of(index);
    if (!LLVMIsAInstruction(index) || !depth || !is_integer(LLVMTypeOf(index)) ||
        LLVMGetIntTypeWidth(LLVMTypeOf(index)) != 64 || !set_add(w->unit->arena, &w->seen, index))
        return;
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) {
        widen_index(w, operand(index, 0), depth - 1);
        widen_index(w, operand(index, 1), depth - 1);
    } else if ((opcode == LLVMSExt || (opcode == LLVMZExt && LLVMGetNNeg(index))) &&
               commutes_with_extension(operand(index, 0))) {
        LLVMReplaceAllUsesWith(index,
                               widened(w, operand(index, 0), LLVMTypeOf(index), DEEPEST_INDEX));
        w->has_changed = true;
    }
}

bool widen_indices(Unit *unit, Value function) {
    Widening w = {.unit = unit};
    each_instruction (address, function)
        for (unsigned i = 1; LLVMIsAGetElementPtrInst(address) && i < operand_count(address); i++)
            widen_index(&w, operand(address, i), DEEPEST_INDEX);
    return w.has_changed;
}
