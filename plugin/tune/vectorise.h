/* Computes values of a loop for several iterations at once, in straight code that writes nothing. */
#ifndef AD_PLUGIN_TUNE_VECTORISE_H
#define AD_PLUGIN_TUNE_VECTORISE_H

#include "access/loops.h"
#include "ir/unit.h"

enum { MOST_LANES = 8 };

typedef struct {
    Unit *unit;
    unsigned lanes;

    /* What is known of the loop. */
    Set values;            /* that it defines */
    Set always;            /* its blocks that run in each iteration, and the loads that could */
    Set is_wide;           /* its values that have a floating operand, or depend on one */
    Map start_of, step_of; /* by counter */
    Set ascends,
        descends; /* the loads whose neighbours in memory are those of the next iterations */

    Value first; /* the iteration of lane 0, from 0 */
    Map vector_of, lane_of[MOST_LANES], mask_of;
} Vectoriser;

/* Builds where the unit's builder is. Lanes in which the value's block would not run hold anything. */
Value vector_of(Vectoriser *vectoriser, Value value);

#endif
