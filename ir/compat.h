/* All that differs between the versions of LLVM. The rest is written against the newest. */
#ifndef AD_IR_COMPAT_H
#define AD_IR_COMPAT_H

#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>

/* Later additions to LLVM-C, which compat.cpp supplies. */
#if LLVM_VERSION_MAJOR < 22
LLVM_C_EXTERN_C_BEGIN
void LLVMCantFail(LLVMErrorRef error);
LLVMErrorRef LLVMRunPassesOnFunction(LLVMValueRef function, const char *pipeline,
                                     LLVMTargetMachineRef machine,
                                     LLVMPassBuilderOptionsRef options);
LLVMBool LLVMIsAtomic(LLVMValueRef instruction);
unsigned LLVMGetSyncScopeID(LLVMContextRef context, const char *name, size_t length);
unsigned LLVMGetAtomicSyncScopeID(LLVMValueRef instruction);
void LLVMSetAtomicSyncScopeID(LLVMValueRef instruction, unsigned scope);
LLVM_C_EXTERN_C_END
#endif

/* Whether `llvm.masked.load` and its kin take the alignment as an operand after the address. */
#define MASKED_ACCESS_TAKES_ALIGNMENT (LLVM_VERSION_MAJOR < 22)

#ifdef __cplusplus
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>
#if LLVM_VERSION_MAJOR < 22
#include <llvm/Passes/PassPlugin.h>
#else
#include <llvm/Plugins/PassPlugin.h>
#endif

namespace compat {
using namespace llvm;

#if LLVM_VERSION_MAJOR < 22
using PlainDiagnostic = DiagnosticInfoInlineAsm;
inline TypeBasedAAResult typeRules() { return TypeBasedAAResult(); }
inline SCEVExpander expander(ScalarEvolution &evolution) {
    return SCEVExpander(evolution, evolution.getDataLayout(), "");
}
inline bool computeTheSame(Instruction *a, Instruction *b) {
    return a->isIdenticalToWhenDefined(b);
}
#else
using PlainDiagnostic = DiagnosticInfoGeneric;
inline TypeBasedAAResult typeRules() { return {/*UsingTypeSanitizer=*/false}; }
inline SCEVExpander expander(ScalarEvolution &evolution) { return SCEVExpander(evolution, ""); }
inline bool computeTheSame(Instruction *a, Instruction *b) {
    return a->isIdenticalToWhenDefined(b, /*IntersectAttrs=*/true);
}
#endif

} // namespace compat
#endif

#endif
