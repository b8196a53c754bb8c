/* LLVM's analyses of one function, as the C++ behind bridge.h and scev.h sees them. */
#ifndef AD_IR_BRIDGE_FLOW_H
#define AD_IR_BRIDGE_FLOW_H

#include "ir/bridge.h"
#include "ir/compat.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

struct FunctionAnalyses {
    llvm::TargetLibraryInfoImpl library_facts;
    llvm::TargetLibraryInfo library;
    llvm::AssumptionCache assumptions;
    llvm::DominatorTree dominators;
    llvm::LoopInfo loops;
    llvm::ScalarEvolution evolution;
    llvm::BasicAAResult by_address;
    llvm::ScopedNoAliasAAResult by_scope;
    llvm::TypeBasedAAResult by_type = compat::typeRules();
    llvm::AAResults aliases;
    std::optional<llvm::PostDominatorTree> post_dominators; /* these two once they are asked for */
    llvm::DenseMap<llvm::Loop *, llvm::SmallPtrSet<llvm::Metadata *, 4>> scopes_in;

    explicit FunctionAnalyses(llvm::Function &function)
        : library_facts(llvm::Triple(function.getParent()->getTargetTriple())),
          library(library_facts), assumptions(function), dominators(function), loops(dominators),
          evolution(function, library, assumptions, dominators, loops),
          by_address(function.getParent()->getDataLayout(), function, library, assumptions,
                     &dominators),
          aliases(library) {
        aliases.addAAResult(by_scope);
        aliases.addAAResult(by_type);
        aliases.addAAResult(by_address);
    }

    bool canExpandBefore(llvm::Loop *loop, const llvm::SCEV *expression) {
        return evolution.isLoopInvariant(expression, loop) &&
               compat::expander(evolution).isSafeToExpandAt(
                   expression, loop->getLoopPreheader()->getTerminator());
    }

    LLVMValueRef expandBefore(llvm::Loop *loop, const llvm::SCEV *expression) {
        if (!canExpandBefore(loop, expression))
            return nullptr;
        llvm::SCEVExpander expander = compat::expander(evolution);
        expander.disableCanonicalMode();
        return wrap(
            expander.expandCodeFor(expression, nullptr, loop->getLoopPreheader()->getTerminator()));
    }
};

#endif
