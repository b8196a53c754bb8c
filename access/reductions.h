/* Whether what a loop carries in a phi is a reduction. */
#ifndef AD_ACCESS_REDUCTIONS_H
#define AD_ACCESS_REDUCTIONS_H

#include "ir/program.h"

/* Each promises more than the one before. */
typedef enum {
    REDUCTION_NONE,        /* a state: it is multiplied, or feeds several computations */
    REDUCTION_LIKELY,      /* a guess: a maximum, or a sum that is tested or passes other phis */
    REDUCTION_ORDERED_SUM, /* it is only added to, and nothing else in the loop sees it */
    REDUCTION_FREE_SUM,    /* and the additions may be reordered */
} Reduction;

/* Of a phi in a loop's header. For a loop of one block, the program may be null. */
Reduction reduction_of(const Program *program, Value phi);
/* The same of one link of its chain, which computes `user` from `value`. */
Reduction reduction_step(Value user, Value value);

/* The load of `*p += x` in one block, if nothing else sees the old value or the sum; or null. */
Value updated_by(Value store, Reduction at_least);

bool is_multiply_add(Value value);
/* Whether the partial by that operand is 1. */
bool adds_operand(Value user, unsigned index);
/* Whether it adds, and may not be reordered: a loop that carries its result waits for it. */
bool is_ordered_addition(Value value);

#endif
