// What the table of routines leaves out: NaN under a beta of zero, overlaps, failures and idioms.
// REQUIRES: openblas, lapacke
// RUN: %clang_ad -O1 %s -llapacke %openblas -lm -o %t && %t
// RUN: %clang_ad -O0 -fplugin-arg-ad-no-inline %s -llapacke %openblas -lm -o %t && %t
#include "mixes.h"
#include "widths.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

static double over_nan(const double *x, double beta) {
    double c[4] = {NAN, NAN, INFINITY, NAN};
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, 2, 2, 1, x[4], x, 2, x + 2, 2, beta, c, 2);
    return c[0] * c[3] + c[1] - c[2];
}

static double constant_zero_beta(const double *x) { return over_nan(x, 0); }

static void check_active_zero_beta(void) {
    double dx[5] = {0}, dbeta = 0, along[5] = {1};
    __ad_autodiff(over_nan, ad_dup, any_point(), dx, ad_dup, 0.0, &dbeta);
    check_gradient("under an active beta", dx, constant_zero_beta, any_point(), 5);
    check_close("by beta", dbeta, 0, 0);
    check_close("along beta", __ad_fwddiff(over_nan, any_point(), along, 0.0, 1.0), dx[0],
                TOL_EXACT);
}

static void shifted(double *x) {
    cblas_dcopy(3, x + 1, 1, x, 1);
    cblas_dcopy(4, x, 1, x, 1);
    x[3] *= x[0];
}

/* Elimination, with every operand in one array and the factor in the output. */
static void rows_of_one_matrix(double *x) {
    cblas_daxpy(3, -x[1] / x[0], x, 2, x + 1, 2);
    cblas_dswap(3, x, 2, x + 1, 2);
}

static void scaled_by_dot(const double *in, double *out) { *out *= cblas_ddot(2, in, 1, in, 1); }
static void into_own_input(double *x) { scaled_by_dot(x, x + 1); }

static void check_overlapping_arguments(void) {
    Probe p = probe(any_point(), 2);
    __ad_autodiff(scaled_by_dot, p.x[0], p.adjoint, p.x[0] + 1, p.adjoint + 1);
    __ad_fwddiff(scaled_by_dot, p.x[1], p.tangent, p.x[1] + 1, p.tangent + 1);
    check_in_place_probe("overlapping arguments", &p, into_own_input);
}

/* Each overwrites, under another name, the constant that its product has read. */
static double then_store(const double *c, double *x) {
    double dot = cblas_ddot(2, c, 1, x, 1);
    x[2] = 0;
    return dot;
}

static double then_loop(const double *c, double *x) {
    double dot = cblas_ddot(2, c, 1, x, 1);
    for (int i = 0; i < opaque_int(3); i++)
        x[i] = 0;
    return dot;
}

static double then_blas(const double *c, double *x) {
    double dot = cblas_ddot(2, c, 1, x, 1);
    cblas_dscal(2, 0, x, 2);
    return dot;
}

static double then_fill(const double *c, double *x) {
    double dot = cblas_ddot(2, c, 1, x, 1);
    memset(x, 0, 3 * sizeof *x);
    return dot;
}

#define CHECK_OVERWRITTEN_CONSTANT(f)                                                              \
    do {                                                                                           \
        double x[2][4] = {{1, 2, 3, 4}, {1, 2, 3, 4}}, dx[2][4] = {{0}};                           \
        __ad_autodiff(f, ad_const, x[0] + 2, x[0], dx[0]);                                         \
        __ad_autodiff(f, ad_runtime_activity, x[1] + 2, x[1] + 2, x[1], dx[1]);                    \
        check_array(#f, dx[0], (double[]){3, 4, 0, 0}, 4, 0);                                      \
        check_array(#f " under runtime activity", dx[1], (double[]){3, 4, 0, 0}, 4, 0);            \
    } while (0)

static void check_overwritten_constants(void) {
    CHECK_OVERWRITTEN_CONSTANT(then_store);
    CHECK_OVERWRITTEN_CONSTANT(then_loop);
    CHECK_OVERWRITTEN_CONSTANT(then_blas);
    CHECK_OVERWRITTEN_CONSTANT(then_fill);
}

static double norm_at_origin(const double *x) {
    double y[2] = {x[0] - x[0], 0};
    return cblas_dnrm2(2, y, 1) + x[0];
}

/* A multilayer recurrence: each step overwrites what the one before has read. */
static double recurrence(const double *x) {
    double *h = malloc(2 * sizeof *h), *next = malloc(2 * sizeof *next);
    cblas_dcopy(2, x + 4, 1, h, 1);
    for (int step = 0; step < opaque_int(3); step++) {
        cblas_dgemv(CblasRowMajor, CblasNoTrans, 2, 2, 1, x, 2, h, 1, 0, next, 1);
        for (int i = 0; i < 2; i++)
            h[i] = tanh(next[i]);
    }
    double sum = cblas_ddot(2, h, 1, next, 1);
    free(h);
    free(next);
    return sum;
}
DEFINE_SLOPES(recurrence, 6)

/* A Gaussian's log-density, with the prototypes of <lapack.h>. */
static double log_density(const double *x) {
    double a[4] = {2 + x[0], x[1], NAN, 3 + x[2]}, y[2] = {x[3], x[4]};
    int n = 2, one = 1, info = 0;
    LAPACK_dpotrf("L", &n, a, &n, &info);
    LAPACK_dpotrs("L", &n, &one, a, &n, y, &n, &info);
    return info ? NAN : -0.5 * cblas_ddot(2, y, 1, x + 3, 1) - log(a[0] * a[3]);
}
DEFINE_SLOPES(log_density, 5)

/* The first factorisation fails, and its remains must not reach the derivative. */
static double with_jitter(const double *x) {
    for (double jitter = 0;; jitter += 8) {
        double a[4] = {x[0] + jitter, 3 + x[1], 0, x[2] + jitter};
        if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', 2, a, 2) == 0)
            return a[1] * a[3];
    }
}

static double after_failure(double x) {
    double a[4] = {x, 3, 0, 1};
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', 2, a, 2);
    return a[1];
}

/* Unlike LAPACKE_dgesv, this form solves the first column whatever is in the second. */
static double beside_nan(const double *x) {
    double a[4] = {2, 1, -1, 3}, b[4] = {x[0], x[1], NAN, NAN};
    int pivots[2];
    LAPACKE_dgesv_work(LAPACK_COL_MAJOR, 2, 2, a, 2, pivots, b, 2);
    return b[0] * b[1];
}

static double largest_eigenvalue(const double *x) {
    double a[4] = {x[0], x[1], x[1], 2 + x[2]}, w[2], best = 0;
    int n = 2, size = -1, info = 0;
    LAPACK_dsyev("N", "U", &n, a, &n, w, &best, &size, &info);
    size = (int)best;
    double *work = malloc((size_t)size * sizeof *work);
    LAPACK_dsyev("N", "U", &n, a, &n, w, work, &size, &info);
    free(work);
    return w[1];
}

/* Its eigenvalues are equal at the point, where their sum of squares is still smooth. */
static double repeated_eigenvalues(double x) {
    double a[4] = {x, 0, 0, x}, w[2];
    LAPACKE_dsyev(LAPACK_ROW_MAJOR, 'V', 'L', 2, a, 2, w);
    return w[0] * w[0] + w[1] * w[1];
}

static double (*volatile chosen_norm)(int, const double *, int) = cblas_dnrm2;
static double through_pointer(const double *x) { return chosen_norm(3, x, 1); }

int main(void) {
    CHECK_MODES(constant_zero_beta, 5);
    check_active_zero_beta();
    CHECK_MODES_IN_PLACE(shifted, 4);
    CHECK_WIDTH(rows_of_one_matrix, 6, 3);
    check_overlapping_arguments();
    check_overwritten_constants();
    CHECK_MODES(norm_at_origin, 1);
    CHECK_MIXES(recurrence, 6);
    CHECK_MIXES(log_density, 5);
    CHECK_MODES(with_jitter, 3);
    check_nan("after a failure", __ad_autodiff(after_failure, 1.0));
    CHECK_MODES(beside_nan, 2);
    CHECK_MODES(largest_eigenvalue, 3);
    check_close("equal, reverse", __ad_autodiff(repeated_eigenvalues, 3.0), 12, TOL_EXACT);
    check_close("equal, forward", __ad_fwddiff(repeated_eigenvalues, 3.0, 1.0), 12, TOL_EXACT);
    CHECK_MODES(through_pointer, 3);
    return check_status();
}
