/* Derivatives of floats that travel as integers. They travel the same way: as the bits of the
 * derivative. Shifts move them. A mask keeps a float, flips its sign or clears it; what else it may
 * do to one, like any other integer arithmetic, is an error if a derivative is there. */
#include "plugin/generate/untyped.h"

#include "ir/bridge.h"

static Value apply_shift(Derivation *derivation, Builder builder, Value bits, Value derivative,
                         bool transposed) {
    if (LLVMIsACastInst(bits)) {
        Type type = LLVMTypeOf(transposed ? operand(bits, 0) : bits);
        return LLVMBuildIntCast2(builder, derivative, derivative_type(derivation, type), false, "");
    }
    bool to_left = (opcode_of(bits) == LLVMShl) != transposed;
    return LLVMBuildBinOp(builder, to_left ? LLVMShl : LLVMLShr, derivative,
                          build_splat(derivation, builder, operand(bits, 1)), "");
}

static void check_nothing_in(Derivation *derivation, Builder builder, Value bits, Value lost) {
    fail_if(derivation, builder, build_any(builder, LLVMBuildIsNotNull(builder, lost, "")),
            bit_trick_problem(bits));
}

/* Masks over the carrier's bits, all ones or all zeros for each float in it. */
typedef struct {
    Value kept, unknown, sign_flips;
} Effect;

static Value sign_bits(Type lanes) {
    Type lane = scalar_type(lanes);
    uint64_t words[2] = {0, 0};
    unsigned top = LLVMGetIntTypeWidth(lane) - 1;
    words[top / 64] = (uint64_t)1 << top % 64;
    return constant_splat(lanes, LLVMConstIntOfArbitraryPrecision(lane, top / 64 + 1, words));
}

static Effect effect_of_mask(Derivation *derivation, Value bits, unsigned index, Type lane) {
    Builder builder = derivation->builder;
    Type whole = LLVMTypeOf(bits), lanes = recut(derivation->unit->module, whole, lane);
    Value own = LLVMBuildBitCast(builder, operand(bits, index), lanes, "");
    Value mask = LLVMBuildBitCast(builder, operand(bits, 1 - index), lanes, "");
    Value sign = sign_bits(lanes), magnitude = LLVMConstNot(sign);
    Value mask_is_empty = LLVMBuildIsNull(builder, LLVMBuildAnd(builder, mask, magnitude, ""), "");
    Value kept = mask_is_empty, harmless = mask_is_empty;
    if (opcode_of(bits) == LLVMAnd)
        kept = LLVMBuildICmp(builder, LLVMIntEQ, LLVMBuildAnd(builder, mask, magnitude, ""),
                             magnitude, "");
    else
        harmless = LLVMBuildIsNull(builder, LLVMBuildAnd(builder, own, magnitude, ""), "");
    Value unknown = LLVMBuildNot(builder, LLVMBuildOr(builder, kept, harmless, ""), "");
    Value changed = LLVMBuildXor(builder, own, LLVMBuildBitCast(builder, bits, lanes, ""), "");
    return (Effect){
        LLVMBuildBitCast(builder, LLVMBuildSExt(builder, kept, lanes, ""), whole, ""),
        LLVMBuildBitCast(builder, LLVMBuildSExt(builder, unknown, lanes, ""), whole, ""),
        LLVMBuildBitCast(builder, LLVMBuildAnd(builder, changed, sign, ""), whole, "")};
}

static Value apply_mask(Derivation *derivation, Builder builder, Value bits, unsigned index,
                        Value derivative) {
    Module module = derivation->unit->module;
    unsigned width = 8 * (unsigned)stored_bytes(module, carried_float(derivation, bits));
    Type lane = LLVMIntTypeInContext(derivation->unit->context, width),
         type = LLVMTypeOf(derivative);
    Effect effect = effect_of_mask(derivation, bits, index, lane);
    check_nothing_in(
        derivation, builder, bits,
        LLVMBuildAnd(builder, derivative, build_splat(derivation, builder, effect.unknown), ""));
    Value kept =
        LLVMBuildAnd(builder, derivative, build_splat(derivation, builder, effect.kept), "");
    if (derivation->request->traces)
        return kept;
    /* A zero stays all zeros, since its lane may be an integer's. */
    Type lanes = recut(module, type, lane);
    Value present = LLVMBuildIsNotNull(builder, LLVMBuildBitCast(builder, kept, lanes, ""), "");
    present = LLVMBuildBitCast(builder, LLVMBuildSExt(builder, present, lanes, ""), type, "");
    Value flips =
        LLVMBuildAnd(builder, present, build_splat(derivation, builder, effect.sign_flips), "");
    return LLVMBuildXor(builder, kept, flips, "");
}

/* A mask of the bytes in which a constant has any bit. Null if it is no constant of at most a word. */
static Value bytes_touched(Value constant) {
    int64_t bits = 0;
    if (!constant_integer(constant, &bits))
        return NULL;
    uint64_t bytes = 0;
    for (unsigned shift = 0; shift < 64; shift += 8)
        bytes |= (uint8_t)((uint64_t)bits >> shift) ? (uint64_t)UINT8_MAX << shift : 0;
    unsigned width = LLVMGetIntTypeWidth(LLVMTypeOf(constant));
    return LLVMConstInt(LLVMTypeOf(constant),
                        width < 64 ? bytes << (64 - width) >> (64 - width) : bytes, width >= 64);
}

/* The bits that an operand keeps, where a mask only packs or unpacks pieces; else null. */
static Value packing_mask(Derivation *derivation, Value bits, unsigned index) {
    Module module = derivation->unit->module;
    Value other = operand(bits, 1 - index);
    if (opcode_of(bits) == LLVMAnd)
        return bytes_touched(other) == other ? other : NULL;
    Value own = bytes_touched(bridge_possible_bits(module, operand(bits, index)));
    if (!own)
        return NULL;
    Value shared = LLVMBuildAnd(derivation->builder, own, bridge_possible_bits(module, other), "");
    return LLVMIsNull(shared) ? own : NULL;
}

Value apply_bits(Derivation *derivation, Builder builder, Value bits, unsigned index,
                 Value derivative, bool transposed) {
    BitOperation operation = bit_operation_of(bits);
    if (operation == BITS_SHIFT)
        return apply_shift(derivation, builder, bits, derivative, transposed);
    if (operation == BITS_MASK && carried_float(derivation, bits))
        return apply_mask(derivation, builder, bits, index, derivative);
    Value mask = operation == BITS_MASK ? packing_mask(derivation, bits, index) : NULL;
    if (mask)
        return LLVMBuildAnd(builder, derivative, build_splat(derivation, builder, mask), "");
    check_nothing_in(derivation, builder, bits, derivative);
    return NULL;
}

static bool moves_whole_bytes(Value shift) {
    int64_t distance = 0;
    return LLVMIsACastInst(shift) ||
           (constant_integer(operand(shift, 1), &distance) && distance % 8 == 0);
}

/* Marks go where their bytes do. */
Value pull_back_bits(Derivation *derivation, Builder builder, Value bits, unsigned index,
                     Value adjoint) {
    Value moved =
        apply_bits(derivation, builder, bits, index, adjoint_bits(builder, adjoint), true);
    bool is_marked = has_marked_adjoint(derivation, operand(bits, index));
    /* A device has no marks by which to join a float's last bytes with its others. */
    if (moved && !is_marked && opcode_of(bits) == LLVMTrunc &&
        set_has(&derivation->untyped.cut_integers, operand(bits, index)))
        fail_if(derivation, builder, build_any(builder, LLVMBuildIsNotNull(builder, moved, "")),
                pieces_problem(derivation, bits));
    if (!moved || !is_marked)
        return moved;
    Type element = carried_float(derivation, bits);
    bool is_shift = bit_operation_of(bits) == BITS_SHIFT;
    if (!is_shift && element)
        return mark_as(derivation, builder, moved, element);
    if ((is_shift && !moves_whole_bytes(bits)) || LLVMGetIntTypeWidth(LLVMTypeOf(bits)) % 8)
        return mark_as(derivation, builder, moved, NULL);
    if (!is_struct(LLVMTypeOf(adjoint)))
        adjoint = mark_as(derivation, builder, adjoint, element);
    Value marks = LLVMBuildExtractValue(builder, adjoint, 1, "");
    return build_marked(builder, moved, apply_bits(derivation, builder, bits, index, marks, true));
}
