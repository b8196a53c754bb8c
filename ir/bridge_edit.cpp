#include "ir/bridge.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

LLVMValueRef bridge_clone_function(LLVMValueRef function) {
    ValueToValueMapTy values;
    Function *clone = CloneFunction(unwrap<Function>(function), values);
    clone->setComdat(nullptr);
    clone->setLinkage(GlobalValue::InternalLinkage);
    for (Instruction &instruction : instructions(clone)) {
        instruction.dropDbgRecords();
        instruction.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    }
    return wrap(clone);
}

bool bridge_inline_call(LLVMValueRef call) {
    InlineFunctionInfo information;
    return InlineFunction(*unwrap<CallBase>(call), information, /*MergeAttributes=*/true, nullptr,
                          /*InsertLifetime=*/false)
        .isSuccess();
}

void bridge_move_body(LLVMValueRef from, LLVMValueRef to) {
    Function *source = unwrap<Function>(from), *target = unwrap<Function>(to);
    target->splice(target->end(), source);
    target->setSubprogram(source->getSubprogram());
    source->setSubprogram(nullptr);
}

void bridge_set_callee(LLVMValueRef call, LLVMValueRef function) {
    unwrap<CallBase>(call)->setCalledFunction(unwrap<Function>(function));
    unwrap<CallBase>(call)->setCallingConv(unwrap<Function>(function)->getCallingConv());
}

LLVMValueRef bridge_build_intrinsic(LLVMBuilderRef builder, unsigned id, LLVMTypeRef result,
                                    LLVMValueRef *operands, unsigned count) {
    return wrap(
        unwrap(builder)->CreateIntrinsic(unwrap(result), id, ArrayRef(unwrap(operands), count)));
}

void bridge_delete_body(LLVMValueRef function) { unwrap<Function>(function)->deleteBody(); }

LLVMBasicBlockRef bridge_split_before(LLVMValueRef instruction) {
    Instruction *first = unwrap<Instruction>(instruction);
    return wrap(first->getParent()->splitBasicBlock(first));
}

namespace {

/* A loop's preheader is split into `fork` and `join`, and nothing leads to the copy yet. */
struct LoopCopy {
    DominatorTree dominators;
    LoopInfo loops;
    ValueToValueMapTy copies;
    Loop *loop;
    BasicBlock *fork, *join;
    Loop *copy;

    explicit LoopCopy(BasicBlock *header)
        : dominators(*header->getParent()), loops(dominators), loop(loops.getLoopFor(header)),
          fork(loop->getLoopPreheader()),
          join(SplitBlock(fork, fork->getTerminator()->getIterator(), &dominators, &loops)) {
        SmallVector<BasicBlock *> blocks;
        copy = cloneLoopWithPreheader(join, fork, loop, copies, "", &loops, &dominators, blocks);
        remapInstructionsInBlocks(blocks, copies);
    }
};

} // namespace

void bridge_add_fallback_loop(LLVMBasicBlockRef header, LLVMValueRef condition,
                              void (*visit)(LLVMValueRef latch)) {
    LoopCopy twin(unwrap(header));
    auto &[dominators, loops, copies, loop, fork, join, copy] = twin;
    fork->getTerminator()->eraseFromParent();
    IRBuilder<>(fork).CreateCondBr(unwrap(condition), join, copy->getLoopPreheader());

    SmallVector<Loop::Edge> exits;
    loop->getExitEdges(exits);
    for (auto [from, to] : exits)
        for (PHINode &phi : to->phis()) {
            Value *value = phi.getIncomingValueForBlock(from), *other = copies.lookup(value);
            phi.addIncoming(other ? other : value, cast<BasicBlock>(copies[from]));
        }
    for (Loop *each : copy->getLoopsInPreorder())
        visit(wrap(each->getLoopLatch()->getTerminator()));
}

LLVMValueRef bridge_add_loop_before(LLVMBasicBlockRef header, LLVMValueRef count,
                                    LLVMValueRef *values, unsigned value_count) {
    LoopCopy twin(unwrap(header));
    auto &[dominators, loops, copies, loop, fork, join, copy] = twin;
    auto *start = cast<BasicBlock>(copies[join]),
         *latch = cast<BasicBlock>(copies[loop->getLoopLatch()]);
    Value *zero = Constant::getNullValue(unwrap(count)->getType());
    IRBuilder<> builder(fork->getTerminator());
    builder.CreateCondBr(builder.CreateICmpSGT(unwrap(count), zero), start, join);
    builder.GetInsertPoint()->eraseFromParent();

    builder.SetInsertPoint(&copy->getHeader()->front());
    PHINode *index = builder.CreatePHI(zero->getType(), 2);
    builder.SetInsertPoint(latch->getTerminator());
    Value *next = builder.CreateNSWAdd(index, ConstantInt::get(zero->getType(), 1));
    index->addIncoming(zero, start);
    index->addIncoming(next, latch);
    builder.CreateCondBr(builder.CreateICmpEQ(next, unwrap(count)), join, copy->getHeader());
    builder.GetInsertPoint()->eraseFromParent();

    builder.SetInsertPoint(&join->front());
    for (PHINode &phi : loop->getHeader()->phis()) {
        PHINode *first = builder.CreatePHI(phi.getType(), 2);
        first->addIncoming(phi.getIncomingValueForBlock(join), fork);
        first->addIncoming(cast<PHINode>(copies[&phi])->getIncomingValueForBlock(latch), latch);
        phi.setIncomingValueForBlock(join, first);
    }
    for (LLVMValueRef &value : MutableArrayRef(values, value_count))
        value = wrap(static_cast<Value *>(copies[unwrap(value)]));
    return wrap(latch->getTerminator());
}

void bridge_move_before(LLVMValueRef instruction, LLVMValueRef place) {
    Instruction *next = unwrap<Instruction>(place);
    unwrap<Instruction>(instruction)->moveBefore(*next->getParent(), next->getIterator());
}

LLVMValueRef bridge_constant_as_instruction(LLVMValueRef constant_expression) {
    return wrap(unwrap<ConstantExpr>(constant_expression)->getAsInstruction());
}

void bridge_drop_promises(LLVMValueRef instruction) {
    Instruction *promising = unwrap<Instruction>(instruction);
    promising->dropPoisonGeneratingAnnotations();
    promising->dropUnknownNonDebugMetadata();
    if (auto *call = dyn_cast<CallBase>(promising))
        call->setAttributes(AttributeList());
}

void bridge_drop_unemitted_lines(LLVMValueRef function) {
    DISubprogram *described = unwrap<Function>(function)->getSubprogram();
    if (described && described->getUnit()->getEmissionKind() == DICompileUnit::NoDebug)
        stripDebugInfo(*unwrap<Function>(function));
}

void bridge_adopt_lines(LLVMValueRef function, LLVMValueRef origin) {
    Function &body = *unwrap<Function>(function);
    DISubprogram *old = unwrap<Function>(origin)->getSubprogram();
    if (!old)
        return;
    DIBuilder builder(*body.getParent(), /*AllowUnresolved=*/false, old->getUnit());
    DISubprogram *own = builder.createFunction(
        old->getUnit(), old->getName(), body.getName(), old->getFile(), old->getLine(),
        builder.createSubroutineType(builder.getOrCreateTypeArray({})), old->getScopeLine(),
        DINode::FlagArtificial,
        DISubprogram::toSPFlags(/*IsLocalToUnit=*/true, /*IsDefinition=*/true, old->isOptimized()));
    builder.finalizeSubprogram(own);
    body.setSubprogram(own);

    DenseMap<const MDNode *, MDNode *> moved;
    auto move = [&](const DebugLoc &location) {
        return DebugLoc::replaceInlinedAtSubprogram(location, *own, body.getContext(), moved);
    };
    for (Instruction &instruction : instructions(body)) {
        instruction.dropDbgRecords();
        if (instruction.getDebugLoc())
            instruction.setDebugLoc(move(instruction.getDebugLoc()));
        updateLoopMetadataDebugLocations(instruction, [&](Metadata *part) -> Metadata * {
            auto *location = dyn_cast_or_null<DILocation>(part);
            return location ? move(location).get() : part;
        });
    }
}

void bridge_drop_metadata(LLVMValueRef instruction) {
    unwrap<Instruction>(instruction)->dropUnknownNonDebugMetadata();
}

void bridge_new_alias_scopes(LLVMContextRef context, LLVMMetadataRef *scopes, unsigned count) {
    MDBuilder builder(*unwrap(context));
    MDNode *domain = builder.createAnonymousAliasScopeDomain();
    for (unsigned i = 0; i < count; i++)
        scopes[i] = wrap(builder.createAnonymousAliasScope(domain));
}

void bridge_add_alias_scopes(LLVMValueRef access, LLVMMetadataRef own, LLVMMetadataRef others) {
    Instruction *instruction = unwrap<Instruction>(access);
    for (auto [kind, scopes] :
         {std::pair(LLVMContext::MD_alias_scope, own), std::pair(LLVMContext::MD_noalias, others)})
        instruction->setMetadata(
            kind, MDNode::concatenate(instruction->getMetadata(kind), unwrap<MDNode>(scopes)));
}
