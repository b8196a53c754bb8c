// Loops and long blocks run without the guards of zero times infinity, and still keep that product at zero.
// RUN: %check
// RUN: %emit_ir -O0 | FileCheck %s
#include "check.h"
#include <ad.h>

enum { N = 40, WIDTH = 3 };

// It only sums, so it runs again after a NaN.
// CHECK-LABEL: define {{.*}}capped{{.*}}.gradient(
// CHECK-NOT: fcmp oeq
// CHECK: fcmp uno
// CHECK: fcmp oeq
static double capped(double a, const double *x, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += fmin(a * x[i], 10);
    return sum;
}

// It has a version for a finite factor.
// CHECK-LABEL: define {{.*}}scale{{.*}}.tangent(
// CHECK: fsub double [[FACTOR:%[0-9]+]], [[FACTOR]]
static void scale(double factor, double *x, int n) {
    for (int i = 0; i < n; i++)
        x[i] *= factor;
}

// Its adjoints of several directions have a version for when none is zero.
static void rows(const double *w, const double *x, int n, double *y) {
    double copy[N];
    for (int j = 0; j < n; j++)
        copy[j] = 2 * x[j];
    y[0] = dot(w, copy, n);
    y[1] = dot(x, x, n);
}

// A recurrence tests each iteration.
static double chain(const double *x, int n) {
    double p = 1;
    for (int i = 0; i < n; i++)
        p = fmin(p * x[i], 2);
    return p;
}

// So does one through memory.
static double running(double *x, int n) {
    for (int i = 1; i < n; i++)
        x[i] = fmin(x[i - 1] * x[i], 2);
    return x[n - 1];
}

// The guarded copy of this block loads its factors again, but not the one that is overwritten.
#define TERM(i) fmin((x[i] + x[(i) + 1]) * x[(i) + 2] * x[(i) + 3], 10)
#define TERMS(i) (TERM(i) + TERM((i) + 1) + TERM((i) + 2) + TERM((i) + 3))
static double block(double *x) {
    double old = x[0];
    x[0] = 0.5;
    return old * (TERMS(0) + TERMS(4) + TERMS(8));
}

static double block_by_hand(const double *x) {
    double copy[N];
    for (int i = 0; i < N; i++)
        copy[i] = i == 6 ? INFINITY : x[i];
    return block(copy);
}

int main(void) {
    int n = opaque_int(N);
    double x[N], dx[2][N] = {{0}}, ones[N];
    fill(x, N, 1);
    for (int i = 0; i < N; i++)
        ones[i] = i != 17;
    double expected = dot(x, ones, N);
    check_close("finite sum", __ad_autodiff(capped, ad_out, 2.0, ad_const, x, n), expected + x[17],
                TOL_EXACT);
    x[17] = INFINITY;
    check_close("sum", __ad_autodiff(capped, ad_out, 2.0, ad_const, x, n), expected, TOL_EXACT);

    x[18] = 0.5;
    __ad_autodiff(chain, ad_dup, x, dx[0], opaque_int(19));
    __ad_autodiff(running, ad_dup, x, dx[0] + 20, opaque_int(19));
    for (int i = 0; i < N; i++)
        check_close("recurrences", dx[0][i], i % 20 == 18 ? 2 : 0, 0);

    const double factors[] = {3, INFINITY};
    for (int k = 0; k < 2; k++) {
        double y[N], single[N] = {0}, wide[WIDTH][N] = {{0}}, factor = opaque(factors[k]);
        fill(y, N, 2);
        single[5] = wide[1][5] = 1;
        __ad_fwddiff(scale, ad_const, factor, ad_dup, y, single, n);
        __ad_fwddiff(scale, ad_width, WIDTH, ad_const, factor, ad_dupv, sizeof *wide, y, wide[0],
                     n);
        for (int i = 0; i < N; i++)
            check_failures +=
                single[i] != (i == 5 ? factor : 0) || wide[1][i] != single[i] || wide[2][i] != 0;
    }

    double w[N], outputs[2], jacobian[2][N];
    fill(x, N, 4);
    fill(w, N, 5);
    w[9] = INFINITY;
    __ad_jacobian(rows, ad_backward, ad_into, jacobian[0], w, ad_input, x, n, n, ad_output, outputs,
                  2);
    for (int i = 0; i < N; i++)
        check_failures += jacobian[0][i] != 2 * w[i] || jacobian[1][i] != 2 * x[i];

    double y[N];
    fill(x, N, 3);
    fill(y, N, 3);
    y[6] = INFINITY;
    __ad_autodiff(block, ad_dup, y, dx[1]);
    check_gradient("block", dx[1], block_by_hand, x, N);
    return check_status();
}
