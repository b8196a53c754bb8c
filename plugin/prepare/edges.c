/* A stencil with periodic or clamped edges computes each index with a remainder or a test, which matter only in
 * its first and last iterations. So an innermost loop is split into three: one for each edge, and one for the
 * *interior*, in which the tests are constants and the remainders are differences. Its addresses then move in even
 * steps. The iterations keep their order.
 *
 * Each such simplification holds while some *margins* are not negative. A margin moves by 1 in each iteration, and
 * must change its sign within a few iterations of one end. */
#include "plugin/prepare/copy.h"

#include "access/loops.h"
#include "ir/diagnostics.h"
#include "ir/indices.h"
#include "ir/metadata.h"
#include "rules/scalar.h"

enum { WIDEST_EDGE = 8, SHORTEST_LOOP = 3 * WIDEST_EDGE, LONGEST_BODY = 250, MOST_LOOPS = 12 };

typedef struct {
    Scev first, end; /* iterations, counted from 0 */
} Iterations;

typedef struct {
    CountedLoop loop;
    FunctionAnalyses *flow;
    Iterations interior;
    Values simplified;       /* the tests and the remainders */
    VEC(int) outcomes;       /* of each: its truth, or the quotient */
    Value counts[2];         /* of the first edge, and of the interior */
    Values counters, starts; /* of each counter, in the interior and in the last edge */
} Split;

static bool is_near(FunctionAnalyses *flow, Scev a, Scev b) {
    int64_t distance = 0;
    return scev_is_number(scev_as_signed(flow, scev_minus(flow, a, b)), &distance) &&
           -WIDEST_EDGE <= distance && distance <= WIDEST_EDGE;
}

/* Narrows a range to where `a - b - least` is not negative. False if that would cut off more than an edge. */
static bool require(const Split *split, Iterations *range, Scev a, Scev b, int64_t least) {
    FunctionAnalyses *flow = split->flow;
    Scev zero = scev_of_number(flow, 0);
    AddRec margin =
        scev_add_rec(flow, scev_minus(flow, scev_minus(flow, a, b), scev_of_number(flow, least)),
                     split->loop.header);
    int64_t step = 0;
    if (!scev_is_number(margin.step, &step) || (step != 1 && step != -1) ||
        !scev_can_be_built(flow, margin.start, split->loop.header))
        return false;
    Scev bound = step > 0 ? scev_minus(flow, zero, margin.start)
                          : scev_plus(flow, margin.start, scev_of_number(flow, 1));
    if (step > 0)
        range->first = scev_greatest(flow, range->first, bound);
    else
        range->end = scev_least(flow, range->end, bound);
    return is_near(flow, bound, step > 0 ? zero : split->loop.iterations);
}

/* Tries `a < b` and `a > b` in turn. Without a sign, the lesser must not be negative. */
static bool settle_test(const Split *split, Value test, Iterations *range, int *truth) {
    FunctionAnalyses *flow = split->flow;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    bool is_unsigned = predicate >= LLVMIntUGT && predicate <= LLVMIntULE;
    predicate = is_unsigned ? predicate - LLVMIntUGT + LLVMIntSGT : predicate;
    for (unsigned lesser = 0; lesser < 2; lesser++) {
        Scev low = widened_scev(flow, operand(test, lesser)),
             high = widened_scev(flow, operand(test, !lesser));
        bool is_strict = predicate == LLVMIntSLT || predicate == LLVMIntSGT;
        bool says_less = predicate == LLVMIntSLT || predicate == LLVMIntSLE;
        bool is_equality = predicate == LLVMIntEQ || predicate == LLVMIntNE;
        *truth = is_equality ? predicate == LLVMIntNE : says_less == !lesser;
        *range = split->interior;
        int64_t number = 0;
        if (require(split, range, high, low, is_equality || is_strict == *truth) &&
            (!is_unsigned || (scev_is_number(low, &number)
                                  ? number >= 0
                                  : require(split, range, low, scev_of_number(flow, 0), 0))))
            return true;
    }
    return false;
}

static bool settle_remainder(const Split *split, Value remainder, Iterations *range,
                             int *quotient) {
    FunctionAnalyses *flow = split->flow;
    Scev number = widened_scev(flow, operand(remainder, 0)),
         divisor = widened_scev(flow, operand(remainder, 1));
    for (*quotient = 0; *quotient <= 1 && scev_is_invariant(flow, divisor, split->loop.header);
         ++*quotient) {
        Scev rest = *quotient ? scev_minus(flow, number, divisor) : number;
        *range = split->interior;
        if (require(split, range, rest, scev_of_number(flow, 0), 0) &&
            require(split, range, divisor, rest, 1))
            return true;
    }
    return false;
}

static bool find_split(Arena *arena, Split *split) {
    const CountedLoop *loop = &split->loop;
    FunctionAnalyses *flow = split->flow;
    Value closing = LLVMGetCondition(LLVMGetBasicBlockTerminator(loop->latch));
    int64_t iterations = SHORTEST_LOOP;
    unsigned length = 0, numbers = 0;
    if ((scev_is_number(loop->iterations, &iterations) && iterations < SHORTEST_LOOP) ||
        !scev_can_be_built(flow, loop->iterations, loop->header))
        return false;
    /* The old loop becomes the last edge, and runs at least once. */
    split->interior = (Iterations){scev_of_number(flow, 0),
                                   scev_minus(flow, loop->iterations, scev_of_number(flow, 1))};
    each_instruction_of_loop (instruction, loop) {
        if (++length > LONGEST_BODY ||
            (bridge_has_effects(instruction) && !is_load_or_store(instruction) &&
             !scalar_rule_for(instruction)))
            return false;
        numbers += is_float(LLVMTypeOf(instruction));
        LLVMOpcode opcode = opcode_of(instruction);
        Iterations range;
        int outcome = 0;
        if (instruction == closing ||
            (opcode != LLVMICmp && opcode != LLVMSRem && opcode != LLVMURem) ||
            !is_integer(LLVMTypeOf(operand(instruction, 0))) ||
            !(opcode == LLVMICmp ? settle_test : settle_remainder)(split, instruction, &range,
                                                                   &outcome))
            continue;
        split->interior = range;
        vec_push(arena, &split->simplified, instruction);
        vec_push(arena, &split->outcomes, outcome);
    }
    return numbers && split->simplified.count;
}

/* Counters get their starts as formulas, and not from the loop before. Where the interior runs, it starts at its first. */
static void build_counts(Arena *arena, Split *split) {
    FunctionAnalyses *flow = split->flow;
    Block header = split->loop.header;
    Iterations interior = split->interior;
    Scev before = scev_least(flow, interior.first,
                             scev_minus(flow, split->loop.iterations, scev_of_number(flow, 1)));
    Scev done[] = {interior.first, scev_greatest(flow, before, interior.end)};
    split->counts[0] = scev_build(flow, before, header);
    split->counts[1] = scev_build(flow, scev_minus(flow, interior.end, interior.first), header);
    each_instruction_in (phi, header) {
        if (!LLVMIsAPHINode(phi) || !is_counter(flow, phi))
            continue;
        AddRec counter = counter_of(flow, phi);
        vec_push(arena, &split->counters, phi);
        for (unsigned i = 0; i < COUNT_OF(done); i++)
            vec_push(
                arena, &split->starts,
                scev_build(flow,
                           scev_plus(flow, counter.start, scev_times(flow, counter.step, done[i])),
                           header));
    }
}

static void restart(Builder builder, Value phi, Block latch, Value start) {
    unsigned way = LLVMGetIncomingBlock(phi, 0) == latch;
    position_before(builder, LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, way)));
    LLVMSetOperand(phi, way, LLVMBuildTruncOrBitCast(builder, start, LLVMTypeOf(phi), ""));
}

static void carry_out(Unit *unit, const Split *split) {
    Builder builder = unit->builder;
    const CountedLoop *loop = &split->loop;
    remark(unit, LLVMGetBasicBlockTerminator(loop->latch),
           "splits the edges off this loop, so that its addresses move in even steps");
    unsigned count = split->simplified.count + split->counters.count;
    Value *copies = arena_array(unit->arena, Value, count), *next = copies;
    vec_each (value, &split->simplified)
        *next++ = *value;
    vec_each (phi, &split->counters)
        *next++ = *phi;
    keep_loop_small(bridge_add_loop_before(loop->header, split->counts[0], NULL, 0));
    Block latch = block_of(bridge_add_loop_before(loop->header, split->counts[1], copies, count));
    keep_loop_small(LLVMGetBasicBlockTerminator(loop->latch));
    for (size_t i = 0; i < split->counters.count; i++) {
        restart(builder, copies[split->simplified.count + i], latch, split->starts.at[2 * i]);
        restart(builder, split->counters.at[i], loop->latch, split->starts.at[2 * i + 1]);
    }
    for (unsigned i = 0; i < split->simplified.count; i++) {
        Value old = copies[i];
        position_before(builder, old);
        replace_instruction(
            old, LLVMIsAICmpInst(old)
                     ? LLVMConstInt(LLVMTypeOf(old), (unsigned)split->outcomes.at[i], false)
                 : split->outcomes.at[i]
                     ? LLVMBuildNSWSub(builder, operand(old, 0), operand(old, 1), "")
                     : operand(old, 0));
    }
}

bool split_off_edges(Unit *unit, Value function) {
    run_passes(function, "loop-simplify,lcssa");
    FunctionAnalyses *flow = analyses_create(function);
    Blocks loops = innermost_loops(unit->arena, flow, function);
    VEC(Split) splits = {0};
    vec_each (header, &loops) {
        Split split = {.flow = flow};
        if (splits.count < MOST_LOOPS &&
            find_counted_loop(unit->arena, flow, *header, &split.loop) &&
            find_split(unit->arena, &split))
            vec_push(unit->arena, &splits, split);
    }
    vec_each (split, &splits)
        build_counts(unit->arena, split);
    analyses_dispose(flow);
    vec_each (split, &splits)
        carry_out(unit, split);
    return splits.count > 0;
}
