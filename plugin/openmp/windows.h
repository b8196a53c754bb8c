/* What windows.c finds out about the loops of a function, for measure.c. */
#ifndef AD_PLUGIN_OPENMP_WINDOWS_H
#define AD_PLUGIN_OPENMP_WINDOWS_H

#include "plugin/openmp/threads.h"

/* A pointer that moves in a loop, and the accesses at constant distances from it. */
typedef struct {
    Value pointer, base;
    Value first_access; /* all are in one block */
    int64_t first_distance;
    int64_t nearest, farthest; /* the bytes that they touch */
    Window *window;            /* null for stores */
    Value low, high, count;    /* stack slots, and after the loop their final values */
} Cursor;

typedef struct {
    Cursor *read, *write;
} Hazard;

typedef struct {
    Loop *loop;
    bool is_usable;
    Values writers;     /* of shadows */
    Values far_writers; /* the same, in callees */
    VEC(Cursor *) cursors;
    VEC(Hazard) hazards;
    SharedReads reads;
} Inventory;

typedef struct {
    Sweep *sweep;
    Derivation *derivation;
    Builder builder;
    FunctionAnalyses *flow;
    Inventory *inventories; /* by the index of the loop */
} Surveyor;

/* Builds the bounds of the windows, and the test of whether the loop must add in place. */
void measure_loop(const Surveyor *s, Inventory *inventory);

#endif
