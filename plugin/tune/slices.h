/* The arithmetic of an innermost loop that does not depend on its earlier iterations. */
#ifndef AD_PLUGIN_TUNE_SLICES_H
#define AD_PLUGIN_TUNE_SLICES_H

#include "access/dependences.h"
#include "plugin/tune/vectorise.h"

/* A term of a free sum, which the slice can add up by itself. */
typedef struct {
    Value phi, addition, value;
} Addend;

typedef VEC(Addend) Addends;

typedef struct {
    CountedLoop loop;
    Addends addends; /* those of one sum together */
    Values results;  /* that the rest of the loop uses */
    Values counters; /* that it uses itself */
    Proviso proviso;
    Vectoriser vectoriser; /* which knows all but the counters */
} Slice;

/* False if there is none, or vectors would not gain. */
bool find_slice(Unit *unit, FunctionAnalyses *flow, Block header, bool stays_scalar, Slice *slice);

#endif
