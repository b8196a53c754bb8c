#include "ir/bridge.h"
#include "ir/compat.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/FunctionComparator.h>
#include <llvm/Transforms/Utils/GlobalStatus.h>

using namespace llvm;

struct BridgeTypeRules {
    TargetLibraryInfoImpl library_facts;
    TargetLibraryInfo library{library_facts};
    AAResults results{library};
    SimpleAAQueryInfo query{results};
    TypeBasedAAResult by_type = compat::typeRules();

    explicit BridgeTypeRules(Module &module) : library_facts(Triple(module.getTargetTriple())) {}
};

BridgeTypeRules *bridge_type_rules_create(LLVMModuleRef module) {
    return new BridgeTypeRules(*unwrap(module));
}

void bridge_type_rules_dispose(BridgeTypeRules *rules) { delete rules; }

bool bridge_types_cannot_alias(BridgeTypeRules *rules, LLVMValueRef first, LLVMValueRef second) {
    std::optional<MemoryLocation> a = MemoryLocation::getOrNone(unwrap<Instruction>(first));
    std::optional<MemoryLocation> b = MemoryLocation::getOrNone(unwrap<Instruction>(second));
    return a && b && rules->by_type.alias(*a, *b, rules->query, nullptr) == AliasResult::NoAlias;
}

bool bridge_comes_before(LLVMValueRef first, LLVMValueRef second) {
    Instruction *a = unwrap<Instruction>(first), *b = unwrap<Instruction>(second);
    return a->getParent() == b->getParent() && a->comesBefore(b);
}

LLVMBasicBlockRef bridge_incoming_block(LLVMUseRef use) {
    return wrap(cast<PHINode>(unwrap(use)->getUser())->getIncomingBlock(*unwrap(use)));
}

bool bridge_may_be_replaced(LLVMValueRef global) {
    return GlobalValue::isInterposableLinkage(unwrap<GlobalValue>(global)->getLinkage());
}

bool bridge_is_elementwise(unsigned intrinsic_id) { return isTriviallyVectorizable(intrinsic_id); }

bool bridge_computes_the_same(LLVMValueRef first, LLVMValueRef second) {
    return compat::computeTheSame(unwrap<Instruction>(first), unwrap<Instruction>(second));
}

bool bridge_is_same_operation(LLVMValueRef first, LLVMValueRef second) {
    return unwrap<Instruction>(first)->isSameOperationAs(unwrap<Instruction>(second));
}

bool bridge_can_speculate(LLVMValueRef instruction) {
    return isSafeToSpeculativelyExecute(unwrap<Instruction>(instruction));
}

bool bridge_have_same_body(LLVMValueRef first, LLVMValueRef second) {
    Function *a = unwrap<Function>(first), *b = unwrap<Function>(second);
    GlobalNumberState globals;
    return a == b ||
           (!a->empty() && !b->empty() && FunctionComparator(a, b, &globals).compare() == 0);
}

LLVMValueRef bridge_possible_bits(LLVMModuleRef module, LLVMValueRef integer) {
    KnownBits known = computeKnownBits(unwrap(integer), unwrap(module)->getDataLayout());
    return wrap(ConstantInt::get(unwrap(integer)->getType(), ~known.Zero));
}

bool bridge_touches_no_memory(LLVMValueRef call) {
    return unwrap<CallBase>(call)->doesNotAccessMemory();
}

bool bridge_has_effects(LLVMValueRef instruction) {
    const Instruction *acting = unwrap<Instruction>(instruction);
    return acting->mayHaveSideEffects() || acting->mayReadFromMemory() || isa<AllocaInst>(acting) ||
           acting->isEHPad() || (isa<CallBase>(acting) && cast<CallBase>(acting)->isConvergent());
}

bool bridge_has_irreducible_loop(LLVMValueRef function) {
    Function &body = *unwrap<Function>(function);
    DominatorTree dominators(body);
    LoopInfo loops(dominators);
    ReversePostOrderTraversal<const Function *> order(&body);
    return containsIrreducibleCFG<const BasicBlock *>(order, loops);
}

bool bridge_address_escapes(LLVMValueRef global) {
    GlobalStatus status;
    return !unwrap<GlobalValue>(global)->hasLocalLinkage() ||
           GlobalStatus::analyzeGlobal(unwrap(global), status);
}
