// Matrices and factors that the caller has made, on threads, and in a Jacobian of several sweeps.
// REQUIRES: openmp
// RUN: %clang_ad -O1 -fopenmp %s -lklu -lumfpack -lcholmod -lm -o %t && %t
#include "modes.h"

#include <suitesparse/cholmod.h>
#include <suitesparse/klu.h>
#include <suitesparse/umfpack.h>

/* The matrix is (4 1; 1 3), so (1, 2) gives the solution (1, 7) / 11. */
static int starts[] = {0, 2, 4}, rows[] = {0, 1, 0, 1};
static const double by_side[] = {3 / 11.0, -1 / 11.0};

static double first_unknown(cholmod_sparse *a, cholmod_dense *b, cholmod_factor *factor,
                            cholmod_common *common) {
    cholmod_factorize(a, factor, common);
    cholmod_dense *x = cholmod_solve(CHOLMOD_A, factor, b, common);
    double first = *(double *)x->x;
    cholmod_free_dense(&x, common);
    return first;
}

static void check_cholmod(void) {
    const double want[] = {-3 / 121.0, 0, -20 / 121.0, 7 / 121.0};
    double entries[] = {4, 1, 1, 3}, side[] = {1, 2}, da[2][4] = {0}, db[2][2] = {0};
    cholmod_common common;
    cholmod_start(&common);
    cholmod_sparse a = {2, 2, 4, starts, rows, .x = entries, .stype = 1, .xtype = 1, .packed = 1};
    cholmod_dense b = {2, 1, 2, 2, side, .xtype = CHOLMOD_REAL};
    cholmod_factor *factor = cholmod_analyze(&a, &common);
    __ad_autodiff(first_unknown, ad_wrt, entries, da[0], 4, ad_wrt, side, db[0], 2, ad_context, &a,
                  ad_context, &b, ad_context, factor, ad_context, &common);
    cholmod_sparse a_shadow = a;
    cholmod_dense b_shadow = b;
    a_shadow.x = da[1];
    b_shadow.x = db[1];
    __ad_autodiff(first_unknown, &a, &a_shadow, &b, &b_shadow, ad_const, factor, ad_const, &common);
    for (int k = 0; k < 2; k++) {
        check_array("by the upper triangle", da[k], want, 4, TOL_EXACT);
        check_array("by the right side", db[k], by_side, 2, TOL_EXACT);
    }
}

static double on_threads(const double *a, const double *b, void *numeric) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
    for (int k = 0; k < 8; k++) {
        double x[2];
        umfpack_di_solve(UMFPACK_A, starts, rows, a, x, b, numeric, NULL, NULL);
        sum += x[0] / 8;
    }
    return sum;
}

static double refined(const double *a, const double *b, void *numeric) {
    double x[2];
    umfpack_di_solve(UMFPACK_A, starts, rows, a, x, b, numeric, NULL, NULL);
    return x[0];
}

static void check_umfpack(void) {
    const double want[] = {-3 / 121.0, 1 / 121.0, -21 / 121.0, 7 / 121.0};
    double a[] = {4, 1, 1, 3}, b[] = {1, 2}, da[2][4] = {0}, db[2][2] = {0};
    void *symbolic = NULL, *numeric = NULL;
    umfpack_di_symbolic(2, 2, starts, rows, a, &symbolic, NULL, NULL);
    umfpack_di_numeric(starts, rows, a, symbolic, &numeric, NULL, NULL);
    __ad_autodiff(refined, a, da[0], b, db[0], ad_const, numeric);
    __ad_autodiff(on_threads, a, da[1], b, db[1], ad_const, numeric);
    for (int k = 0; k < 2; k++) {
        check_array("by the entries", da[k], want, 4, TOL_EXACT);
        check_array("by the right side", db[k], by_side, 2, TOL_EXACT);
    }
}

static void solve_and_spoil(const double *b, double *x, klu_symbolic *symbolic,
                            klu_numeric *numeric, klu_common *common) {
    memcpy(x, b, 2 * sizeof *x);
    klu_solve(symbolic, numeric, 2, 1, x, common);
    klu_refactor(starts, rows, (double[]){1, 0, 0, 1}, symbolic, numeric, common);
}

static void check_klu(void) {
    double a[] = {4, 1, 1, 3}, b[] = {1, 2}, x[2], inverse[4];
    klu_common common;
    klu_defaults(&common);
    klu_symbolic *symbolic = klu_analyze(2, starts, rows, &common);
    klu_numeric *numeric = klu_factor(starts, rows, a, symbolic, &common);
    __ad_jacobian(solve_and_spoil, ad_into, inverse, ad_forward, ad_width, 1, ad_input, b, 2,
                  ad_output, x, 2, symbolic, numeric, &common);
    check_array("inverse", inverse, (double[]){3 / 11.0, -1 / 11.0, -1 / 11.0, 4 / 11.0}, 4,
                TOL_EXACT);
}

int main(void) {
    check_cholmod();
    check_umfpack();
    check_klu();
    return check_status();
}
