// Where LAPACK's outputs jump, at ties, phases and columns that QR skips, a derivative is right or NaN.
// REQUIRES: openblas, reference_blas, lapacke
// RUN: %clang_ad -O1 %s -c -o %t.o
// RUN: %clang %t.o -llapacke %openblas -lm -o %t && %t
// RUN: %clang %t.o -llapacke %reference_blas -lm -o %t && %t
#include "mixes.h"

#include <cblas.h>
#include <complex.h>
#include <lapacke.h>

enum { BY_COLUMNS = LAPACK_COL_MAJOR, BY_ROWS = LAPACK_ROW_MAJOR };

#define CHECK_NAN_AT_ZERO(f, ...)                                                                  \
    check_nan(#f ", reverse", __ad_autodiff(f, 0.0, ##__VA_ARGS__));                               \
    check_nan(#f ", forward", __ad_fwddiff(f, 0.0, 1.0, ##__VA_ARGS__))
#define CHECK_AT_ZERO(f, slope)                                                                    \
    check_close(#f ", reverse", __ad_autodiff(f, 0.0), slope, TOL_EXACT);                          \
    check_close(#f ", forward", __ad_fwddiff(f, 0.0, 1.0), slope, TOL_EXACT)

/* An entry of a logarithm at the identity. Its slope is 1, and the seeds of all outputs are zero. */
static double logarithm(double x, int routine) {
    double a[4] = {1, x, x, 1}, w[2], u[4], vt[4], superb[2], *v = routine < 2 ? a : u;
    int found = 0, supports[4];
    if (routine == 0)
        LAPACKE_dsyev(BY_COLUMNS, 'V', 'L', 2, a, 2, w);
    else if (routine == 1)
        LAPACKE_dsyevd(BY_ROWS, 'V', 'U', 2, a, 2, w);
    else if (routine == 2)
        LAPACKE_dsyevr(BY_COLUMNS, 'V', 'A', 'L', 2, a, 2, 0, 0, 0, 0, 0, &found, w, u, 2,
                       supports);
    else if (routine == 3)
        LAPACKE_dgesvd(BY_COLUMNS, 'S', 'N', 2, 2, a, 2, w, u, 2, vt, 2, superb);
    else
        LAPACKE_dgesdd(BY_COLUMNS, 'A', 2, 2, a, 2, w, u, 2, vt, 2);
    return v[0] * log(w[0]) * v[1] + v[2] * log(w[1]) * v[3];
}

static double complex_logarithm(double x) {
    double complex v[4] = {1, x, x, 1};
    double w[2];
    LAPACKE_zheev(BY_COLUMNS, 'V', 'L', 2, v, 2, w);
    return creal(v[0] * log(w[0]) * conj(v[1]) + v[2] * log(w[1]) * conj(v[3]));
}

/* BLAS skips a term whose factor is zero. */
static double logarithm_by_blas(double x, int scales_first) {
    double v[4] = {1, x, x, 1}, w[2], sum[4] = {0};
    LAPACKE_dsyev(BY_COLUMNS, 'V', 'L', 2, v, 2, w);
    for (int j = 0; j < 2; j++) {
        double scaled[2] = {v[2 * j], v[2 * j + 1]};
        cblas_dscal(2, scales_first ? log(w[j]) : 1, scaled, 1);
        cblas_dger(CblasColMajor, 2, 2, scales_first ? 1 : log(w[j]), v + 2 * j, 1, scaled, 1, sum,
                   2);
    }
    return sum[1];
}

/* This is x, through the vector of a singular value of zero. */
static double recomposed(double x) {
    double a[6] = {1, 0, 0, 0, 0, x}, s[2], u[6], vt[4];
    LAPACKE_dgesdd(BY_COLUMNS, 'S', 3, 2, a, 3, s, u, 3, vt, 2);
    return u[2] * s[0] * vt[2] + u[5] * s[1] * vt[3];
}

/* The gradient is V g(w) V^T too, with g = 0 at the tie. */
static double distance(double x) {
    double a[4] = {1, x, x, 1}, w[2];
    LAPACKE_dsyev(BY_COLUMNS, 'N', 'L', 2, a, 2, w);
    return (w[0] - 1) * (w[0] - 1) + (w[1] - 1) * (w[1] - 1);
}

static double distance_reverse(double x) { return __ad_autodiff(distance, x); }
static double distance_forward(double x) { return __ad_fwddiff(distance, x, 1.0); }

/* These compute vectors at a tie, and do not read them. */

static double only_values(double x) {
    double a[4] = {3 + x, x, x, 3}, b[4] = {1.8, 2.4, x - 2.4, 1.8}, w[2], s[2], u[4], vt[4];
    LAPACKE_dsyev(BY_COLUMNS, 'V', 'L', 2, a, 2, w);
    LAPACKE_dgesdd(BY_COLUMNS, 'S', 2, 2, b, 2, s, u, 2, vt, 2);
    return w[0] * w[1] + s[0] * s[0] + s[1] * s[1];
}

static double only_untied(double x) {
    double a[9] = {1, x, x, x, 1, 0, x, 0, 3}, b[9] = {1, x, x, x, 1, 0, x, 0, 3};
    double w[3], u[9], vt[9];
    LAPACKE_dsyev(BY_COLUMNS, 'V', 'L', 3, a, 3, w);
    LAPACKE_dgesdd(BY_ROWS, 'S', 3, 3, b, 3, w, u, 3, vt, 3);
    return a[6] * a[8] + u[0] * u[6];
}

static int three = 3;
static double origin;

static double only_selected(double x) {
    double a[9] = {1, x, x, x, 1, 0, x, 0, 3}, w[3], z[3];
    int found = 0, supports[2];
    LAPACKE_dsyevr(BY_COLUMNS, 'V', 'I', 'L', three, a, 3, 0, 0, three, three, 0, &found, w, z, 3,
                   supports);
    return z[0] * z[three - 1];
}

/* The first entry of the last vector is near `coupling` / 3, and heev keeps it real. This is its second. */
static double complex of_last_vector(double x, double coupling) {
    double complex v[9] = {1, coupling * (1 + x * I), 0, 0, 2, 1 + x + I, 0, 0, 3};
    double w[3];
    LAPACKE_zheev(BY_COLUMNS, 'V', 'L', 3, v, 3, w);
    return v[7];
}

static double phase(double x, double coupling) {
    double complex z = of_last_vector(x, coupling);
    return atan(cimag(z) / creal(z));
}

/* Without the coupling, this is 1/2 - 1/2 / sqrt(1 + 4 |1 + x + i|^2). */
static double weight(double x, double coupling) {
    double complex z = of_last_vector(x, coupling);
    return creal(z * conj(z));
}

/* Its vectors are those of the identity, and neither has a phase that matters. */
static double lowest_level(const double *x) {
    double complex a[4] = {1, (*x - origin) * (1 + I), 0, 3};
    double w[2];
    LAPACKE_zheev(BY_COLUMNS, 'N', 'L', 2, a, 2, w);
    return w[0] + w[1] * w[1];
}
DEFINE_SLOPES(lowest_level, 1)

/* QR of a matrix whose first column is triangular. */

static double of_r(double x) {
    double a[6] = {2, x, 0, 1, 3, 4}, tau[2];
    LAPACKE_dgeqrf(BY_COLUMNS, 3, 2, a, 3, tau);
    return a[0] * a[3] + a[4];
}

static double of_q(double x, double diagonal) {
    double a[4] = {diagonal, x, 0, 1}, tau[2];
    LAPACKE_dgeqrf(BY_COLUMNS, 2, 2, a, 2, tau);
    LAPACKE_dorgqr(BY_COLUMNS, 2, 2, 2, a, 2, tau);
    return a[1];
}

static double fitted(const double *x) {
    double a[8] = {2, x[0] - origin, 0, origin - x[0], 1, 3, x[1], 1}, b[4] = {1, x[2], 2, 3};
    LAPACKE_dgels(BY_COLUMNS, 'N', 4, 2, 1, a, 4, b, 4);
    return b[0] * b[1] + b[2] * b[3];
}
DEFINE_SLOPES(fitted, 3)

int main(void) {
    for (int routine = 0; routine < 5; routine++) {
        CHECK_NAN_AT_ZERO(logarithm, routine);
    }
    CHECK_NAN_AT_ZERO(complex_logarithm);
    CHECK_NAN_AT_ZERO(logarithm_by_blas, 0);
    CHECK_NAN_AT_ZERO(logarithm_by_blas, 1);
    CHECK_NAN_AT_ZERO(recomposed);
    CHECK_NAN_AT_ZERO(distance_reverse);
    CHECK_NAN_AT_ZERO(distance_forward);
    CHECK_AT_ZERO(only_values, 3 - 4.8);
    CHECK_AT_ZERO(only_untied, 0.5 + 0.5);
    CHECK_AT_ZERO(only_selected, 0.5);
    check_close("phase, reverse", __ad_autodiff(phase, 0.0, ad_const, 1e-6), 1, TOL_FD);
    check_close("phase, forward", __ad_fwddiff(phase, 0.0, 1.0, ad_const, 1e-6), 1, TOL_FD);
    CHECK_NAN_AT_ZERO(phase, ad_const, 1e-12);
    check_close("weight", __ad_autodiff(weight, 0.0, ad_const, 1e-12), 2.0 / 27, TOL_EXACT);
    CHECK_AT_ZERO(of_r, 3 + 0.3);
    CHECK_NAN_AT_ZERO(of_q, ad_const, 1.0);
    CHECK_NAN_AT_ZERO(of_q, ad_const, 0.0);
    origin = any_point()[0];
    CHECK_MIXES(fitted, 3);
    CHECK_MIXES(lowest_level, 1);
    return check_status();
}
