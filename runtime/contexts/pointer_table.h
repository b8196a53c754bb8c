#ifndef AD_RUNTIME_CONTEXTS_POINTER_TABLE_H
#define AD_RUNTIME_CONTEXTS_POINTER_TABLE_H

#include "runtime/tape.h"

/* For a shadow that is freed before the call ends: nothing is published there. */
void __ad_pointers_disown(const Tape *tape, const void *shadow, size_t bytes);

#endif
