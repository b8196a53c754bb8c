/* The plugin as flang runs it. */
#ifndef AD_PLUGIN_FLANG_H
#define AD_PLUGIN_FLANG_H

#include <llvm-c/Types.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

bool runs_in_flang(void);
/* At the start of its pipeline. */
bool differentiate_for_flang(LLVMModuleRef module);

#ifdef __cplusplus
}
#endif

#endif
