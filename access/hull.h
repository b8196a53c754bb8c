/* The least range that holds what some accesses touch, computed before their nest. */
#ifndef AD_ACCESS_HULL_H
#define AD_ACCESS_HULL_H

#include "access/footprint.h"

typedef struct {
    Value first;     /* the address at which the first access starts */
    Value low, high; /* in bytes from there */
    Value is_touched;
} Hull;

Value build_all_hold(Builder builder, const Conditions *conditions);
Hull build_hull(Builder builder, FunctionAnalyses *flow, const Loop *nest, const Visit *visits,
                unsigned count);

#endif
