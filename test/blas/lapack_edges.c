// What the table of LAPACK's routines leaves out: signs, failures and budgets.
// REQUIRES: openblas, lapacke
// RUN: %clang_ad -O1 %s -llapacke %openblas -lm -o %t && %t
#include "budget.h"
#include "mixes.h"

#include <lapacke.h>

enum { BY_COLUMNS = LAPACK_COL_MAJOR };

/* The signs of the vectors are those of a plain call, for one side and for a selection too. */
static double signed_vectors(const double *x) {
    double a[6] = {3 + x[0], x[1], x[2], x[3], -1 - x[4], x[5]}, s[2], vt[9], superb[2];
    LAPACKE_dgesvd(BY_COLUMNS, 'N', 'A', 2, 3, a, 2, s, NULL, 1, vt, 3, superb);
    double b[9] = {x[0], x[1], x[2], 0, 2 + x[3], x[4], 0, 0, 5 + x[5]}, w[3], z[3];
    int found = 0, supports[2];
    LAPACKE_dsyevr(BY_COLUMNS, 'V', 'I', 'L', 3, b, 3, 0, 0, 2, 2, 0, &found, w, z, 3, supports);
    return vt[0] + 2 * vt[4] + 3 * vt[5] + z[0] + 2 * z[1] * w[0];
}

/* Two vectors complete this basis. */
static double of_column(const double *x, int column) {
    double a[3] = {x[0], x[1], x[2]}, s, u[9], vt;
    LAPACKE_dgesdd(BY_COLUMNS, 'A', 3, 1, a, 3, &s, u, 3, &vt, 1);
    return s * u[3 * column] * u[3 * column];
}

static double beside_complement(const double *x) { return of_column(x, 0); }
DEFINE_SLOPES(beside_complement, 3)

static double of_tiny_column(double x) {
    double a[2] = {3 * 0x1p-1060, 4 * 0x1p-1060}, tau;
    LAPACKE_dgeqrf(BY_COLUMNS, 2, 1, a, 2, &tau);
    return x * tau * a[1];
}

static double indefinite_factor(double x) {
    double a[4] = {x, 1, 0, -2}, b[2] = {1, 1};
    int pivots[2];
    LAPACKE_dsysv(BY_COLUMNS, 'L', 2, 1, a, 2, pivots, b, 2);
    return a[1];
}

static double origin;

/* The seed of the factor is zero at the point, but its derivative is not. */
static double vanishing_seed(const double *x) {
    double band[4] = {2 + x[0], x[1], 3, 0}, b[2] = {1, 2};
    LAPACKE_dpbsv(BY_COLUMNS, 'L', 2, 1, 1, band, 2, b, 2);
    return b[0] + (x[2] - origin) * log(band[2]);
}
DEFINE_SLOPES(vanishing_seed, 3)

/* Each matrix has a zero as its second pivot, and each status must be 2. */
static double statuses(double x) {
    double a[4][4] = {{x, 0, 1, 0}, {x, 0, 1, 0}, {x, 0, 1, 0}, {x, 0, 0, 0}}, b[2] = {1, 1};
    double on[2][2] = {{x, 0}, {x, 0}}, beside[3] = {0};
    int pivots[2] = {1, 2};
    return x * LAPACKE_dtrtri(BY_COLUMNS, 'U', 'N', 2, a[0], 2) *
           LAPACKE_dgetri(BY_COLUMNS, 2, a[1], 2, pivots) *
           LAPACKE_dgels(BY_COLUMNS, 'N', 2, 2, 1, a[2], 2, b, 2) *
           LAPACKE_dsysv(BY_COLUMNS, 'L', 2, 1, a[3], 2, pivots, b, 2) *
           LAPACKE_dgtsv(BY_COLUMNS, 2, 1, beside, on[0], beside + 1, b, 2) *
           LAPACKE_dptsv(BY_COLUMNS, 2, 1, on[1], beside + 2, b, 2);
}

/* The library scales this system, and leaves the factors scaled. */
static double of_tiny_system(double x) {
    double a[2] = {1e-300 * x, 1e-300}, b[2] = {1e-300, 2e-300};
    LAPACKE_dgels(BY_COLUMNS, 'N', 2, 1, 1, a, 2, b, 2);
    return b[0];
}

/* The elimination has reached b by the time that it fails. */
static double after_failure(double x) {
    double below[2] = {x, 0}, on[3] = {4, 0, 0}, above[2] = {0, 0}, b[3] = {1, 1, 1};
    LAPACKE_dgtsv(BY_COLUMNS, 3, 1, below, on, above, b, 3);
    return b[1];
}

/* The first pivot equals the entry below it, and the second is swapped. */
static double level_pivots(const double *x) {
    double below[2] = {1, 4 + x[0]}, on[3] = {1, x[1], x[2]}, above[2] = {2 + x[3], x[4]};
    double b[3] = {1, 2, x[5]};
    LAPACKE_dgtsv(BY_COLUMNS, 3, 1, below, on, above, b, 3);
    return b[0] * b[2] + on[2] * below[0];
}

/* Copies a matrix onto itself, and then closes the gap between its columns. */
static void compacted(double *x) {
    LAPACKE_dlacpy(BY_COLUMNS, 'U', 2, 2, x, 3, x, 3);
    LAPACKE_dlacpy(BY_COLUMNS, 'A', 1, 3, x, 2, x, 1);
    x[0] *= x[1];
}

static double queried(double x) {
    double best = 0;
    LAPACKE_dgesdd_work(BY_COLUMNS, 'A', 50, 30, NULL, 50, NULL, NULL, 50, NULL, 30, &best, -1,
                        NULL);
    return x * best;
}

enum { N = 6, STEPS = 200 };

static double simulate(double *x) {
    double band[4 * N], a[2 * N], s[2], loss = 0;
    int pivots[N];
    for (int t = 0; t < STEPS; t++) {
        for (int i = 0; i < 4 * N; i++)
            band[i] = (i % 4 == 2) + 1e-3 * sin(x[i / 4]);
        LAPACKE_dgbsv(BY_COLUMNS, N, 1, 1, 1, band, 4, pivots, x, N);
        LAPACKE_dlaset(BY_COLUMNS, 'A', N, 2, x[0], 2, a, N);
        LAPACKE_dlacpy(BY_COLUMNS, 'A', N, 1, x, N, a, N);
        LAPACKE_dgesdd(BY_COLUMNS, 'N', N, 2, a, N, s, NULL, 1, NULL, 1);
        LAPACKE_dlacpy(BY_COLUMNS, 'A', N, 2, band + 2, N + 1, a, N);
        LAPACKE_dgtsv(BY_COLUMNS, 2, 1, band + 1, s, band + 3, a, N);
        LAPACKE_dgels(BY_COLUMNS, 'N', N, 1, 1, a, N, a + N, N);
        LAPACKE_dsyev(BY_COLUMNS, 'V', 'L', 2, a, N, s);
        loss += (s[0] + a[1] * a[1] + a[N + 2]) / STEPS;
    }
    return loss;
}

int main(void) {
    double dx[3] = {0};
    CHECK_MODES(signed_vectors, 6);
    CHECK_MIXES(beside_complement, 3);
    __ad_autodiff(of_column, any_point(), dx, 2);
    check_nan("complement, reverse", dx[0]);
    check_nan("complement, forward", __ad_fwddiff(of_column, any_point(), (double[3]){1}, 2));
    check_close("tiny column", __ad_autodiff(of_tiny_column, 1.0), 1.6 * 0.5, TOL_EXACT);
    check_nan("indefinite factor, reverse", __ad_autodiff(indefinite_factor, 3.0));
    check_nan("indefinite factor, forward", __ad_fwddiff(indefinite_factor, 3.0, 1.0));
    origin = any_point()[2];
    CHECK_MIXES(vanishing_seed, 3);
    check_close("statuses", __ad_autodiff(statuses, 3.0), 64, 0);
    check_close("plain statuses", statuses(1), 64, 0);
    check_nan("scaled system, reverse", __ad_autodiff(of_tiny_system, 1.0));
    check_nan("scaled system, forward", __ad_fwddiff(of_tiny_system, 1.0, 1.0));
    check_nan("failure, reverse", __ad_autodiff(after_failure, 1.0));
    check_nan("failure, forward", __ad_fwddiff(after_failure, 1.0, 1.0));
    CHECK_MODES(level_pivots, 6);
    CHECK_MODES_IN_PLACE(compacted, 5);
    check_close("query", __ad_autodiff(queried, 3.0), queried(1), 0);
    CHECK_BUDGET(simulate, N, 64 * KIB);
    return check_status();
}
