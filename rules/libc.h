/* What the C library and POSIX do to memory. */
#ifndef AD_RULES_LIBC_H
#define AD_RULES_LIBC_H

#include "rules/library.h"
#include "rules/symbol.h"

/* Also under the names that glibc's headers redirect it to. Null if there is none. */
const LibraryRule *libc_function_named(Name name);

#endif
