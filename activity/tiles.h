/* A *tile* is a dense piece of an array that a nest of loops reads more than once: a stencil's
 * input, or the vector of a matrix product. If it is overwritten later, one copy of it takes less
 * tape than the loads do. */
#ifndef AD_ACTIVITY_TILES_H
#define AD_ACTIVITY_TILES_H

#include "access/hull.h"
#include "activity/activity.h"
#include "activity/overwritten.h"

typedef struct {
    const Loop *nest;
    Visits loads;            /* with the same repetitions and conditions */
    Visits may_alias_stores; /* the stores of the nest that may hit it */
} Tile;

typedef VEC(Tile) Tiles;

/* Those that are overwritten, and that a partial derivative may need. */
Tiles find_tiles(const Activity *activity, const Overwrites *overwrites, FunctionAnalyses *flow,
                 const Routine *routine);
/* Whether that loop stands still, or is a window that slides with a loop around it. */
bool reads_again(const Footprint *footprint, const Repetition *repetition);

#endif
