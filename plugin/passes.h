/* What the clang front end needs of the rest of the plugin. */
#ifndef AD_PLUGIN_PASSES_H
#define AD_PLUGIN_PASSES_H

#include "plugin/session/options.h"

namespace llvm {
class PassBuilder;
}

/* Puts differentiation at the start of a compiler's pipeline. */
__attribute__((visibility("default"))) void addCompilerPasses(llvm::PassBuilder &builder,
                                                              const Options &options);
/* The same for a compiler that builds no pipeline, and only writes its module. */
__attribute__((visibility("default"))) void addToEmptyPipeline(llvm::PassBuilder &builder,
                                                               const Options &options);

#endif
