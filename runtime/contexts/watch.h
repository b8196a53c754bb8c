/* What generated code tells watch.c of the accesses that one claim serves. The plugin reads this file too. */
#ifndef AD_RUNTIME_CONTEXTS_WATCH_H
#define AD_RUNTIME_CONTEXTS_WATCH_H

#include "runtime/contexts/zones.h"
#include "runtime/overlaps.h"

enum { WIDEST_MEMBERS = 1 << BLOCK_BITS };

typedef struct {
    const OverlapSite *site; /* null after the last */
    int64_t offset, bytes;
} WatchedMember;

typedef struct {
    int64_t bytes; /* from the start of the lowest access to the end of the highest */
    WatchedMember at[];
} Members;

#endif
