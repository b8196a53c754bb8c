#include "ir/bridge.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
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

static std::unique_ptr<Module> open_library(Module &program, StringRef bitcode, const char *only) {
    MemoryBufferRef buffer(bitcode, "libad");
    std::unique_ptr<Module> library = cantFail(getLazyBitcodeModule(buffer, program.getContext()));
    adapt(*library, program, only);
    return library;
}

static void link_library(Module &program, std::unique_ptr<Module> library) {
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

void bridge_link_library(LLVMModuleRef module, const char *bitcode, size_t bytes,
                         const char *only) {
    link_library(*unwrap(module), open_library(*unwrap(module), {bitcode, bytes}, only));
}

/* The function that a registration of <ad/rules.h> is about, if only the family can call it. */
static Function *awaited_by(GlobalVariable &registration, Module &program) {
    bool is_model = registration.getName().starts_with("__ad_rule_model_");
    if (!is_model && !registration.getName().starts_with("__ad_rule_library_"))
        return nullptr;
    auto *function = cast<Function>(registration.getInitializer()->getOperand(1));
    bool is_foreign = is_model && !program.getFunction(function->getName());
    return function->hasLocalLinkage() || is_foreign ? function : nullptr;
}

/* Marks from the registrations that the program can use. One that awaits a function is marked when
 * that is. The linker then never reads the bodies that were not reached. */
static void drop_unreached_rules(Module &family, Module &program) {
    SetVector<Constant *> reached;
    DenseMap<Constant *, SmallVector<Constant *, 1>> waiting;
    for (GlobalVariable &global : family.globals())
        if (Function *awaited = awaited_by(global, program))
            waiting[awaited].push_back(&global);
        else if (global.getName().starts_with("__ad_rule_"))
            reached.insert(&global);
    for (Function &function : family)
        if (!function.isDeclaration() && !function.hasLocalLinkage())
            reached.insert(&function);
    auto reach_operands = [&](User &user) {
        for (Value *operand : user.operand_values())
            if (auto *constant = dyn_cast_or_null<Constant>(operand))
                reached.insert(constant);
    };
    for (size_t i = 0; i < reached.size(); i++) {
        reach_operands(*reached[i]);
        if (auto *function = dyn_cast<Function>(reached[i])) {
            cantFail(function->materialize());
            for_each(instructions(function), reach_operands);
            for (Constant *registration : waiting.lookup(function))
                reached.insert(registration);
        }
    }
    removeFromUsedLists(family, [&](Constant *used) {
        return used->getName().starts_with("__ad_rule_") && !reached.contains(used);
    });
}

void bridge_link_family(LLVMModuleRef module, const char *bitcode, size_t bytes,
                        const char *const *endings) {
    Module &program = *unwrap(module);
    std::unique_ptr<Module> family = open_library(program, {bitcode, bytes}, nullptr);
    for (Function &function : *family)
        for (const char *const *pair = endings; *pair && function.isDeclaration(); pair += 2)
            if (StringRef stem = function.getName(); stem.consume_back(pair[0]))
                function.setName(stem.str() + pair[1]);
    drop_unreached_rules(*family, program);
    link_library(program, std::move(family));
}

void bridge_erase_named_metadata(LLVMModuleRef module, const char *name) {
    if (NamedMDNode *node = unwrap(module)->getNamedMetadata(name))
        node->eraseFromParent();
}
