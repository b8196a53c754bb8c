/* A counted loop of one block, seen as streams through memory that pass nothing from one iteration
 * to the next, provided that different streams do not overlap. */
#ifndef AD_ACCESS_STREAMS_H
#define AD_ACCESS_STREAMS_H

#include "access/hull.h"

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
    Arena *arena;
    FunctionAnalyses *flow;
    Block block, preheader, exit;
    Scev iterations;
    VEC(Stream) streams;
    Values counters, sums; /* the phis */
    Set additions;         /* the stores that end a load, add and store of a stencil */
} StreamLoop;

/* False if the loop is not of that kind. */
bool find_streams(Arena *arena, FunctionAnalyses *flow, Block block, StreamLoop *loop);
Scev in_last_iteration(const StreamLoop *loop, AddRec recurrence);
Scev stream_start(const StreamLoop *loop, const Stream *stream, bool in_last);
/* The proviso, as a check in the preheader. Null if that is impossible or too long. */
Value build_streams_apart(Builder builder, const StreamLoop *loop);

#endif
