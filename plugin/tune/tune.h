/* What LLVM's optimiser cannot do for a finished derivative. Each step keeps the meaning of the IR,
 * and needs nothing from the analyses. They run once the outermost derivative is made. */
#ifndef AD_PLUGIN_TUNE_TUNE_H
#define AD_PLUGIN_TUNE_TUNE_H

#include "plugin/session/runtime.h"

/* tune.c: all steps. */
void tune_derivative(Runtime *runtime, Value function);

/* jam.c: runs the sums of several rows side by side. */
void jam_sums(Unit *unit, Value function);

/* untangle.c: gives loops a version that LLVM can vectorise, for when their arrays lie apart. */
void untangle_loops(Runtime *runtime, Value function);

/* speculate.c: takes the guards of products off the usual path of scalar code. */
void speculate_products(Unit *unit, Value function);

#endif
