/* The *domain* of derivatives: their type, their zero, their sum, and their product with a partial. One
 * is a number at width 1, and above that a vector with an element for each direction. Tangents and
 * adjoints are made of these operations, of selects and of casts. dependencies.c has two other domains. */
#include "plugin/generate/linear.h"

#include "plugin/generate/char_arrays.h"
#include "plugin/generate/untyped.h"
#include "rules/operators.h"

Type derivative_type(const Derivation *derivation, Type primal) {
    return derivation->width == 1 ? primal : LLVMVectorType(primal, derivation->width);
}

Value build_splat(const Derivation *derivation, Builder builder, Value scalar) {
    Type type = derivative_type(derivation, LLVMTypeOf(scalar));
    return derivation->width == 1 ? scalar : build_broadcast(builder, type, scalar);
}

Value build_times(const Derivation *derivation, Builder builder, Value derivative, Value factor) {
    return (derivation->has_infinities ? build_absorbing_scale : build_scale)(
        builder, derivative, build_splat(derivation, builder, factor));
}

Value or_zero(const Derivation *derivation, Value derivative, Type primal) {
    return derivative ? derivative : LLVMConstNull(derivative_type(derivation, primal));
}

Type recut(Module module, Type type, Type element) {
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    unsigned count =
        (unsigned)(LLVMSizeOfTypeInBits(layout, type) / LLVMSizeOfTypeInBits(layout, element));
    return count == 1 ? element : LLVMVectorType(element, count);
}

Type carried_float(const Derivation *derivation, Value carrier) {
    if (is_floating(LLVMTypeOf(carrier)))
        return scalar_type(LLVMTypeOf(carrier));
    Kinds kinds = kinds_of(derivation->types, carrier);
    Type type = sole_float_type(derivation->unit->context, kinds);
    return type && LLVMGetIntTypeWidth(LLVMTypeOf(carrier)) % (8 * sole_float_bytes(kinds)) == 0
               ? type
               : NULL;
}

static Value place_of_sum(const Derivation *derivation, Value primal) {
    return LLVMIsAInstruction(primal)
               ? primal
               : routine_of(derivation->program, function_of(primal))->instructions.at[0];
}

Problem pieces_problem(const Derivation *derivation, Value primal) {
    return (Problem){place_of_sum(derivation, primal),
                     "a floating number is moved in pieces, whose adjoints cannot be added",
                     "move it whole: by assignment, or with memcpy; or cut all its pieces in one "
                     "function"};
}

/* Pieces of floats cannot be added, but they can be moved to where there is nothing yet. Tangents meet
 * only where the primal's pieces are joined, and so lie apart as those do. */
static Value build_union(Derivation *derivation, Builder builder, Value a, Value b, Value primal) {
    if (!is_reverse(derivation))
        return LLVMBuildOr(builder, a, b, "");
    Value collides = LLVMBuildAnd(builder, LLVMBuildIsNotNull(builder, a, ""),
                                  LLVMBuildIsNotNull(builder, b, ""), "");
    fail_if(derivation, builder, build_any(builder, collides), pieces_problem(derivation, primal));
    return LLVMBuildOr(builder, a, b, "");
}

/* The adjoints of the two words that a float was cut into are words of one number too. */
static bool are_words(Value low, Value high) {
    if (opcode_of(low) != LLVMZExt || opcode_of(high) != LLVMShl)
        return false;
    Type word = scalar_type(LLVMTypeOf(operand(low, 0))), whole = LLVMTypeOf(high);
    Value shift = LLVMConstInt(scalar_type(whole), LLVMGetIntTypeWidth(word), false);
    return operand(high, 1) == constant_splat(whole, shift);
}

static bool has_one_lane(Value vector) {
    return LLVMIsAInsertElementInst(vector) && LLVMIsNull(operand(vector, 0));
}

/* The order of a derivative's sums is ours. */
Value build_sum(Derivation *derivation, Builder builder, Value a, Value b, Value primal) {
    if (!a || !b)
        return a ? a : b;
    if (derivation->request->traces)
        return build_join(derivation, builder, a, b, primal);
    /* A vector that is taken apart would cost a sum of vectors for each lane. */
    if (is_floating(LLVMTypeOf(primal)) && has_one_lane(b)) {
        Value lane = operand(b, 2), old = LLVMBuildExtractElement(builder, a, lane, "");
        return LLVMBuildInsertElement(builder, a, build_free_sum(builder, old, operand(b, 1)), lane,
                                      "");
    }
    if (is_floating(LLVMTypeOf(primal)))
        return build_free_sum(builder, a, b);
    if (is_reverse(derivation) && LLVMIsALoadInst(primal) &&
        carries_only_chars(derivation->types, primal))
        return build_chars_sum(derivation, builder, a, b, primal);
    if (is_struct(LLVMTypeOf(a)))
        return build_marked_sum(derivation, builder, a, b, place_of_sum(derivation, primal));
    Type element = carried_float(derivation, primal);
    if (!element)
        return build_union(derivation, builder, a, b, primal);
    if (are_words(a, b) || are_words(b, a))
        return LLVMBuildOr(builder, a, b, "");
    Type floats = recut(derivation->unit->module, LLVMTypeOf(a), element);
    Value sum = build_free_sum(builder, LLVMBuildBitCast(builder, a, floats, ""),
                               LLVMBuildBitCast(builder, b, floats, ""));
    /* `a` may be a shadow pointer, which even adding zero could flush. */
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, b, ""), a,
                           LLVMBuildBitCast(builder, sum, LLVMTypeOf(a), ""), "");
}
