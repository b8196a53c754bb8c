#include "ir/bridge.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

void bridge_keep_until_link(LLVMValueRef global) {
    GlobalValue *kept = unwrap<GlobalValue>(global);
    appendToCompilerUsed(*kept->getParent(), kept);
}

void bridge_erase_kept(LLVMModuleRef module, LLVMValueRef *globals, unsigned count) {
    SmallPtrSet<Value *, 8> erased(unwrap(globals), unwrap(globals) + count);
    removeFromUsedLists(*unwrap(module), [&](Constant *used) { return erased.contains(used); });
    for (Value *global : erased) {
        cast<GlobalValue>(global)->removeDeadConstantUsers();
        cast<GlobalValue>(global)->eraseFromParent();
    }
}

/* The library takes on the settings of the program, so that the two never disagree. */
static void adapt(Module &library, Module &program, const char *only) {
    library.setTargetTriple(program.getTargetTriple());
    library.setDataLayout(program.getDataLayout());
    cantFail(library.materializeMetadata());
    while (!library.named_metadata_empty())
        library.eraseNamedMetadata(&*library.named_metadata_begin());
    bool checks_races = any_of(program, [](const Function &function) {
        return function.hasFnAttribute(Attribute::SanitizeThread);
    });
    for (GlobalObject &object : library.global_objects()) {
        if (auto *function = dyn_cast<Function>(&object)) {
            if (checks_races)
                function->addFnAttr(Attribute::SanitizeThread);
            for (const char *name : {"target-cpu", "target-features", "tune-cpu", "no-builtins"})
                function->removeFnAttr(name);
            if (only && !function->hasLocalLinkage() && function->getName() != only)
                function->deleteBody();
        }
        if (!object.isDeclaration() && !object.hasLocalLinkage() && !object.hasAppendingLinkage())
            object.setLinkage(GlobalValue::LinkOnceODRLinkage);
    }
}

void bridge_link_library(LLVMModuleRef module, const char *bitcode, size_t bytes,
                         const char *only) {
    Module &program = *unwrap(module);
    MemoryBufferRef buffer(StringRef(bitcode, bytes), "libad");
    std::unique_ptr<Module> library = cantFail(getLazyBitcodeModule(buffer, program.getContext()));
    adapt(*library, program, only);

    /* A linker may have made the library's state local already. There must still be one copy. */
    SmallVector<GlobalVariable *> localised;
    for (GlobalVariable &state : library->globals())
        if (GlobalVariable *copy = program.getNamedGlobal(state.getName()))
            if (copy->hasLocalLinkage() && !state.hasLocalLinkage() && !state.isDeclaration())
                localised.push_back(copy);
    for (GlobalVariable *copy : localised)
        copy->setLinkage(GlobalValue::ExternalLinkage);
    Linker::linkModules(program, std::move(library));
    for (GlobalVariable *copy : localised)
        copy->setLinkage(GlobalValue::InternalLinkage);
}

void bridge_erase_named_metadata(LLVMModuleRef module, const char *name) {
    if (NamedMDNode *node = unwrap(module)->getNamedMetadata(name))
        node->eraseFromParent();
}
