#include "ir/bridge_flow.h"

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

static MemoryLocation locationOf(LLVMValueRef access) {
    return MemoryLocation::get(unwrap<Instruction>(access));
}

bool bridge_may_overlap(FunctionAnalyses *flow, LLVMValueRef first, LLVMValueRef second) {
    return !flow->aliases.isNoAlias(locationOf(first), locationOf(second));
}

bool bridge_may_ever_overlap(FunctionAnalyses *flow, LLVMValueRef first, LLVMValueRef second) {
    LocationSize any = LocationSize::beforeOrAfterPointer();
    return !flow->aliases.isNoAlias(locationOf(first).getWithNewSize(any),
                                    locationOf(second).getWithNewSize(any));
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
