/* The calls by which threads share work and wait for each other: libomp's, C's and POSIX's locks, and those
 * that a derivative itself makes. */
#ifndef AD_RULES_THREADS_H
#define AD_RULES_THREADS_H

#include "ir/ir.h"

/* What a call does among threads. A set. */
typedef unsigned Sync;

enum {
    SYNC_ACQUIRES = 1 << 0, /* what follows it comes after what others have released */
    SYNC_RELEASES = 1 << 1,
    SYNC_BARRIER = 1 << 2,
    SYNC_SHARES_WORK = 1 << 3, /* all threads of a team make this call */
    SYNC_JOINS = 1 << 4,       /* waits for tasks */
    SYNC_GRANTS_WORK = 1 << 5, /* to whichever thread comes first; or ends such work */
    SYNC_ORDERS = SYNC_ACQUIRES | SYNC_RELEASES,
};

bool uses_openmp(Module module);

#endif
