/* The routines of Eigen that have library rules. They are templates, so each instance has a name of its own. */
#ifndef AD_RULES_EIGEN_H
#define AD_RULES_EIGEN_H

#include "ir/ir.h"

typedef struct {
    Value model;      /* runtime/eigen/family.c has a model for this name; null if there is none */
    const char *real; /* "float" or "double" */
    VEC(int) options; /* the template's arguments that the model takes */
} EigenRoutine;

EigenRoutine find_eigen_routine(Arena *arena, Value call);

#endif
