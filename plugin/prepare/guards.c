/* `for (c = i * w + 1; c < (i + 1) * w - 1; c++)` is guarded by a test that depends on `i`, though
 * its outcome does not. The test is made before the loop over `i`, where the analyses can use it. */
#include "plugin/prepare/copy.h"

#include "ir/scev.h"

static bool never_wraps(Value value) {
    LLVMOpcode opcode = opcode_of(value);
    return LLVMIsAInstruction(value) &&
           (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) && LLVMGetNSW(value);
}

static bool is_guard(FunctionAnalyses *flow, Value branch) {
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch))
        return false;
    Value test = LLVMIsAICmpInst(LLVMGetCondition(branch));
    Value jump = LLVMGetBasicBlockTerminator(LLVMGetSuccessor(branch, 0));
    Block next = LLVMGetNumSuccessors(jump) == 1 ? LLVMGetSuccessor(jump, 0) : NULL;
    return test && next && bridge_loop_header(flow, next) == next &&
           (LLVMGetICmpPredicate(test) == LLVMIntSLT || LLVMGetICmpPredicate(test) == LLVMIntSLE) &&
           (never_wraps(operand(test, 0)) || never_wraps(operand(test, 1)));
}

static bool is_in_every_iteration(FunctionAnalyses *flow, Block block, Block loop) {
    each_use (use, LLVMBasicBlockAsValue(loop)) {
        Block from = block_of(LLVMGetUser(use));
        if (from != bridge_preheader(flow, loop) && !bridge_dominates(flow, block, from))
            return false;
    }
    return true;
}

/* Whether a block that runs in any iteration of the loop runs in the first. */
static bool is_in_first_iteration(FunctionAnalyses *flow, Block block, Block loop) {
    if (is_in_every_iteration(flow, block, loop))
        return true;
    LLVMUseRef only = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
    Value branch = LLVMGetNextUse(only) ? NULL : LLVMIsABranchInst(LLVMGetUser(only));
    return branch &&
           (!LLVMIsConditional(branch) ||
            scev_is_invariant(flow, scev_of(flow, LLVMGetCondition(branch)), loop)) &&
           is_in_first_iteration(flow, block_of(branch), loop);
}

static void hoist_guard(Builder builder, FunctionAnalyses *flow, Value branch) {
    Value test = LLVMGetCondition(branch);
    Scev low = scev_of(flow, operand(test, 0)), high = scev_of(flow, operand(test, 1));
    Scev room = scev_minus(flow, high, low);
    /* Where the difference could overflow, the bounds of the first iteration are compared. */
    bool is_moderate = scev_is_moderate(flow, room);
    if (is_moderate)
        low = scev_of_number(flow, 0), high = room;
    Block outermost = NULL, place = block_of(test);
    for (Block loop = bridge_loop_header(flow, place); loop;
         loop = bridge_loop_header(flow, place)) {
        AddRec from = scev_add_rec(flow, low, loop), to = scev_add_rec(flow, high, loop);
        if (!from.step || from.step != to.step ||
            !(is_moderate || is_in_first_iteration(flow, place, loop)))
            break;
        low = from.start, high = to.start;
        outermost = loop;
        place = bridge_preheader(flow, loop);
    }
    if (!outermost || !scev_can_be_built(flow, low, outermost) ||
        !scev_can_be_built(flow, high, outermost))
        return;
    Value first = scev_build(flow, low, outermost), end = scev_build(flow, high, outermost);
    position_before(builder, LLVMGetBasicBlockTerminator(place));
    LLVMSetCondition(branch, LLVMBuildICmp(builder, LLVMGetICmpPredicate(test), first, end, ""));
}

void hoist_guards(Unit *unit, Value function) {
    FunctionAnalyses *flow = analyses_create(function);
    each_block (block, function)
        if (is_guard(flow, LLVMGetBasicBlockTerminator(block)))
            hoist_guard(unit->builder, flow, LLVMGetBasicBlockTerminator(block));
    analyses_dispose(flow);
}
