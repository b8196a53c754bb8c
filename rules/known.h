/* The table of known functions, which has a part for each library. callee.c searches it. */
#ifndef AD_RULES_KNOWN_H
#define AD_RULES_KNOWN_H

#include "rules/callee.h"

/* What a row leaves out is zero: inert, with a plain result and no traits. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* Functions that are described alike share a row, and no name is in two. A function has the traits of
 * all the rows that match it, and the rest from the most specific one that says anything. */
typedef struct {
    const char *names; /* as for `name_is_in`; an intrinsic's is without its types */
    const char
        *arguments; /* a LibraryArgument each; null says nothing, and "?" overrules a family */
    LibraryResult result;
    LibraryRole role;
    Traits traits;
    Sync sync;
    DeviceCall device;
    unsigned written_bytes;
} KnownFunctions;

/* The marks of `mark_user_allocator`. */
#define USER_ALLOCATES "ad-allocates"
#define USER_RELEASES "ad-releases"

/* Each ends with an empty row. */
extern const KnownFunctions known_intrinsics[], known_runtime[], known_libc[], known_cxx[],
    known_fortran[], known_threads[], known_cuda[], known_device[];

#endif
