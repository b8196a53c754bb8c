#include "access/hull.h"

static Value extreme(Builder builder, LLVMIntPredicate beyond, Value a, Value b) {
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, beyond, a, b, ""), a, b, "");
}

Value build_all_hold(Builder builder, const Conditions *conditions) {
    Value all = constant_true(builder_context(builder));
    vec_each (condition, conditions) {
        Value holds =
            condition->holds ? condition->test : LLVMBuildNot(builder, condition->test, "");
        all = LLVMBuildSelect(builder, all, holds, LLVMConstNull(LLVMTypeOf(all)), "");
    }
    return all;
}

Hull build_hull(Builder builder, FunctionAnalyses *flow, const Loop *nest, const Visit *visits,
                unsigned count) {
    Block header = nest->header->block;
    const Footprint *first = &visits[0].footprint;
    position_before(builder, LLVMGetBasicBlockTerminator(nest->preheader->block));
    Value zero = constant_i64(builder_context(builder), 0), low = zero, high = zero;
    for (unsigned i = 1; i < count; i++) {
        Value offset =
            scev_build(flow, scev_minus(flow, visits[i].footprint.start, first->start), header);
        low = extreme(builder, LLVMIntSLT, low, offset);
        high = extreme(builder, LLVMIntSGT, high, offset);
    }
    vec_each (repetition, &first->repetitions) {
        Scev last = scev_minus(flow, repetition->count, scev_of_number(flow, 1));
        Value way = scev_build(flow, scev_times(flow, repetition->stride, last), header);
        low = LLVMBuildAdd(builder, low, extreme(builder, LLVMIntSLT, way, zero), "");
        high = LLVMBuildAdd(builder, high, extreme(builder, LLVMIntSGT, way, zero), "");
    }
    high = LLVMBuildAdd(builder, high, scev_build(flow, first->bytes, header), "");
    return (Hull){scev_build(flow, first->start, header), low, high,
                  build_all_hold(builder, &first->conditions)};
}
