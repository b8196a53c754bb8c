/* A loop that only adds to running sums is *eager*: each iteration is reversed as soon as it has run.
 * Its tape then holds one iteration and stays in the cache, and the reverse sweep passes it by. */
#include "plugin/reverse/sweep.h"

#include "activity/iterations.h"
#include "ir/control.h"

bool is_eager(const Sweep *sweep, const Loop *loop) {
    return loop && counting_of(sweep, loop)->sums.count > 0;
}

const Loop *eager_loop_around(const Sweep *sweep, const Loop *loop) {
    while (loop && !is_eager(sweep, loop))
        loop = loop->parent;
    return loop;
}

/* A rule may count on the order of its calls, as those that send messages do. */
static bool can_reverse_early(const Derivation *derivation, Set *seen, Value instruction) {
    if (synchronises(derivation, instruction))
        return false;
    const Routine *callee = called_routine(derivation->program, instruction);
    if (callee && set_add(derivation->arena, seen, callee))
        vec_each (inner, &callee->instructions)
            if (!can_reverse_early(derivation, seen, *inner))
                return false;
    switch (operation_of(derivation->program, instruction)) {
    case OPERATION_ARITHMETIC:
    case OPERATION_MOVE:
    case OPERATION_BITS:
    case OPERATION_LOAD:
    case OPERATION_STORE:
    case OPERATION_COPY:
    case OPERATION_FILL:
    case OPERATION_CALL:
    case OPERATION_RETURN:
        return true;
    default:
        return !has_reverse_work(derivation, instruction);
    }
}

static const RunningSum *sum_ending_in(const RunningSums *sums, const Loop *loop, Value value) {
    vec_each (sum, sums)
        if (incoming_from(sum->phi, loop->latch->block) == value)
            return sum;
    return NULL;
}

static bool find_sums(Sweep *sweep, const Loop *loop, RunningSums *sums) {
    each_instruction_in (phi, loop->header->block) {
        if (!is_active_phi(sweep->derivation, phi))
            continue;
        vec_push(sweep->arena, sums, (RunningSum){phi, find_running_sum(sweep, loop, phi), NULL});
        if (!vec_last(sums).scaling)
            return false;
    }
    each_instruction_in (phi, loop->exits.at[0].to->block) {
        Value last =
            is_active_phi(sweep->derivation, phi) ? incoming_from(phi, loop->latch->block) : NULL;
        if (last && loop_contains(loop, loop_of(sweep->program, last)) &&
            is_active(sweep->derivation->activity, last) && !sum_ending_in(sums, loop, last))
            return false;
    }
    return sums->count > 0;
}

static void consider(Sweep *sweep, FunctionAnalyses *flow, const Loop *loop) {
    RunningSums sums = {0};
    Set seen = {0};
    if (!exits_at_latch(loop) || loop->exits.at[0].to->loop != loop->parent ||
        !find_sums(sweep, loop, &sums))
        return;
    for (unsigned step = loop->first_step; step <= loop->last_step; step++)
        if (!can_reverse_early(sweep->derivation, &seen, sweep->routine->instructions.at[step]))
            return;
    Independence independence = study_iterations(sweep->derivation->activity, flow, loop);
    Unit *unit = sweep->derivation->unit;
    Value place = LLVMGetBasicBlockTerminator(loop->latch->block);
    if (independence.obstacle) {
        remark(unit, place,
               arena_format(sweep->arena,
                            "tapes all iterations of this sum: derivatives may pass between them, "
                            "or on from them, through the memory at %s",
                            spell_place(sweep->arena, independence.obstacle)));
        return;
    }
    remark(unit, place, "reverses each iteration of this sum at once, and tapes only one");
    vec_each (sum, &sums)
        sum->adjoint = build_sum_adjoint(sweep, loop, sum->scaling);
    counting_of(sweep, loop)->sums = sums;
    overwrites_add_eager_loop(sweep->overwrites, loop, &independence.carried);
}

void choose_eager_loops(Sweep *sweep, FunctionAnalyses *flow) {
    if (!sweep->body->is_combined || !sweep->routine->runs_once ||
        set_has(&sweep->derivation->types->concurrent, sweep->routine->function) ||
        sweep->derivation->session->options.store_all)
        return;
    vec_each (loop, &sweep->routine->loops)
        if (!(*loop)->parent || is_eager(sweep, (*loop)->parent))
            consider(sweep, flow, *loop);
}

Value before_eager_loop(const Sweep *sweep, const Loop *loop, Value last) {
    const RunningSum *sum = sum_ending_in(&counting_of(sweep, loop)->sums, loop, last);
    return sum ? incoming_from(sum->phi, loop->preheader->block) : last;
}

static bool takes_tape(const Sweep *sweep, const Loop *loop) {
    each_use (use, sweep->body->tape) {
        const BlockInfo *info = info_of(sweep->program, block_of(LLVMGetUser(use)));
        if (info && loop_contains(loop, info->loop))
            return true;
    }
    return false;
}

static void rewind_each_iteration(Sweep *sweep, const Counting *counting) {
    Builder builder = sweep->builder;
    position_before(builder, LLVMGetBasicBlockTerminator(counting->loop->preheader->block));
    Value arguments[] = {sweep->body->tape, build_tape_alloca(builder)};
    call_runtime(sweep->derivation, builder, "__ad_tape_mark", arguments);
    LLVMPositionBuilderAtEnd(builder, counting->last_reverse);
    call_runtime(sweep->derivation, builder, "__ad_tape_rewind", arguments);
}

static void lead_through_reverse(Sweep *sweep, const Counting *counting) {
    Block latch = counting->loop->latch->block;
    Block rest = bridge_split_before(LLVMGetBasicBlockTerminator(latch));
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(latch), 0, counting->first_reverse);
    LLVMPositionBuilderAtEnd(sweep->builder, counting->last_reverse);
    LLVMBuildBr(sweep->builder, rest);
}

void join_eager_loops(Sweep *sweep) {
    vec_each (loop, &sweep->routine->loops) {
        if (!is_eager(sweep, *loop))
            continue;
        if (takes_tape(sweep, *loop))
            rewind_each_iteration(sweep, counting_of(sweep, *loop));
        lead_through_reverse(sweep, counting_of(sweep, *loop));
    }
}
