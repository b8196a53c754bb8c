/* What a loop touches, as values at run time, and the check that two intervals lie apart. */
#ifndef AD_ACCESS_HULL_H
#define AD_ACCESS_HULL_H

#include "access/footprint.h"

/* From `low` up to `high`, which is left out: two pointers, or two signed integers. */
typedef struct {
    Value low, high;
} Interval;

/* The same as formulas for integers. */
typedef struct {
    Scev low, high;
} ScevInterval;

/* The least interval that holds what some accesses touch. */
typedef struct {
    Value first;     /* the address at which the first access starts */
    Value low, high; /* in bytes from there */
    Value is_touched;
} Hull;

/* Stack slots: the least and the greatest offset at which an access has started, and how often it has
 * run. Until it does, `low` is far above `high`. */
typedef struct {
    Value low, high, count;
} Watermarks;

Value address_as_integer(Builder builder, Value pointer);
Value bytes_between(Builder builder, Value from, Value to);
Value build_all_hold(Builder builder, const Conditions *conditions);

/* Intervals of integers. In a join, the first may be null. */
Interval join_intervals(Builder builder, Interval a, Interval b);
Interval shift_interval(Builder builder, Interval interval, Value by);
/* All that it covers while it moves by `way`, which may be negative. */
Interval sweep_interval(Builder builder, Interval interval, Value way);

Value build_are_apart(Builder builder, Interval a, Interval b);

/* From the end of each of two intervals to the start of the other. What both share cancels there, so the
 * check can often leave the loops around. */
typedef struct {
    Scev below, above;
} Gaps;

Gaps gaps_between(FunctionAnalyses *flow, ScevInterval a, ScevInterval b);
/* Whether they are apart, in the preheader of a loop. Null if that cannot be computed there. */
Value build_gap_exists(Builder builder, FunctionAnalyses *flow, Block header, Gaps between);

/* These build in the preheader of the nest. The visits must repeat alike. */
Hull build_hull(Builder builder, FunctionAnalyses *flow, const Loop *nest, const Visit *visits,
                unsigned count);
/* A stride and a count for each loop that moves the footprint, the innermost first, and 0 and 1 for
 * the rest of `loops`. False if there are more. */
bool build_repetitions(FunctionAnalyses *flow, const Loop *nest, const Footprint *footprint,
                       Value *pairs, unsigned loops);

/* For any access during `steady`: where its `pointer` goes, from `base`. */
Watermarks track_offsets(Builder builder, const Survey *survey, Value access, Value pointer,
                         Value base);

#endif
