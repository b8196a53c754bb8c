/* Registers the passes with clang, `opt` and `lld`. */
#include "plugin/passes.h"

#include "ir/compat.h"
#include "plugin/driver.h"
#include "plugin/flang.h"

#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

namespace {

struct AdPass : PassInfoMixin<AdPass> {
    std::function<bool(LLVMModuleRef)> work;

    explicit AdPass(std::function<bool(LLVMModuleRef)> work) : work(std::move(work)) {}
    static bool isRequired() { return true; }

    PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) const {
        return work(wrap(&module)) ? PreservedAnalyses::none() : PreservedAnalyses::all();
    }
};

AdPass differentiation(Options options) {
    return AdPass([=](LLVMModuleRef module) { return differentiate_module(module, options); });
}

AdPass printer(Printer analysis) {
    return AdPass([=](LLVMModuleRef module) { return print_analysis(module, analysis); });
}

/* Reads `ad` and `ad<word;word>`. */
bool parseOptions(StringRef name, Options &options) {
    if (!PassBuilder::checkParametrizedPassName(name, "ad"))
        return false;
    SmallVector<StringRef> words;
    name.drop_front(2).trim("<>").split(words, ';', -1, /*KeepEmpty=*/false);
    return all_of(words, [&](StringRef word) { return options_set(&options, word.str().c_str()); });
}

bool parsePass(StringRef name, ModulePassManager &passes,
               ArrayRef<PassBuilder::PipelineElement> /*inner*/) {
    Options options = {};
    if (name == "print<ad-types>")
        passes.addPass(printer(PRINT_TYPES));
    else if (name == "print<ad-activity>")
        passes.addPass(printer(PRINT_ACTIVITY));
    else if (parseOptions(name, options))
        passes.addPass(differentiation(options));
    else
        return false;
    return true;
}

void addToolPasses(PassBuilder &builder) {
    if (runs_in_flang()) {
        builder.registerPipelineStartEPCallback([](ModulePassManager &passes, OptimizationLevel) {
            passes.addPass(AdPass(differentiate_for_flang));
        });
        return;
    }
    builder.registerPipelineParsingCallback(parsePass);
    builder.registerFullLinkTimeOptimizationEarlyEPCallback(
        [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(differentiation({})); });
}

} // namespace

void addCompilerPasses(PassBuilder &builder, const Options &options) {
    builder.registerPipelineStartEPCallback(
        [options](ModulePassManager &passes, OptimizationLevel) {
            passes.addPass(differentiation(options));
        });
}

/* No extension point is reached, but verifying and writing the module are passes too. */
void addToEmptyPipeline(PassBuilder &builder, const Options &options) {
    builder.getPassInstrumentationCallbacks()->registerBeforeNonSkippedPassCallback(
        [options, isDone = false](StringRef /*pass*/, Any unit) mutable {
            const Module **module = any_cast<const Module *>(&unit);
            if (module && !std::exchange(isDone, true))
                differentiate_module(wrap(*module), options);
        });
}

extern "C" __attribute__((visibility("default"))) void
adPassPluginInfo(PassPluginLibraryInfo *info) {
    *info = {LLVM_PLUGIN_API_VERSION, "ad", "0.1", addToolPasses};
}
