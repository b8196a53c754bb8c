/* The addresses that a thread uses, as offsets into what its kernel was given. */
#ifndef AD_PLUGIN_CUDA_ADDRESSES_H
#define AD_PLUGIN_CUDA_ADDRESSES_H

#include "access/footprint.h"
#include "plugin/generate/derivation.h"

/* In order of how many threads see them: one, a block, or all. */
typedef enum { SPACE_UNKNOWN, SPACE_LOCAL, SPACE_SHARED, SPACE_GLOBAL } Space;

/* The base is the same in all threads, unless it is local. */
typedef struct {
    Space space;
    Value base;
    Offset offset;
    Value passed; /* the entry call's operand on the way, if the index is the caller's */
} Address;

/* These follow a parameter of the root to the primal that the caller passes, or to its shadows. */
Address primal_address(const Derivation *derivation, Value pointer);
Address shadow_address(const Derivation *derivation, Value pointer);

bool is_indexed_like(Address a, Address b);
bool is_same_address(Address a, Address b);
/* Whether no thread's `a` can be another's `b`, whatever the indices. */
bool are_apart(Address a, Address b);

#endif
