/* A core with the loops around it, as the statements of runtime/contraction/contraction.h. */
#ifndef AD_PLUGIN_TUNE_NESTS_H
#define AD_PLUGIN_TUNE_NESTS_H

#include "access/contractions.h"
#include "access/dependences.h"
#include "runtime/contraction/contraction.h"

/* It lies in the program's memory, or in a cell, or it is one value throughout the nest. */
typedef struct {
    Value value; /* the load or the store, what enters the cell, or that one value */
    bool is_in_memory;
    unsigned cell; /* from 1, among those of one iteration; or 0 */
    Scev start;    /* in memory or among the cells */
    Scev strides[MOST_LOOPS];
    Condition condition; /* if it has a test: without this, it is `otherwise` */
    Value otherwise;
} Operand;

typedef struct {
    Operand of[OPERANDS];
} Operands;

typedef struct {
    int64_t flags;
    Value scale; /* or null */
    bool is_negated;
    VEC(Operands) terms;
} Group;

typedef struct {
    Core core;
    VEC(CountedLoop) loops;  /* the core's, and then the outer ones */
    Scev counts[MOST_LOOPS]; /* the lanes of a vector, and then those loops */
    Conditions guards;
    Proviso proviso;
    VEC(Group) groups;
    Values inputs; /* by cell: what the outer loops leave there, or null if a sum comes out of it */
    unsigned *cell_of_sum;
    int64_t cell_bytes;
    Scev cell_stride, row_bytes;
    bool is_interchanged; /* it is no matrix product, but its two loops gain by changing places */
} Nest;

/* The first outer loop, or else the outermost of the core. */
static inline const CountedLoop *loop_of_rows(const Nest *nest) {
    return &nest->loops.at[nest->core.loops.count - (nest->loops.count == nest->core.loops.count)];
}

/* Null if no nest around that innermost loop would gain. */
Nest *choose_nest(Arena *arena, FunctionAnalyses *flow, Block innermost);

#endif
