/* A *core* is a perfect nest of finished loops that does nothing but add products to sums. */
#ifndef AD_ACCESS_CONTRACTIONS_H
#define AD_ACCESS_CONTRACTIONS_H

#include "access/loops.h"

enum { DEEPEST_CORE = 6 };

/* Each factor is a load, or comes from before the core. One that is splatted stands here as a scalar. */
typedef struct {
    Value factors[2];
    Value scale; /* a scalar from before the core, by which the first is multiplied; or null */
    bool is_negated, is_guarded;
} Summand;

/* Either it has a value before the core and one after, or it lies in memory and moves with the loops. */
typedef struct {
    VEC(Summand) summands; /* of one iteration, in their order */
    bool is_ordered;
    Value start, result; /* null in memory; the result is also null if it is only stored */
    Value load, store;   /* null in a register */
} Accumulation;

typedef struct {
    VEC(CountedLoop) loops; /* the innermost first */
    Conditions guards;      /* under which it runs all of them */
    VEC(Accumulation) sums;
    Type type; /* of all sums: `float`, `double`, or a vector of either */
} Core;

/* The largest around an innermost loop. False if that loop does anything else. */
bool find_core(Arena *arena, FunctionAnalyses *flow, Block innermost, Core *core);

#endif
