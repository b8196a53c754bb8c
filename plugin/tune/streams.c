#include "plugin/tune/streams.h"

#include "plugin/tune/scalar_loops.h"
#include "typeanalysis/operation.h"

enum { LONGEST_LOOP = 600 };

static int64_t magnitude(int64_t number) { return number < 0 ? -number : number; }

static Stream *stream_for(StreamLoop *loop, Scev start, int64_t step, int64_t *offset) {
    vec_each (stream, &loop->streams)
        if (stream->step == step &&
            scev_is_number(scev_minus(loop->flow, start, stream->start), offset) &&
            magnitude(*offset) <= WIDEST_STENCIL * magnitude(step))
            return stream;
    *offset = 0;
    vec_push(loop->unit->arena, &loop->streams, (Stream){.start = start, .step = step});
    return &vec_last(&loop->streams);
}

static bool add_access(StreamLoop *loop, Value access) {
    AddRec address =
        scev_add_rec(loop->flow, scev_of(loop->flow, accessed_pointer(access)), loop->block);
    int64_t step = 0, offset = 0;
    if (!is_plain_access(access) || !scev_is_number(address.step, &step) ||
        !is_vector_step(access, address.step))
        return false;
    Stream *stream = stream_for(loop, address.start, step, &offset);
    int64_t end = offset + accessed_bytes(access);
    stream->low = offset < stream->low ? offset : stream->low;
    stream->high = end > stream->high ? end : stream->high;
    stream->is_written |= LLVMIsAStoreInst(access) != NULL;
    vec_push(loop->unit->arena, &stream->members, (Member){access, offset});
    return true;
}

static bool adds_freely(Value user, Value sum) {
    bool adds =
        opcode_of(user) == LLVMFAdd || (opcode_of(user) == LLVMFSub && operand(user, 0) == sum);
    return adds && LLVMGetFastMathFlags(user) & LLVMFastMathAllowReassoc &&
           operand(user, 0) != operand(user, 1);
}

/* Follows a value that is only added to. Returns the last sum, or null. Whatever else uses the sums
 * within the loop is listed in `users`. */
static Value follow_sum(StreamLoop *loop, Set *seen, Value sum, Values *users) {
    for (;;) {
        Value next = NULL;
        each_use (use, sum) {
            Value user = LLVMGetUser(use);
            if (!next && block_of(user) == loop->block && adds_freely(user, sum))
                next = user;
            else if (block_of(user) == loop->block)
                vec_push(loop->unit->arena, users, user);
        }
        if (!next)
            return sum;
        if (!set_add(loop->unit->arena, seen, next))
            return NULL;
        sum = next;
    }
}

static bool add_phi(StreamLoop *loop, Set *seen, Value phi) {
    if (!is_float(LLVMTypeOf(phi))) {
        vec_push(loop->unit->arena, &loop->counters, phi);
        return scev_add_rec(loop->flow, scev_of(loop->flow, phi), loop->block).step != NULL;
    }
    Values users = {0};
    vec_push(loop->unit->arena, &loop->sums, phi);
    return follow_sum(loop, seen, phi, &users) == incoming_from(phi, loop->block) &&
           users.count == 1;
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
    set_add(loop->unit->arena, &loop->additions, last);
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
            (stream->step && magnitude(stream->step) != accessed_bytes(first)) ||
            member->offset % accessed_bytes(first) ||
            !is_addition(loop, seen, stream, member, &accounted))
            return false;
    }
    return accounted == stream->members.count;
}

static bool classify(StreamLoop *loop, Set *seen, Stream *stream) {
    if (!stream->is_written || stream->high - stream->low <= magnitude(stream->step))
        return true;
    stream->is_stencil = stream->step != 0;
    return only_adds(loop, seen, stream);
}

static bool is_final_sum(const StreamLoop *loop, Value value) {
    vec_each (phi, &loop->sums)
        if (incoming_from(*phi, loop->block) == value)
            return true;
    return false;
}

static bool leaves_only_sums(const StreamLoop *loop) {
    each_instruction_in (instruction, loop->block)
        each_use (use, instruction) {
            Value user = LLVMGetUser(use);
            if (block_of(user) != loop->block &&
                !(LLVMIsAPHINode(user) && block_of(user) == loop->exit &&
                  is_final_sum(loop, instruction)))
                return false;
        }
    return true;
}

static bool add_instruction(StreamLoop *loop, Set *seen, Value instruction) {
    if (LLVMIsAPHINode(instruction))
        return add_phi(loop, seen, instruction);
    if (has_no_vector_form(instruction))
        return false;
    if (is_load_or_store(instruction))
        return add_access(loop, instruction);
    return LLVMIsATerminatorInst(instruction) || !bridge_has_effects(instruction);
}

bool find_streams(Unit *unit, FunctionAnalyses *flow, Block block, StreamLoop *loop) {
    Value branch = LLVMGetBasicBlockTerminator(block);
    *loop = (StreamLoop){.unit = unit,
                         .flow = flow,
                         .block = block,
                         .preheader = bridge_preheader(flow, block),
                         .exit = LLVMGetSuccessor(branch, LLVMGetSuccessor(branch, 0) == block),
                         .iterations = scev_of_iterations(flow, block)};
    if (!loop->preheader || !loop->iterations)
        return false;
    Set seen = {0};
    unsigned length = 0;
    each_instruction_in (instruction, block)
        if (++length > LONGEST_LOOP || !add_instruction(loop, &seen, instruction))
            return false;
    vec_each (stream, &loop->streams)
        if (!classify(loop, &seen, stream))
            return false;
    return leaves_only_sums(loop);
}
