#ifndef AD_PLUGIN_TUNE_HELPERS_H
#define AD_PLUGIN_TUNE_HELPERS_H

#include "ir/ir.h"

void mark_large_derivatives(const Values *derivatives);
/* For those, once the runtime is linked. */
void keep_helpers_out_of_line(Module module);

#endif
