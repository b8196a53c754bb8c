#include "access/loops.h"

#include "ir/metadata.h"

bool find_counted_loop(Arena *arena, FunctionAnalyses *flow, Block header, CountedLoop *loop) {
    Block exit = header ? bridge_sole_exit(flow, header) : NULL;
    if (!exit)
        return false;
    Block latch = bridge_latch(flow, header);
    Value closing = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(latch));
    if (!closing || is_kept_small(closing) || bridge_loop_header(flow, latch) != header)
        return false;
    unsigned count = bridge_loop_blocks(flow, header, NULL);
    *loop = (CountedLoop){header,
                          bridge_preheader(flow, header),
                          latch,
                          exit,
                          {arena_array(arena, Block, count), count, count},
                          scev_of_iterations(flow, latch)};
    bridge_loop_blocks(flow, header, loop->blocks.at);
    return loop->iterations != NULL;
}

Blocks innermost_loops(Arena *arena, FunctionAnalyses *flow, Value function) {
    Blocks headers = {0};
    each_block (block, function)
        if (bridge_loop_header(flow, block) == block && bridge_is_innermost(flow, block))
            vec_push(arena, &headers, block);
    return headers;
}

bool is_defined_in(FunctionAnalyses *flow, const CountedLoop *loop, Value value) {
    return LLVMIsAInstruction(value) && bridge_loop_contains(flow, loop->header, block_of(value));
}

AddRec counter_of(FunctionAnalyses *flow, Value phi) {
    return scev_add_rec(flow, scev_of(flow, phi), block_of(phi));
}

bool is_counter(FunctionAnalyses *flow, Value phi) {
    AddRec counter = counter_of(flow, phi);
    return scev_can_be_built(flow, counter.start, block_of(phi)) &&
           scev_can_be_built(flow, counter.step, block_of(phi));
}

Value build_counter(Builder builder, Type type, Value start, Value step, Value iteration) {
    Value gain = LLVMBuildMul(builder, iteration, step, "");
    return is_pointer(type)
               ? build_offset(builder, start, gain)
               : LLVMBuildTruncOrBitCast(builder, LLVMBuildAdd(builder, start, gain, ""), type, "");
}

bool add_guards(Arena *arena, FunctionAnalyses *flow, const CountedLoop *loop, Block block,
                Conditions *guards) {
    for (Block above = NULL; !bridge_dominates(flow, block, loop->latch); block = above) {
        above = bridge_dominator(flow, block);
        if (bridge_post_dominates(flow, block, above))
            continue;
        Value branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(above));
        if (!branch || !LLVMIsConditional(branch) || predecessors_of(arena, block).count != 1)
            return false;
        vec_push(arena, guards,
                 (Condition){LLVMGetCondition(branch), LLVMGetSuccessor(branch, 0) == block});
    }
    return true;
}
