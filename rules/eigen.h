/* The routines of Eigen that have library rules. They are templates, so each instance has a name of its own. */
#ifndef AD_RULES_EIGEN_H
#define AD_RULES_EIGEN_H

#include "ir/ir.h"

typedef struct {
    Value model;      /* runtime/eigen/family.c has a model for this name; null if there is none */
    const char *real; /* "float" or "double" */
    VEC(int) options; /* the template's arguments that the model takes */
} EigenRoutine;

#define EIGEN_PREFIX "_ZN5Eigen8internal" /* of all these names */

/* Where `malloc` is not aligned enough for its vectors, Eigen has an allocator of its own. */
#define EIGEN_ALLOCATE EIGEN_PREFIX "14aligned_mallocEm"
#define EIGEN_RELEASE EIGEN_PREFIX "12aligned_freeEPv"
#define EIGEN_RESIZE EIGEN_PREFIX "15aligned_reallocEPvmm"
#define EIGEN_OWN_RELEASE EIGEN_PREFIX "21handmade_aligned_freeEPv"

/* Its substitutions in a vector and by a sparse triangle, which skip each unknown that is zero. They compare
 * numbers for nothing else, by an instruction or by one of the functions below. */
#define EIGEN_SUBSTITUTE_DENSE EIGEN_PREFIX "23triangular_solve_vectorI*"
#define EIGEN_SUBSTITUTE_SPARSE EIGEN_PREFIX "32sparse_solve_triangular_selectorI*"
#define EIGEN_IS_UNEQUAL "_ZN5Eigen6numext16not_equal_strictI* _ZStneI*"
#define EIGEN_IS_EQUAL "_ZSteqI*"

/* For a direct call of a name with that prefix. */
EigenRoutine find_eigen_routine(Arena *arena, Value call);

#endif
