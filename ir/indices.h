/* Index arithmetic in `int`, as scalar evolution can follow it. */
#ifndef AD_IR_INDICES_H
#define AD_IR_INDICES_H

#include "ir/scev.h"
#include "ir/unit.h"

/* Computes addresses in 64 bits, and leaves the old instructions. Returns whether it changed any. */
bool widen_indices(Unit *unit, Value function);
/* What an integer would be after that. */
Scev widened_scev(FunctionAnalyses *flow, Value value);

#endif
