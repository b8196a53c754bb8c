/* The rules of BLAS and LAPACK, for one precision and one interface. CMake sets LETTER, and CBLAS or
 * LAPACKE unless the interface is Fortran's.
 *
 * Each routine is described by a model, which says what it computes as a call of a kernel on views
 * of matrices. The few kernels have rules, which call the kernels again: so every order works. The
 * body of a kernel picks the routine of the library that fits its views. */

/* Rules take the arguments of their call, whether they need them or not. */
#pragma clang diagnostic ignored "-Wunused-parameter"

#include "runtime/blas/kernel.h"

/* Models. They declare the library's routines too, so they come first. */
#include "runtime/blas/routines.inc"
#if !IS_COMPLEX
#include "runtime/blas/real_routines.inc"
#include "runtime/blas/rotations.inc"
#endif

/* Kernels: what each runs, then its rules. */
#include "runtime/blas/integers.inc"

#include "runtime/blas/run_entries.inc"

#include "runtime/blas/run_product.inc"

#include "runtime/blas/run_structured.inc"

#include "runtime/blas/rules.inc"
#if !IS_COMPLEX
#include "runtime/blas/dependencies.inc"
#include "runtime/blas/real_rules.inc"
#endif

/* LAPACK. A file that has both models and kernels puts its models first. */
#ifndef CBLAS
#include "runtime/blas/lapack_routines.inc"

#include "runtime/blas/lapack_outputs.inc"

#include "runtime/blas/lapack_solve.inc"

#include "runtime/blas/lapack_factors.inc"

#include "runtime/blas/lapack_eigen.inc"
#if !IS_COMPLEX
#include "runtime/blas/lapack_auxiliary.inc"
#include "runtime/blas/lapack_band.inc"
#include "runtime/blas/lapack_inverse.inc"
#include "runtime/blas/lapack_reflectors.inc"

#include "runtime/blas/lapack_qr.inc"

#include "runtime/blas/lapack_least_squares.inc"
#include "runtime/blas/lapack_selection.inc"
#include "runtime/blas/lapack_svd.inc"
#include "runtime/blas/lapack_tridiagonal.inc"
#endif
#endif
