/* The adjoint of a stencil runs from its last row to its first, and each row is then run upwards. No processor
 * foresees that zigzag, which halves the speed of memory. So the loops around a row run upwards too, if a check finds that their
 * iterations commute: they meet only in free additions. One loop serves both ways, as the check only chooses the
 * start and the step of its counters. */
#include "plugin/tune/tune.h"

#include "access/dependences.h"
#include "access/loops.h"
#include "access/reductions.h"
#include "access/streams.h"
#include "ir/diagnostics.h"
#include "ir/metadata.h"
#include "rules/callee.h"

enum { MOST_TOUCHES = 200 };

typedef struct {
    CountedLoop loop;
    Proviso proviso;
    Value iterations;               /* null if it is not turned after all */
    Values counters, starts, steps; /* the last two as the check has chosen them */
} Turn;

static bool is_free_sum(FunctionAnalyses *flow, const CountedLoop *loop, Value value, Value phi,
                        Set *chain, Arena *arena) {
    if (!set_add(arena, chain, value))
        return true;
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        if (user != phi && is_defined_in(flow, loop, user) &&
            ((!LLVMIsAPHINode(user) && reduction_step(user, value) != REDUCTION_FREE_SUM) ||
             (LLVMIsAPHINode(user) && block_of(user) == loop->header) ||
             !is_free_sum(flow, loop, user, phi, chain, arena)))
            return false;
    }
    return true;
}

/* Each link of a sum's chain must take the sum once, on every way. */
static bool carries_only_sums(Arena *arena, FunctionAnalyses *flow, Turn *turn) {
    const CountedLoop *loop = &turn->loop;
    Set results = {0};
    each_instruction_in (phi, loop->header) {
        if (!LLVMIsAPHINode(phi))
            break;
        Set chain = {0};
        if (is_counter(flow, phi))
            continue;
        if (!is_free_sum(flow, loop, phi, phi, &chain, arena) ||
            !set_has(&chain, incoming_from(phi, loop->latch)))
            return false;
        each_instruction_of_loop (link, loop) {
            unsigned taken = 0;
            for (unsigned i = 0; link != phi && set_has(&chain, link) && i < operand_count(link);
                 i++)
                taken += set_has(&chain, operand(link, i));
            if (taken && taken != (LLVMIsAPHINode(link) ? operand_count(link) : 1))
                return false;
        }
        set_add(arena, &results, incoming_from(phi, loop->latch));
    }
    each_instruction_in (phi, loop->exit) {
        Value value = LLVMIsAPHINode(phi) ? incoming_from(phi, loop->latch) : NULL;
        if (value && is_defined_in(flow, loop, value) && !set_has(&results, value))
            return false;
    }
    return true;
}

/* Whether its rows will run upwards. Lists the accesses that only add. */
static bool has_plain_rows(Arena *arena, FunctionAnalyses *flow, const CountedLoop *loop,
                           Set *additions) {
    bool has_row = false;
    vec_each (block, &loop->blocks) {
        each_instruction_in (store, *block)
            if (freely_updated_by(flow, store)) {
                set_add(arena, additions, store);
                set_add(arena, additions, freely_updated_by(flow, store));
            }
        StreamLoop row;
        if (bridge_loop_header(flow, *block) != *block || !bridge_is_innermost(flow, *block) ||
            is_kept_small(LLVMGetBasicBlockTerminator(bridge_latch(flow, *block))))
            continue;
        if (bridge_latch(flow, *block) != *block || !find_streams(arena, flow, *block, &row))
            return false;
        has_row = true;
        vec_each (stream, &row.streams)
            vec_each (member, &stream->members)
                if (stream->is_stencil)
                    set_add(arena, additions, member->instruction);
    }
    return has_row;
}

static bool descends(FunctionAnalyses *flow, Block header, Touch touch) {
    Scev address = scev_of(flow, touch.pointer);
    for (Block loop = bridge_loop_header(flow, block_of(touch.instruction)); loop != header;
         loop = bridge_outer_header(flow, loop))
        address = scev_add_rec(flow, address, loop).start;
    return scev_seems_negative(flow, scev_add_rec(flow, address, header).step);
}

static bool find_turn(Arena *arena, FunctionAnalyses *flow, Block header, Turn *turn) {
    *turn = (Turn){.proviso = {.arena = arena, .flow = flow, .header = header}};
    Touches touches = {0};
    Set additions = {0};
    unsigned descending = 0;
    if (bridge_is_innermost(flow, header) || !find_counted_loop(arena, flow, header, &turn->loop) ||
        !scev_can_be_built(flow, turn->loop.iterations, header))
        return false;
    each_instruction_of_loop (instruction, &turn->loop)
        if (!add_touches(arena, instruction, &touches) || touches.count > MOST_TOUCHES ||
            called_by(instruction).traits & TRAIT_TAPE)
            return false;
    vec_each (touch, &touches)
        descending += descends(flow, header, *touch);
    if (2 * descending <= touches.count || !carries_only_sums(arena, flow, turn) ||
        !has_plain_rows(arena, flow, &turn->loop, &additions))
        return false;
    vec_each (a, &touches)
        for (const Touch *b = touches.at; b <= a; b++)
            if ((a->is_written || b->is_written) &&
                !(set_has(&additions, a->instruction) && set_has(&additions, b->instruction)) &&
                !assume_apart_between_iterations(&turn->proviso, *a, *b))
                return false;
    return true;
}

/* What is built for an inner loop may give this one more counters, so those come first. */
static void choose_way(Unit *unit, FunctionAnalyses *flow, Turn *turn) {
    Builder builder = unit->builder;
    Block header = turn->loop.header;
    Value commutes = build_proviso(builder, &turn->proviso);
    Scev last = scev_minus(flow, turn->loop.iterations, scev_of_number(flow, 1));
    position_before(builder, LLVMGetBasicBlockTerminator(turn->loop.preheader));
    each_instruction_in (phi, header) {
        if (!LLVMIsAPHINode(phi) || is_float(scalar_type(LLVMTypeOf(phi))))
            continue;
        if (!is_counter(flow, phi))
            return;
        AddRec counter = counter_of(flow, phi);
        vec_push(unit->arena, &turn->counters, phi);
        Value start = scev_build(flow, counter.start, header),
              step = scev_build(flow, counter.step, header);
        Value end = scev_build(
            flow, scev_plus(flow, counter.start, scev_times(flow, counter.step, last)), header);
        vec_push(unit->arena, &turn->starts, LLVMBuildSelect(builder, commutes, end, start, ""));
        vec_push(unit->arena, &turn->steps,
                 LLVMBuildSelect(builder, commutes, LLVMBuildNeg(builder, step, ""), step, ""));
    }
    turn->iterations = scev_build(flow, turn->loop.iterations, header);
}

static void turn_loop(Unit *unit, const Turn *turn) {
    Builder builder = unit->builder;
    const CountedLoop *loop = &turn->loop;
    remark(unit, first_non_phi(loop->header),
           "runs the adjoint of this loop upwards, if its iterations commute");
    Value closing = LLVMGetBasicBlockTerminator(loop->latch);
    position_before(builder, LLVMGetFirstInstruction(loop->header));
    Value index = LLVMBuildPhi(builder, LLVMTypeOf(turn->iterations), "index");
    position_before(builder, closing);
    Value next = LLVMBuildNSWAdd(builder, index, constant_i64(unit->context, 1), "");
    add_incoming(index, constant_i64(unit->context, 0), loop->preheader);
    add_incoming(index, next, loop->latch);
    LLVMSetCondition(
        closing,
        LLVMBuildICmp(builder, LLVMGetSuccessor(closing, 0) == loop->header ? LLVMIntNE : LLVMIntEQ,
                      next, turn->iterations, ""));
    for (unsigned i = 0; i < turn->counters.count; i++) {
        position_before(builder, first_non_phi(loop->header));
        replace_instruction(turn->counters.at[i],
                            build_counter(builder, LLVMTypeOf(turn->counters.at[i]),
                                          turn->starts.at[i], turn->steps.at[i], index));
    }
}

void turn_outer_loops(Unit *unit, Value function) {
    FunctionAnalyses *flow = analyses_create(function);
    VEC(Turn) turns = {0};
    Turn next;
    Blocks order = reverse_post_order(unit->arena, function);
    vec_each_reversed (block, &order)
        if (bridge_loop_header(flow, *block) == *block &&
            find_turn(unit->arena, flow, *block, &next))
            vec_push(unit->arena, &turns, next);
    vec_each (turn, &turns)
        choose_way(unit, flow, turn);
    analyses_dispose(flow);
    vec_each (turn, &turns)
        if (turn->iterations)
            turn_loop(unit, turn);
}
