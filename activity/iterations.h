/* Whether the iterations of a loop of the root pass derivatives to each other, or to what comes
 * after the loop, through memory. If not, each can be reversed as soon as it has run. */
#ifndef AD_ACTIVITY_ITERATIONS_H
#define AD_ACTIVITY_ITERATIONS_H

#include "activity/activity.h"
#include "ir/bridge.h"

typedef struct {
    Value obstacle; /* an instruction through which derivatives may pass on, or null */
    Set carried;    /* objects without derivatives that the loop writes, and that are read again */
} Independence;

/* What comes after a nested loop ends with the iteration of its parent. */
Independence study_iterations(const Activity *activity, FunctionAnalyses *flow, const Loop *loop);

#endif
