/* The dependences of a finished loop. Accesses with the same constant step and a small constant
 * distance form a stream. Iterations meet in a stream only if it is written and is wider than its
 * step. Even then they commute if each load there is only added to and stored back, which is a
 * reduction in memory. With phis that are counters or free sums, they may run in any order. */
#include "access/streams.h"

#include "access/dependences.h"
#include "access/loops.h"
#include "access/reductions.h"

#include <stdlib.h>

enum { LONGEST_LOOP = 600, MOST_CHECKS = 64 };

static Stream *stream_for(StreamLoop *loop, Scev start, int64_t step, int64_t *offset) {
    vec_each (stream, &loop->streams)
        if (stream->step == step &&
            scev_is_number(scev_minus(loop->flow, start, stream->start), offset) &&
            llabs(*offset) <= WIDEST_STENCIL * llabs(step))
            return stream;
    *offset = 0;
    vec_push(loop->arena, &loop->streams, (Stream){.start = start, .step = step});
    return &vec_last(&loop->streams);
}

static bool add_access(StreamLoop *loop, Value access) {
    AddRec address =
        scev_add_rec(loop->flow, scev_of(loop->flow, accessed_pointer(access)), loop->block);
    int64_t step = 0, offset = 0;
    if (!is_plain_access(access) || !scev_is_number(address.step, &step))
        return false;
    Stream *stream = stream_for(loop, address.start, step, &offset);
    int64_t end = offset + accessed_bytes(access);
    stream->low = offset < stream->low ? offset : stream->low;
    stream->high = end > stream->high ? end : stream->high;
    stream->is_written |= LLVMIsAStoreInst(access) != NULL;
    vec_push(loop->arena, &stream->members, (Member){access, offset});
    return true;
}

/* Follows a value that is only added to. Returns the last sum, or null. Whatever else uses the sums
 * within the loop is listed in `users`. */
static Value follow_sum(StreamLoop *loop, Set *seen, Value sum, Values *users) {
    for (;;) {
        Value next = NULL;
        each_use (use, sum) {
            Value user = LLVMGetUser(use);
            if (!next && block_of(user) == loop->block &&
                reduction_step(user, sum) == REDUCTION_FREE_SUM)
                next = user;
            else if (block_of(user) == loop->block)
                vec_push(loop->arena, users, user);
        }
        if (!next)
            return sum;
        if (!set_add(loop->arena, seen, next))
            return NULL;
        sum = next;
    }
}

/* Whether a load is added to and stored back before anything else touches its place. */
static bool is_addition(StreamLoop *loop, Set *seen, const Stream *stream, const Member *load,
                        unsigned *stores) {
    Values users = {0};
    Value sum = follow_sum(loop, seen, load->instruction, &users), last = NULL;
    unsigned left = users.count;
    for (const Member *next = load + 1; left && next <= &vec_last(&stream->members); next++) {
        if (next->offset != load->offset)
            continue;
        if (!has_value(&users, next->instruction))
            return false;
        last = next->instruction;
        left--;
    }
    if (left || !last || !LLVMIsAStoreInst(last) || operand(last, 0) != sum)
        return false;
    *stores += users.count;
    set_add(loop->arena, &loop->additions, last);
    return true;
}

static bool only_adds(StreamLoop *loop, Set *seen, const Stream *stream) {
    Value first = stream->members.at[0].instruction;
    unsigned accounted = 0;
    vec_each (member, &stream->members) {
        if (!LLVMIsALoadInst(member->instruction))
            continue;
        accounted++;
        if (LLVMTypeOf(member->instruction) != LLVMTypeOf(first) || !is_float(LLVMTypeOf(first)) ||
            (stream->step && llabs(stream->step) != accessed_bytes(first)) ||
            member->offset % accessed_bytes(first) ||
            !is_addition(loop, seen, stream, member, &accounted))
            return false;
    }
    return accounted == stream->members.count;
}

static bool add_instruction(StreamLoop *loop, Value instruction) {
    if (is_load_or_store(instruction))
        return add_access(loop, instruction);
    if (!LLVMIsAPHINode(instruction))
        return LLVMIsATerminatorInst(instruction) || !bridge_has_effects(instruction);
    bool is_sum = is_float(LLVMTypeOf(instruction));
    vec_push(loop->arena, is_sum ? &loop->sums : &loop->counters, instruction);
    return is_sum ? reduction_of(NULL, instruction) == REDUCTION_FREE_SUM
                  : counter_of(loop->flow, instruction).step != NULL;
}

/* All else that outlives the loop would tell which iteration ran last. */
static bool leaves_only_sums(const StreamLoop *loop) {
    each_instruction_in (instruction, loop->block) {
        bool is_sum = false;
        vec_each (phi, &loop->sums)
            is_sum |= incoming_from(*phi, loop->block) == instruction;
        each_use (use, instruction) {
            Value user = LLVMGetUser(use);
            if (block_of(user) != loop->block &&
                !(is_sum && LLVMIsAPHINode(user) && block_of(user) == loop->exit))
                return false;
        }
    }
    return true;
}

bool find_streams(Arena *arena, FunctionAnalyses *flow, Block block, StreamLoop *loop) {
    Value branch = LLVMGetBasicBlockTerminator(block);
    *loop = (StreamLoop){.arena = arena,
                         .flow = flow,
                         .block = block,
                         .preheader = bridge_preheader(flow, block),
                         .exit = LLVMGetSuccessor(branch, LLVMGetSuccessor(branch, 0) == block),
                         .iterations = scev_of_iterations(flow, block)};
    if (!loop->preheader || !loop->iterations)
        return false;
    unsigned length = 0;
    each_instruction_in (instruction, block)
        if (++length > LONGEST_LOOP || !add_instruction(loop, instruction))
            return false;
    Set seen = {0};
    vec_each (stream, &loop->streams) {
        if (!stream->is_written || stream->high - stream->low <= llabs(stream->step))
            continue;
        stream->is_stencil = stream->step != 0;
        if (!only_adds(loop, &seen, stream))
            return false;
    }
    return leaves_only_sums(loop);
}

Scev in_last_iteration(const StreamLoop *loop, AddRec recurrence) {
    FunctionAnalyses *flow = loop->flow;
    Scev last = scev_minus(flow, loop->iterations, scev_of_number(flow, 1));
    return scev_plus(flow, recurrence.start, scev_times(flow, recurrence.step, last));
}

Scev stream_start(const StreamLoop *loop, const Stream *stream, bool in_last) {
    AddRec address = {stream->start, scev_of_number(loop->flow, stream->step)};
    return in_last ? in_last_iteration(loop, address) : address.start;
}

static ScevInterval interval_of(const StreamLoop *loop, const Stream *stream) {
    FunctionAnalyses *flow = loop->flow;
    Scev lowest = scev_as_integer(flow, stream_start(loop, stream, stream->step < 0));
    Scev highest = scev_as_integer(flow, stream_start(loop, stream, stream->step > 0));
    return (ScevInterval){scev_plus(flow, lowest, scev_of_number(flow, stream->low)),
                          scev_plus(flow, highest, scev_of_number(flow, stream->high))};
}

static bool may_collide(const StreamLoop *loop, const Stream *a, const Stream *b) {
    if (a->is_written || b->is_written)
        vec_each (first, &a->members)
            vec_each (second, &b->members)
                if (may_meet(loop->flow, loop->block, touch_of(first->instruction),
                             touch_of(second->instruction)))
                    return true;
    return false;
}

Value build_streams_apart(Builder builder, const StreamLoop *loop) {
    unsigned checks = 0;
    Value all = constant_true(context_of(LLVMGetFirstInstruction(loop->block)));
    vec_each (a, &loop->streams)
        for (const Stream *b = loop->streams.at; b != a; b++) {
            if (!may_collide(loop, a, b))
                continue;
            Value are_apart = build_gap_exists(
                builder, loop->flow, loop->block,
                gaps_between(loop->flow, interval_of(loop, a), interval_of(loop, b)));
            if (!are_apart || ++checks > MOST_CHECKS)
                return NULL;
            all = LLVMBuildAnd(builder, all, are_apart, "");
        }
    return all;
}
