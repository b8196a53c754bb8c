/* A minimum cut of a directed graph, by Dinic's algorithm. */
#ifndef AD_PLUGIN_REVERSE_MINCUT_H
#define AD_PLUGIN_REVERSE_MINCUT_H

#include "ir/vec.h"

#include <stdbool.h>
#include <stdint.h>

#define UNCUTTABLE ((int64_t)1 << 61)

enum { SOURCE, SINK, FIRST_VERTEX };

typedef struct {
    unsigned to, next;
    int64_t capacity;
} Arc;

typedef struct {
    Arena *arena;
    unsigned vertex_count;
    unsigned *first_arc; /* by vertex; an arc's number is 2 more than its index, and 0 is none */
    VEC(Arc) arcs;       /* each beside its reverse */
} Network;

Network network_create(Arena *arena, unsigned vertex_count);
void network_connect(Network *network, unsigned from, unsigned to, int64_t capacity);
/* For each vertex, whether it is on the sink's side of the cheapest cut that is nearest the sink. */
bool *network_cut(Network *network);

#endif
