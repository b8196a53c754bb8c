/* The calls by which the runtime takes over the core of a nest. */
#ifndef AD_PLUGIN_TUNE_HANDOVER_H
#define AD_PLUGIN_TUNE_HANDOVER_H

#include "plugin/session/runtime.h"
#include "plugin/tune/nests.h"

typedef struct {
    const Nest *nest;
    Unit *unit;
    Runtime *runtime;
    FunctionAnalyses *flow;
    Value is_open;     /* before the nest: whether the runtime has taken over */
    Value row;         /* before the first outer loop, or else the core: its cells */
    Value cell_stride; /* from the cells of one value to those of the next */
    Map address_of;    /* by access that moves from the core to its bypass */
} Handover;

/* Adds the calls before and after the nest, and no block. */
void hand_over(Handover *handover);

#endif
