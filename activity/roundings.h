/* A *rounding* turns a number into a whole one, and so has the slope 0. This follows the integers that
 * come of one, through arithmetic, calls and memory, to where they become numbers again. */
#ifndef AD_ACTIVITY_ROUNDINGS_H
#define AD_ACTIVITY_ROUNDINGS_H

#include "activity/activity.h"

/* `floor` and its kin, or a conversion to an integer. */
bool is_rounding(Value instruction);
bool is_conversion_to_float(Value instruction);

/* What is computed from some integers. */
typedef struct {
    Set values;     /* a function stands for its result */
    Values members; /* the same */
    Set cells;      /* that are not collapsed */
    Values stores;  /* to collapsed memory, one for each type */
} Slice;

Slice slice_forward(const TypeFacts *types, const Values *seeds);
/* Whether a load or a store may touch memory that holds an integer of the slice. */
bool touches_slice(const TypeFacts *types, const Slice *slice, Value access);

/* The roundings of varied numbers that reach an active output as numbers again. */
Values find_roundings(const Activity *activity);

#endif
