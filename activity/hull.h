/* The least range that holds what some accesses touch, computed before their nest. */
#ifndef AD_ACTIVITY_HULL_H
#define AD_ACTIVITY_HULL_H

#include "activity/footprint.h"

typedef struct {
    Value first;     /* the address at which the first access starts */
    Value low, high; /* in bytes from there */
    Value is_touched;
} Hull;

Value build_all_hold(Builder builder, const Conditions *conditions);
Hull build_hull(Builder builder, BridgeFlow *flow, const Loop *nest, const Visit *visits,
                unsigned count);

#endif
