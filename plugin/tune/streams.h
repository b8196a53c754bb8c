/* A counted loop of one block, seen as streams through memory that pass nothing from one iteration
 * to the next, provided that different streams do not overlap. */
#ifndef AD_PLUGIN_TUNE_STREAMS_H
#define AD_PLUGIN_TUNE_STREAMS_H

#include "ir/map.h"
#include "ir/scev.h"
#include "ir/unit.h"

enum { WIDEST_STENCIL = 8 }; /* in steps, to either side of a stream's start */

typedef struct {
    Value instruction;
    int64_t offset; /* from the start of its stream */
} Member;

/* Accesses that lie close together, and move by the same step. */
typedef struct {
    Scev start;
    int64_t step;
    int64_t low, high; /* the offsets of the bytes that one iteration touches */
    VEC(Member) members;
    bool is_written;
    bool is_stencil; /* neighbouring iterations add to the same elements */
} Stream;

typedef struct {
    Unit *unit;
    FunctionAnalyses *flow;
    Block block, preheader, exit;
    Scev iterations;
    VEC(Stream) streams;
    Values counters, sums; /* the phis */
    Set additions;         /* the stores that end a load, add and store of a stencil */
} StreamLoop;

/* False if the loop is not of that kind. */
bool find_streams(Unit *unit, FunctionAnalyses *flow, Block block, StreamLoop *loop);

#endif
