/* The passes, as functions of a module. Each returns whether it changed anything. */
#ifndef AD_PLUGIN_DRIVER_H
#define AD_PLUGIN_DRIVER_H

#include "plugin/session/options.h"

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the option that `-fplugin-arg-ad-WORD` or `-passes='ad<WORD>'` names. False if none. */
__attribute__((visibility("default"))) bool options_set(Options *options, const char *word);

/* Serves every request; or, before a link, leaves them and all functions ready for it. */
bool differentiate_module(LLVMModuleRef module, Options options);
/* Whether it has entry calls or rules, or calls the runtime. */
bool mentions_libad(LLVMModuleRef module);

typedef enum { PRINT_TYPES, PRINT_ACTIVITY } Printer;

/* Prints an analysis of each request's function. */
bool print_analysis(LLVMModuleRef module, Printer printer);

#ifdef __cplusplus
}
#endif

#endif
