/* The rules of KLU, for real matrices. */
#include "runtime/suitesparse/family.h"

#include <klu.h>

#ifdef LONG
#define NAMED(before, name) before##klu_l_##name
#else
#define NAMED(before, name) before##klu_##name
#endif
#define LIBRARY(name) NAMED(, name)

typedef LIBRARY(common) Common;
typedef LIBRARY(symbolic) Symbolic;
typedef LIBRARY(numeric) Numeric;

struct Factors {
    Numeric *numeric;
    Symbolic symbolic; /* a copy of what a solve reads, since the program may free its own first */
};

#include "runtime/suitesparse/versions.inc"

#include "runtime/suitesparse/solve.inc"

/* Factors. */

static Common defaults(void) {
    Common common;
    LIBRARY(defaults)(&common);
    return common;
}

static void *copy_of(const void *array, Int count, size_t bytes_each) {
    Common common = {0};
    void *copy = must_have(LIBRARY(malloc)((size_t)count, bytes_each, &common));
    return __builtin_memcpy(copy, array, (size_t)count * bytes_each);
}

static void release(Factors *factors, bool owns_handle) {
    Common common = {0};
    LIBRARY(free)(factors->symbolic.Q, 0, 0, &common);
    LIBRARY(free)(factors->symbolic.R, 0, 0, &common);
    if (owns_handle)
        LIBRARY(free_numeric)(&factors->numeric, &common);
}

static void borrow(Factors *factors, void *handle, void *analysis) {
    const Symbolic *symbolic = analysis;
    release(factors, false);
    *factors = (Factors){handle,
                         {.n = symbolic->n,
                          .nblocks = symbolic->nblocks,
                          .Q = copy_of(symbolic->Q, symbolic->n, sizeof(Int)),
                          .R = copy_of(symbolic->R, symbolic->nblocks + 1, sizeof(Int))}};
}

/* KLU has no call for this. The sizes are those with which `klu_free_numeric` frees. */
static void copy_handle(Factors *factors) {
    const Numeric *old = factors->numeric;
    Numeric *copy = factors->numeric = copy_of(old, 1, sizeof *old);
    Int **of_rows[] = {&copy->Pnum, &copy->Pinv, &copy->Lip, &copy->Uip, &copy->Llen, &copy->Ulen};
    for (size_t i = 0; i < sizeof of_rows / sizeof *of_rows; i++)
        *of_rows[i] = copy_of(*of_rows[i], old->n, sizeof(Int));
    copy->Udiag = copy_of(old->Udiag, old->n, sizeof(double));
    copy->Rs = old->Rs ? copy_of(old->Rs, old->n, sizeof(double)) : NULL;
    copy->Offp = copy_of(old->Offp, old->n + 1, sizeof(Int));
    copy->Offi = copy_of(old->Offi, old->nzoff + 1, sizeof(Int));
    copy->Offx = copy_of(old->Offx, old->nzoff + 1, sizeof(double));
    copy->Xwork = copy->Work = copy_of(old->Work, 1, old->worksize);
    copy->Iwork = NULL; /* only a factorisation uses it */
    copy->LUsize = copy_of(old->LUsize, old->nblocks, sizeof(size_t));
    copy->LUbx = (void **)copy_of((void *)old->LUbx, old->nblocks, sizeof(void *));
    for (Int block = 0; block < old->nblocks; block++)
        if (old->LUbx[block])
            copy->LUbx[block] = copy_of(old->LUbx[block], 1, old->LUsize[block] * sizeof(double));
}

static void factorise(Factors *factors, const Pattern *pattern, const double *entries) {
    Common common = defaults();
    common.halt_if_singular = false;
    Int *starts = (Int *)pattern->starts, *rows = rows_in(pattern);
    Symbolic *symbolic = must_have(LIBRARY(analyze)(pattern->rows, starts, rows, &common));
    borrow(factors, must_have(LIBRARY(factor)(starts, rows, (double *)entries, symbolic, &common)),
           symbolic);
    LIBRARY(free_symbolic)(&symbolic, &common);
}

static int run_solve(Factors *factors, System s) {
    Common common = {0};
    return (int)(s.mode & TRANSPOSED ? LIBRARY(tsolve) : LIBRARY(solve))(
        &factors->symbolic, factors->numeric, s.lead, s.count, s.b, &common);
}

/* Models. */

#define COMMON_BYTES (common ? sizeof *common : 0)
#define MATRIX Int *starts, Int *rows, double *entries, Symbolic *symbolic

INERT(int, defaults, (Common * common), (common), "writes:int", COMMON_BYTES);
INERT(Symbolic *, analyze, (Int n, Int *starts, Int *rows, Common *common),
      (n, starts, rows, common), "value value value writes:int", COMMON_BYTES);
INERT(Symbolic *, analyze_given, (Int n, Int *starts, Int *rows, Int *p, Int *q, Common *common),
      (n, starts, rows, p, q, common), "value value value value value writes:int", COMMON_BYTES);
INERT(int, rcond, (Symbolic * symbolic, Numeric *numeric, Common *common),
      (symbolic, numeric, common), "value value writes:int", COMMON_BYTES);
INERT(int, condest,
      (Int * starts, double *entries, Symbolic *symbolic, Numeric *numeric, Common *common),
      (starts, entries, symbolic, numeric, common), "value value value value writes:int",
      COMMON_BYTES);
INERT(int, rgrowth, (MATRIX, Numeric *numeric, Common *common),
      (starts, rows, entries, symbolic, numeric, common),
      "value value value value value writes:int", COMMON_BYTES);

static Int __ad_once_find_order(const Symbolic *symbolic) { return symbolic->n; }
AD_WITHOUT_DERIVATIVE(__ad_once_find_order, "value", 0);

ONCE(Numeric *, factor, (MATRIX, Common *common), "value value value value writes:int",
     COMMON_BYTES) {
    return LIBRARY(factor)(starts, rows, entries, symbolic, common);
}

MODEL(Numeric *, factor, (MATRIX, Common *common)) {
    Numeric *numeric = __ad_once_factor(starts, rows, entries, symbolic, common);
    if (numeric) {
        Int n = __ad_once_find_order(symbolic);
        renew(numeric, IS_NEW, copy_matrix(n, n, GENERAL, starts, rows, entries));
    }
    return numeric;
}

ONCE(int, refactor, (MATRIX, Numeric *numeric, Common *common),
     "value value value value value writes:int", COMMON_BYTES) {
    return (int)LIBRARY(refactor)(starts, rows, entries, symbolic, numeric, common);
}

MODEL(int, refactor, (MATRIX, Numeric *numeric, Common *common)) {
    if (numeric && common) {
        Int n = __ad_once_find_order(symbolic);
        renew(numeric, IS_CHANGED, copy_matrix(n, n, GENERAL, starts, rows, entries));
    }
    return __ad_once_refactor(starts, rows, entries, symbolic, numeric, common);
}

#define SYSTEM Symbolic *symbolic, Numeric *numeric, Int lead, Int count, double *b, Common *common

/* Without right sides, a solve checks its arguments and sets the status. */
ONCE(int, find_valid, (SYSTEM), "value value value value value writes:int", COMMON_BYTES) {
    return (int)LIBRARY(solve)(symbolic, numeric, lead, count < 0 ? count : 0, b, common);
}

static int solve_if_valid(int mode, SYSTEM) {
    return __ad_once_find_valid(symbolic, numeric, lead, count, b, common) &&
           solve_with(numeric, symbolic, mode, __ad_once_find_order(symbolic), lead, count, b);
}

MODEL(int, solve, (SYSTEM)) { return solve_if_valid(0, symbolic, numeric, lead, count, b, common); }

MODEL(int, tsolve, (SYSTEM)) {
    return solve_if_valid(TRANSPOSED, symbolic, numeric, lead, count, b, common);
}

ONCE(void, free_both, (Symbolic * symbolic, Numeric *numeric, Common *common),
     "value value writes:int", COMMON_BYTES) {
    LIBRARY(free_numeric)(&numeric, common);
    LIBRARY(free_symbolic)(&symbolic, common);
}

MODEL(int, free_symbolic, (Symbolic * *symbolic, Common *common)) {
    if (common && symbolic && *symbolic) {
        __ad_once_free_both(*symbolic, NULL, common);
        *symbolic = NULL;
    }
    return common != NULL;
}

MODEL(int, free_numeric, (Numeric * *numeric, Common *common)) {
    if (common && numeric && *numeric) {
        if (!retire(*numeric, IS_FREED))
            __ad_once_free_both(NULL, *numeric, common);
        *numeric = NULL;
    }
    return common != NULL;
}
