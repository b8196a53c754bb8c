// A root has the derivatives of the exact one, in each mode and order, and needs no library.
// RUN: %check
// RUN: not --crash %t singular 2>&1 | FileCheck %s --check-prefix=SINGULAR
// RUN: not --crash %t early 2>&1 | FileCheck %s --check-prefix=EARLY
#include "modes.h"

static void cubic(double *r, const double *u, double p, int halvings) {
    (void)halvings;
    *r = *u * *u * *u - p;
}

static unsigned bisect(double *u, double p, int halvings) {
    double low = 0, high = 4;
    for (int i = 0; i < halvings; i++) {
        *u = (low + high) / 2;
        *(*u * *u * *u < p ? &low : &high) = *u;
    }
    return 4000000000U;
}

static int halvings = 60;

static double root(double p) {
    double u = p; /* a guess, whose derivative must not last */
    // EARLY: small.c:[[@LINE+1]]:{{.*}} error: the solver has left no solution
    double status = __ad_solve(bisect, cubic, ad_inout, &u, 1, p, halvings);
    return status == 4e9 ? u : 0;
}

static double first(double p) { return __ad_autodiff(root, p); }
static double second(double p) { return __ad_autodiff(first, p); }
static double tangent(double p) { return __ad_fwddiff(root, p, 1.0); }

/* Two lines meet; the first pivot is zero. The slope is a global. */
static float slope;

static void lines(float *r, const float *u, const float *p) {
    r[0] = p[0] * u[0] + u[1] - 1;
    r[1] = slope * u[0] + p[1] * u[1];
}

static void meet(float *u, const float *p) {
    float determinant = p[0] * p[1] - slope;
    u[0] = determinant ? p[1] / determinant : 0;
    u[1] = determinant ? -slope / determinant : 0;
}

static void crossing(const float *p, float *u) {
    slope = 2 * p[2];
    // SINGULAR: small.c:[[@LINE+1]]:{{.*}} error: the residual's Jacobian by the unknowns is singular
    __ad_solve(meet, lines, ad_inout, u, 2, p);
}

static void plain_crossing(const float *p, float *u) {
    slope = 2 * p[2];
    meet(u, p);
}

int main(int argc, char **argv) {
    float point[] = {0, 3, 1}, u[2];
    if (argc > 1 && *argv[1] == 's')
        point[0] = 1, point[1] = 2;
    else if (argc > 1)
        halvings = 2;
    double p = opaque(2), r = cbrt(p), got[6], wanted[6];
    check_close("root", root(p), r, TOL_EXACT);
    check_close("reverse", first(p), r / 3 / p, TOL_EXACT);
    check_close("forward", tangent(p), r / 3 / p, TOL_EXACT);
    check_close("second", second(p), -2 * r / 9 / p / p, TOL_EXACT);
    check_close("over forward", __ad_autodiff(tangent, p), -2 * r / 9 / p / p, TOL_EXACT);
    check_close("third", __ad_fwddiff(second, p, 1.0), 10 * r / 27 / p / p / p, TOL_EXACT);
    __ad_jacobian(plain_crossing, ad_into, wanted, ad_input, point, 3, ad_output, u, 2);
    __ad_jacobian(crossing, ad_into, got, ad_forward, ad_input, point, 3, ad_output, u, 2);
    check_array("columns", got, wanted, 6, TOL_FLOAT);
    __ad_jacobian(crossing, ad_into, got, ad_backward, ad_input, point, 3, ad_output, u, 2);
    check_array("rows", got, wanted, 6, TOL_FLOAT);
    return check_status();
}
