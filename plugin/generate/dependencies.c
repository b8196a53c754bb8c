/* Two domains that tell *what* a number depends on. An operation joins the derivatives of its operands, whatever
 * its partials are. A *fingerprint* is a sum modulo a prime, and a *handle* names a node of a graph that the sweep
 * records: see runtime/sparse/. Either is an integer in the bits of the derivative, and 0 for a constant. So all
 * that only moves tangents moves these too.
 *
 * All that a call with a rule writes is joined with all that it reads. A family can say more: behind `__ad_is_tracing`,
 * it sets the dependencies in plain C, and leaves the values to a function without a derivative. */
#include "plugin/generate/keep.h"
#include "plugin/generate/rule_calls.h"
#include "rules/described.h"

static Value call_join(const Derivation *derivation, Builder builder, const char *format,
                       Value *arguments) {
    const char *domain = derivation->request->graph ? "handles" : "fingerprints";
    return call_runtime(derivation, builder, arena_format(derivation->arena, format, domain),
                        arguments);
}

static Type integer_like(const Derivation *derivation, Type type) {
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(derivation->unit->module);
    return LLVMIntTypeInContext(derivation->unit->context,
                                (unsigned)LLVMSizeOfTypeInBits(layout, type));
}

static Value to_bits(const Derivation *derivation, Builder builder, Value derivative) {
    Value bits =
        LLVMBuildBitCast(builder, derivative, integer_like(derivation, LLVMTypeOf(derivative)), "");
    return LLVMBuildIntCast2(builder, bits, LLVMInt64TypeInContext(derivation->unit->context),
                             false, "");
}

static Value from_bits(const Derivation *derivation, Builder builder, Value bits, Type type) {
    return LLVMBuildBitCast(
        builder, LLVMBuildIntCast2(builder, bits, integer_like(derivation, type), false, ""), type,
        "");
}

static Value bytes_of(const Derivation *derivation, Type type) {
    return build_i64(derivation, allocated_bytes(derivation->unit->module, type));
}

static Value from_long_bits(const Derivation *derivation, Builder builder, Value bits, Type type) {
    if (LLVMGetTypeKind(type) == LLVMFloatTypeKind)
        bits = call_join(derivation, builder, "__ad_join_shorten_%s", &bits);
    return from_bits(derivation, builder, bits, type);
}

Value convert_dependencies(const Derivation *derivation, Builder builder, Value derivative,
                           Type type) {
    return LLVMTypeOf(derivative) == type
               ? derivative
               : from_long_bits(derivation, builder, to_bits(derivation, builder, derivative),
                                type);
}

/* Integers meet only where pieces of floats are put together. */
Value build_join(const Derivation *derivation, Builder builder, Value a, Value b, Value primal) {
    Type type = LLVMTypeOf(a);
    if (!is_float(type))
        return LLVMBuildOr(builder, a, b, "");
    Value arguments[] = {tape_at(derivation, primal), to_bits(derivation, builder, a),
                         to_bits(derivation, builder, b), bytes_of(derivation, type),
                         build_i64(derivation, derivation->types->concurrent.count > 0)};
    return from_bits(derivation, builder, call_join(derivation, builder, "__ad_join_%s", arguments),
                     type);
}

void join_atomically(const Derivation *derivation, Builder builder, Value access, Value address,
                     Value derivative) {
    call_join(derivation, builder, "__ad_join_%s_atomically",
              (Value[]){tape_at(derivation, access), address,
                        to_bits(derivation, builder, derivative),
                        bytes_of(derivation, LLVMTypeOf(derivative))});
}

static Value join_array(Derivation *derivation, const RuledCall *ruled, unsigned index,
                        const char *format, Value bits) {
    Value call = ruled->call, extent = build_operand_bytes(derivation, call, index);
    return call_join(derivation, derivation->builder, format,
                     (Value[]){tape_at(derivation, call), bits, ruled->shadows[index], extent,
                               bytes_of(derivation, described_argument(call, index).element)});
}

static bool is_active_array(const RuledCall *ruled, unsigned index) {
    return ruled->shadows[index] && !LLVMIsNull(ruled->shadows[index]) &&
           may_reach_floats(described_argument(ruled->call, index));
}

Value join_ruled_call(Derivation *derivation, const RuledCall *ruled) {
    Builder builder = derivation->builder;
    Value call = ruled->call, all = build_i64(derivation, 0);
    const UserRules *rules = rules_of(derivation, call);
    if (rules->is_library && !rules->before && !rules->after && !rules->reverse)
        return NULL;
    for (unsigned i = 0; i < operand_count(call); i++) {
        Value number = is_float(LLVMTypeOf(operand(call, i)))
                           ? tangent_of(derivation, operand(call, i))
                           : NULL;
        if (number)
            all = call_join(
                derivation, builder, "__ad_join_%s",
                (Value[]){tape_at(derivation, call), all, to_bits(derivation, builder, number),
                          build_i64(derivation, sizeof(int64_t)), build_i64(derivation, true)});
        else if (is_active_array(ruled, i) && described_argument(call, i).use != USE_FILLS)
            all = join_array(derivation, ruled, i, "__ad_join_%s_read", all);
    }
    for (unsigned i = 0; i < operand_count(call); i++)
        if (is_active_array(ruled, i) && is_written(described_argument(call, i)))
            join_array(derivation, ruled, i, "__ad_join_%s_written", all);
    return is_float(LLVMTypeOf(call)) && is_active(derivation->activity, call)
               ? from_long_bits(derivation, builder, all, LLVMTypeOf(call))
               : NULL;
}
