#ifndef AD_PLUGIN_TUNE_HELPERS_H
#define AD_PLUGIN_TUNE_HELPERS_H

#include "ir/ir.h"

/* Comes once the runtime is linked. */
void keep_helpers_out_of_line(const Values *derivatives);

#endif
