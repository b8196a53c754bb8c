/* An address that moves in even steps has its extremes in the first and the last iteration of each
 * loop. So the hull of a footprint is its first run of bytes, swept by `stride * (count - 1)` for each
 * repetition. Of any other address, the loop itself keeps the extremes. Two intervals lie apart if one
 * ends before the other starts. */
#include "access/hull.h"

static const int64_t beyond_memory = (int64_t)1 << 58;

static Value number(Builder builder, int64_t value) {
    return constant_i64(builder_context(builder), value);
}

static Value extreme(Builder builder, LLVMIntPredicate beyond, Value a, Value b) {
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, beyond, a, b, ""), a, b, "");
}

Value address_as_integer(Builder builder, Value pointer) {
    return LLVMBuildPtrToInt(builder, pointer, LLVMTypeOf(number(builder, 0)), "");
}

Value bytes_between(Builder builder, Value from, Value to) {
    Value end = address_as_integer(builder, to);
    return LLVMBuildSub(builder, end, address_as_integer(builder, from), "");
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

Interval join_intervals(Builder builder, Interval a, Interval b) {
    return a.low ? (Interval){extreme(builder, LLVMIntSLT, a.low, b.low),
                              extreme(builder, LLVMIntSGT, a.high, b.high)}
                 : b;
}

Interval shift_interval(Builder builder, Interval interval, Value by) {
    return (Interval){LLVMBuildAdd(builder, interval.low, by, ""),
                      LLVMBuildAdd(builder, interval.high, by, "")};
}

Interval sweep_interval(Builder builder, Interval interval, Value way) {
    Value zero = number(builder, 0);
    return (Interval){
        LLVMBuildAdd(builder, interval.low, extreme(builder, LLVMIntSLT, way, zero), ""),
        LLVMBuildAdd(builder, interval.high, extreme(builder, LLVMIntSGT, way, zero), "")};
}

Value build_are_apart(Builder builder, Interval a, Interval b) {
    LLVMIntPredicate before = is_pointer(LLVMTypeOf(a.low)) ? LLVMIntULE : LLVMIntSLE;
    Value is_below = LLVMBuildICmp(builder, before, a.high, b.low, "");
    return LLVMBuildOr(builder, is_below, LLVMBuildICmp(builder, before, b.high, a.low, ""), "");
}

Gaps gaps_between(FunctionAnalyses *flow, ScevInterval a, ScevInterval b) {
    return (Gaps){scev_minus(flow, b.low, a.high), scev_minus(flow, a.low, b.high)};
}

Value build_gap_exists(Builder builder, FunctionAnalyses *flow, Block header, Gaps between) {
    Value gaps[] = {scev_build(flow, between.below, header),
                    scev_build(flow, between.above, header)};
    if (!gaps[0] || !gaps[1])
        return NULL;
    position_before(builder, LLVMGetBasicBlockTerminator(bridge_preheader(flow, header)));
    Value both_negative = LLVMBuildAnd(builder, gaps[0], gaps[1], "");
    return LLVMBuildICmp(builder, LLVMIntSGE, both_negative, number(builder, 0), "");
}

Hull build_hull(Builder builder, FunctionAnalyses *flow, const Loop *nest, const Visit *visits,
                unsigned count) {
    Block header = nest->header->block;
    const Footprint *first = &visits[0].footprint;
    position_before(builder, LLVMGetBasicBlockTerminator(nest->preheader->block));
    Interval starts = {number(builder, 0), number(builder, 0)};
    for (unsigned i = 1; i < count; i++) {
        Value offset =
            scev_build(flow, scev_minus(flow, visits[i].footprint.start, first->start), header);
        starts = join_intervals(builder, starts, (Interval){offset, offset});
    }
    vec_each (repetition, &first->repetitions) {
        Scev last = scev_minus(flow, repetition->count, scev_of_number(flow, 1));
        starts = sweep_interval(
            builder, starts, scev_build(flow, scev_times(flow, repetition->stride, last), header));
    }
    Value high = LLVMBuildAdd(builder, starts.high, scev_build(flow, first->bytes, header), "");
    return (Hull){scev_build(flow, first->start, header), starts.low, high,
                  build_all_hold(builder, &first->conditions)};
}

bool build_repetitions(FunctionAnalyses *flow, const Loop *nest, const Footprint *footprint,
                       Value *pairs, unsigned loops) {
    unsigned count = 0;
    vec_each (repetition, &footprint->repetitions) {
        if (stands_still(*repetition))
            continue;
        if (count == 2 * loops)
            return false;
        pairs[count++] = scev_build(flow, repetition->stride, nest->header->block);
        pairs[count++] = scev_build(flow, repetition->count, nest->header->block);
    }
    for (; count < 2 * loops; count++)
        pairs[count] = constant_i64(context_of(nest->header->routine->function), count % 2);
    return true;
}

/* An access that moves in even steps is measured before the outermost nest in which it does, which
 * then still vectorises. */
Watermarks track_offsets(Builder builder, const Survey *survey, Value access, Value pointer,
                         Value base) {
    FunctionAnalyses *flow = survey->flow;
    position_before(builder, LLVMGetBasicBlockTerminator(survey->steady->preheader->block));
    Watermarks marks = {in_new_slot(builder, number(builder, beyond_memory)),
                        in_new_slot(builder, number(builder, -beyond_memory)),
                        in_new_slot(builder, number(builder, 0))};
    const Loop *nest = NULL;
    Visit visit = {.access = access};
    for (const Loop *loop = loop_of(survey->program, access);
         pointer == accessed_pointer(access) && loop != survey->scope; loop = loop->parent) {
        Footprint footprint;
        if (find_footprint_unless_aborted(&(Survey){survey->program, flow, loop->parent, loop},
                                          access, &footprint)) {
            nest = loop;
            visit.footprint = footprint;
        }
    }
    position_before(builder, access);
    Hull hull = {pointer, number(builder, 0), number(builder, 0),
                 constant_true(context_of(access))};
    Value count = number(builder, 1);
    if (nest) {
        visit.footprint.bytes = scev_of_number(flow, 0);
        hull = build_hull(builder, flow, nest, &visit, 1);
        Scev runs = scev_of_number(flow, 1);
        vec_each (repetition, &visit.footprint.repetitions)
            runs = scev_times(flow, runs, repetition->count);
        count = scev_build(flow, runs, nest->header->block);
    }
    Value first = bytes_between(builder, base, hull.first);
    Value slots[] = {marks.low, marks.high, marks.count};
    Value old[] = {load_slot(builder, slots[0]), load_slot(builder, slots[1]),
                   load_slot(builder, slots[2])};
    Interval reached =
        join_intervals(builder, (Interval){old[0], old[1]},
                       shift_interval(builder, (Interval){hull.low, hull.high}, first));
    Value noted[] = {reached.low, reached.high, LLVMBuildAdd(builder, old[2], count, "")};
    for (unsigned i = 0; i < COUNT_OF(slots); i++)
        LLVMBuildStore(builder, LLVMBuildSelect(builder, hull.is_touched, noted[i], old[i], ""),
                       slots[i]);
    return marks;
}
