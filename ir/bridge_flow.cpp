#include "ir/bridge_flow.h"

#include <llvm/Analysis/LoopIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

FunctionAnalyses *analyses_create(LLVMValueRef function) {
    return new FunctionAnalyses(*unwrap<Function>(function));
}

void analyses_dispose(FunctionAnalyses *flow) { delete flow; }

LLVMBasicBlockRef bridge_dominator(FunctionAnalyses *flow, LLVMBasicBlockRef block) {
    DomTreeNode *parent = flow->dominators.getNode(unwrap(block))->getIDom();
    return parent ? wrap(parent->getBlock()) : nullptr;
}

bool bridge_dominates(FunctionAnalyses *flow, LLVMBasicBlockRef upper, LLVMBasicBlockRef lower) {
    return flow->dominators.dominates(unwrap(upper), unwrap(lower));
}

LLVMBasicBlockRef bridge_loop_header(FunctionAnalyses *flow, LLVMBasicBlockRef block) {
    Loop *loop = flow->loops.getLoopFor(unwrap(block));
    return loop ? wrap(loop->getHeader()) : nullptr;
}

LLVMBasicBlockRef bridge_outer_header(FunctionAnalyses *flow, LLVMBasicBlockRef header) {
    Loop *outer = flow->loops.getLoopFor(unwrap(header))->getParentLoop();
    return outer ? wrap(outer->getHeader()) : nullptr;
}

LLVMBasicBlockRef bridge_preheader(FunctionAnalyses *flow, LLVMBasicBlockRef header) {
    Loop *loop = flow->loops.getLoopFor(unwrap(header));
    return loop ? wrap(loop->getLoopPreheader()) : nullptr;
}

bool bridge_loop_contains(FunctionAnalyses *flow, LLVMBasicBlockRef header,
                          LLVMBasicBlockRef block) {
    return flow->loops.getLoopFor(unwrap(header))->contains(unwrap(block));
}

bool bridge_is_innermost(FunctionAnalyses *flow, LLVMBasicBlockRef header) {
    return flow->loops.getLoopFor(unwrap(header))->isInnermost();
}

bool bridge_post_dominates(FunctionAnalyses *flow, LLVMBasicBlockRef lower,
                           LLVMBasicBlockRef upper) {
    if (!flow->post_dominators)
        flow->post_dominators.emplace(*unwrap(upper)->getParent());
    return flow->post_dominators->dominates(unwrap(lower), unwrap(upper));
}

LLVMBasicBlockRef bridge_latch(FunctionAnalyses *flow, LLVMBasicBlockRef header) {
    return wrap(flow->loops.getLoopFor(unwrap(header))->getLoopLatch());
}

LLVMBasicBlockRef bridge_sole_exit(FunctionAnalyses *flow, LLVMBasicBlockRef header) {
    Loop *loop = flow->loops.getLoopFor(unwrap(header));
    bool is_simple = loop->isLoopSimplifyForm() && loop->getExitingBlock() == loop->getLoopLatch();
    return is_simple ? wrap(loop->getExitBlock()) : nullptr;
}

unsigned bridge_loop_blocks(FunctionAnalyses *flow, LLVMBasicBlockRef header,
                            LLVMBasicBlockRef *blocks) {
    Loop *loop = flow->loops.getLoopFor(unwrap(header));
    if (blocks) {
        LoopBlocksRPO order(loop);
        order.perform(&flow->loops);
        for (BasicBlock *block : order)
            *blocks++ = wrap(block);
    }
    return loop->getNumBlocks();
}

static MemoryLocation locationOf(LLVMValueRef access) {
    return MemoryLocation::get(unwrap<Instruction>(access));
}

bool bridge_may_overlap(FunctionAnalyses *flow, LLVMValueRef first, LLVMValueRef second) {
    return !flow->aliases.isNoAlias(locationOf(first), locationOf(second));
}

/* A scope that the loop declares promises nothing from one iteration to the next. */
static MemoryLocation locationDuring(FunctionAnalyses *flow, Loop *loop, LLVMValueRef access,
                                     LLVMValueRef pointer) {
    auto [entry, is_new] = flow->scopes_in.try_emplace(loop);
    SmallPtrSet<Metadata *, 4> &declared = entry->second;
    for (BasicBlock *block : is_new ? loop->getBlocks() : ArrayRef<BasicBlock *>())
        for (Instruction &instruction : *block)
            if (auto *declaration = dyn_cast<NoAliasScopeDeclInst>(&instruction))
                declared.insert(declaration->getScopeList()->getOperand(0));
    AAMDNodes tags = unwrap<Instruction>(access)->getAAMetadata();
    if (tags.NoAlias && !declared.empty()) {
        SmallVector<Metadata *> lasting(tags.NoAlias->operands());
        erase_if(lasting, [&](Metadata *scope) { return declared.contains(scope); });
        tags.NoAlias = MDNode::get(tags.NoAlias->getContext(), lasting);
    }
    return MemoryLocation::getBeforeOrAfter(unwrap(pointer), tags);
}

bool bridge_may_ever_overlap(FunctionAnalyses *flow, LLVMBasicBlockRef header, LLVMValueRef first,
                             LLVMValueRef first_pointer, LLVMValueRef second,
                             LLVMValueRef second_pointer) {
    Loop *loop = flow->loops.getLoopFor(unwrap(header));
    BatchAAResults aliases(flow->aliases);
    aliases.enableCrossIterationMode();
    return aliases.alias(locationDuring(flow, loop, first, first_pointer),
                         locationDuring(flow, loop, second, second_pointer)) !=
           AliasResult::NoAlias;
}

LLVMValueRef bridge_expand_exit_count(FunctionAnalyses *flow, LLVMBasicBlockRef exiting) {
    Loop *loop = flow->loops.getLoopFor(unwrap(exiting));
    const SCEV *count = flow->evolution.getExitCount(loop, unwrap(exiting));
    if (isa<SCEVCouldNotCompute>(count) || count->getType()->getScalarSizeInBits() > 64)
        return nullptr;
    Type *wide = Type::getInt64Ty(unwrap(exiting)->getContext());
    return flow->expandBefore(loop, flow->evolution.getNoopOrZeroExtend(count, wide));
}

static const SCEV *stepIn(ScalarEvolution &evolution, Loop *loop, Value *value) {
    if (!loop || !evolution.isSCEVable(value->getType()))
        return nullptr;
    const auto *recurrence = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(value));
    if (!recurrence || recurrence->getLoop() != loop || !recurrence->isAffine())
        return nullptr;
    return recurrence->getStepRecurrence(evolution);
}

LLVMValueRef bridge_expand_step(FunctionAnalyses *flow, LLVMValueRef phi) {
    Loop *loop = flow->loops.getLoopFor(unwrap<Instruction>(phi)->getParent());
    const SCEV *step = stepIn(flow->evolution, loop, unwrap(phi));
    return step ? flow->expandBefore(loop, step) : nullptr;
}

int64_t bridge_constant_stride(FunctionAnalyses *flow, LLVMValueRef access, LLVMValueRef pointer) {
    Loop *loop = flow->loops.getLoopFor(unwrap<Instruction>(access)->getParent());
    const auto *step =
        dyn_cast_or_null<SCEVConstant>(stepIn(flow->evolution, loop, unwrap(pointer)));
    return step ? step->getAPInt().getSExtValue() : 0;
}
