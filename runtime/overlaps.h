/* What generated code tells overlaps.c of its accesses. The plugin reads this file too. */
#ifndef AD_RUNTIME_OVERLAPS_H
#define AD_RUNTIME_OVERLAPS_H

#include "runtime/tape.h"

#include <stdint.h>

/* Memory is recorded by words, and one site may stand for several accesses within a span. */
enum { OVERLAP_WORD = 4, OVERLAP_SPAN = 64 * OVERLAP_WORD };

/* An access names its shadow by the distance to it. No shadow is as near as these. */
enum { DISTANCE_CONSTANT, DISTANCE_MAPPED, DISTANCE_INTERLEAVED };

enum {
    SITE_WRITES = 1 << 0,
    SITE_VARIED = 1 << 1,  /* it writes what may have a derivative */
    SITE_INTEGER = 1 << 2, /* it reads an integer, which the reverse sweep may read again */
    SITE_INPUT = 1 << 3,   /* its shadow, if any, may be the caller's */
    SITE_CONTEXT = 1 << 4, /* it may go through a context, and then should see every derivative */
    SITE_GLOBAL = 1 << 5,  /* it should whatever its shadow, as it names a global */
    SITE_HIDES = 1 << 6,   /* it goes through a constant that is mapped, and should see none */
    SITE_LASTS =
        1 << 7, /* it stands for several accesses, which may run long after the report or before */
    SITE_IRREGULAR = 1 << 8, /* it touches only some of the elements that it reports */
};

/* Time is counted in *phases*: each write starts one, and so does each read of an integer. */
typedef struct {
    uint16_t flags;
    uint16_t name;        /* stands for the one object that it goes to, or is 0 */
    uint16_t first, last; /* the phases between which it runs, as far as they matter */
} SiteKind;

typedef struct {
    const char *message; /* for `__ad_fail_at` */
    const char *place;
    uint64_t words; /* a bit for each that it touches; 0 for all of its bytes */
    SiteKind kind;
} OverlapSite;

void __ad_overlap_note(Overlaps **all, const OverlapSite *site, const char *base, ptrdiff_t offset,
                       intptr_t distance);
void __ad_overlap_note_nest(Overlaps **all, const OverlapSite *site, const char *base,
                            ptrdiff_t offset, intptr_t distance, size_t bytes, ptrdiff_t stride,
                            size_t count, ptrdiff_t outer_stride, size_t outer_count);
/* The listener learns of all that is touched from now on, other than through the map. */
void __ad_overlap_listen(Tape *tape, void (*listener)(Tape *, uintptr_t start, size_t bytes));

#endif
