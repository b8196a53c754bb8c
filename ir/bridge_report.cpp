#include "ir/bridge.h"
#include "ir/compat.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Signals.h>

using namespace llvm;

void bridge_report(LLVMValueRef function, LLVMMetadataRef location, const char *message) {
    Function &where = *unwrap<Function>(function);
    DebugLoc line(cast_or_null<DILocation>(unwrap(location)));
    where.getContext().diagnose(DiagnosticInfoUnsupported(where, message, line, DS_Error));
}

static const char passName[] = "ad";

bool bridge_wants_remarks(LLVMContextRef context) {
    return unwrap(context)->getLLVMRemarkStreamer() ||
           unwrap(context)->getDiagHandlerPtr()->isPassedOptRemarkEnabled(passName);
}

void bridge_remark(LLVMBasicBlockRef block, LLVMMetadataRef location, const char *text) {
    DebugLoc line(cast_or_null<DILocation>(unwrap(location)));
    OptimizationRemark remark(passName, "Plan", line, unwrap(block));
    remark << text;
    unwrap(block)->getContext().diagnose(remark);
}

void bridge_report_text(LLVMModuleRef module, const char *message) {
    unwrap(module)->getContext().diagnose(compat::PlainDiagnostic(Twine(message), DS_Error));
}

void bridge_remove_temporary_files() { sys::RunInterruptHandlers(); }

void bridge_give_up(const char *message) { report_fatal_error(message, /*gen_crash_diag=*/false); }
