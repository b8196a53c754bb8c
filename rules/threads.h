/* The calls by which threads share work and wait for each other: libomp's, C's and POSIX's locks, and those
 * that a derivative itself makes. */
#ifndef AD_RULES_THREADS_H
#define AD_RULES_THREADS_H

#include "rules/library.h"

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

/* No derivative passes through any of them. Null for any other function. */
const LibraryRule *thread_rule_for(Value function);
Sync sync_of_call(Value instruction);

/* A call that clang makes for a directive. */
bool is_directive_call(Value instruction);
bool uses_openmp(Module module);

#endif
