// Solves in a residual, in sparse matrices and under a budget. One that is only called links no library.
// RUN: %clang_ad -O0 %s -lm -o %t && %t
// RUN: %clang_ad -O1 %link_ad %s -lm -o %t && %t
#include "sparse.h"

enum { N = 40 };

static double x[N], y[N], dense[N * N], last;

static void move_to(int point) { fill(x, N, point), last = 1; }

static void square(double *r, const double *u, double p) { *r = *u * *u - p; }
static void unsquare(double *u, double p) { *u = sqrt(p); }

static double root(double p) {
    double u = 1;
    __ad_solve(unsquare, square, ad_inout, &u, 1, p);
    return u;
}

static void outer(double *r, const double *u, double p) { *r = root(*u) * *u - p; }
static void unouter(double *u, double p) { *u = cbrt(p * p); }

static double power(double p) {
    double u = 1;
    __ad_solve(unouter, outer, ad_inout, &u, 1, p);
    return u;
}

static double slope(double p) { return __ad_autodiff(power, p); }

/* The residual alone leaves a global, which the next cell reads. */
static void noted(double *r, const double *u, double p) { *r = (last = *u) * *u - p; }

static void cells(const double *in, double *out, int n) {
    for (int i = 0; i < n; i++)
        out[i] = root(in[i] + in[(i + 1) % n]);
}

static double energy(const double *in, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += root(in[i] + in[(i + 1) % n]);
    return sum;
}

static double lagging(const double *p) {
    double u = 1;
    for (int step = 0; step < 400; step++)
        __ad_solve(unsquare, noted, ad_inout, &u, 1, last * u + 0.01 * *p);
    return u;
}

int main(void) {
    int n = opaque_int(N);
    check_close("nested", slope(8), 1.0 / 3, TOL_EXACT);
    check_close("second", __ad_fwddiff(slope, 8.0, 1.0), -1.0 / 72, TOL_EXACT);
    CHECK_SPARSE(__ad_jacobian, cells, 2L * N, 2, TOL_EXACT, ad_input, x, n, ad_output, y, n, n);
    check_close("entry", dense[1], 0.5 / sqrt(x[0] + x[1]), TOL_EXACT);
    CHECK_SPARSE(__ad_hessian, energy, 3L * N, 4, TOL_EXACT, ad_input, x, n, n);
    check_close("entry", dense[1], -0.25 * pow(x[0] + x[1], -1.5), TOL_EXACT);

    double got = 0;
    __ad_gradient(lagging, ad_into, &got, ad_budget, 30000, ad_input, (double[]){2}, 1);
    check_close("budget", got, 2 / sqrt(1 + 4 * 2), TOL_EXACT); /* of sqrt(1 + 4 p) */

    __ad_solve(unsquare, square, ad_inout, y, n / N, 9.0);
    check_close("plain", y[0], 3, 0);
    return check_status();
}
