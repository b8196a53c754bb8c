/* What a sweep over dependencies leaves: a graph with a node for each operation on two active numbers. A
 * *handle* is 0 for a constant, from 1 on an input, and after those a node. */
#ifndef AD_RUNTIME_SPARSE_GRAPH_H
#define AD_RUNTIME_SPARSE_GRAPH_H

#include "runtime/sparse/pattern.h"

/* The primes that fingerprints are added by, in 4 bytes and in more. */
#define SHORT_MODULUS INT32_MAX
#define LONG_MODULUS (((int64_t)1 << 61) - 1)

typedef struct {
    Index left, right;
} Node;

/* A sweep that runs out of room only counts on, and is repeated. */
typedef struct Graph {
    Node *nodes; /* by handle */
    uint64_t next, room;
} Graph;

/* The inputs that each of `rows` handles leads to, in any order. It uses up the graph. */
Pattern __ad_graph_find_inputs(Graph *graph, Index inputs, const Index *handles, Index rows);

#endif
