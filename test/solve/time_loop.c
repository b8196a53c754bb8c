// Implicit steps of a rod behind a context: in both modes, under a budget, in halves and at second order.
// REQUIRES: suitesparse
// RUN: %clang_ad -O0 %s -lumfpack -lm -o %t && %t
// RUN: %clang_ad -O2 %s -lumfpack -lm -o %t && %t
// RUN: not --crash %t singular 2>&1 | FileCheck %s
#include "modes.h"

enum { N = 40, STEPS = 60, PARAMETERS = 3 };

typedef struct {
    int n, sweeps;
    double inertia, *u, *old, *flux, *next;
    const double *p;
} Rod;

static void residual(double *r, Rod *rod) {
    const double *u = rod->u, *p = rod->p;
    for (int i = 0; i + 1 < rod->n; i++)
        rod->flux[i] = (p[0] + 0.1 * u[i] * u[i]) * (u[i + 1] - u[i]);
    for (int i = 0; i < rod->n; i++)
        r[i] = rod->inertia * (u[i] - rod->old[i] + 0.02 * p[1] * u[i]) +
               0.1 * ((i ? rod->flux[i - 1] : 0) - (i + 1 < rod->n ? rod->flux[i] : 0));
}

static void relax(Rod *rod) {
    for (int sweep = 0; sweep < 60; sweep++, rod->sweeps++) {
        residual(rod->next, rod);
        for (int i = 0; i < rod->n; i++)
            rod->u[i] -= 0.8 * rod->next[i];
    }
}

static double u[N], old[N], flux[N], next[N];
static Rod rod = {N, 0, 1, u, old, flux, next, NULL};

static double run(Rod *own, const double *p) {
    double sum = 0;
    own->p = p;
    for (int i = 0; i < own->n; i++)
        own->u[i] = p[2] * sin(0.3 * i);
    for (int step = 0; step < STEPS; step++) {
        memcpy(own->old, own->u, own->n * sizeof *own->u);
        // CHECK: time_loop.c:[[@LINE+1]]:{{.*}} error: the residual's Jacobian by the unknowns is singular
        __ad_solve(relax, residual, ad_inout, own->u, own->n, own);
        sum += own->u[step % N] * own->u[3] + own->flux[5];
    }
    return sum;
}

static double loss(const double *p) { return run(&rod, p); }

static double slope(const double *p) {
    double gradient[PARAMETERS];
    __ad_gradient(run, ad_into, gradient, ad_context, &rod, ad_input, p, PARAMETERS);
    return gradient[0];
}

int main(int argc, char **argv) {
    (void)argv;
    double p[PARAMETERS], got[PARAMETERS * PARAMETERS], wanted[PARAMETERS], value[1];
    fill(p, PARAMETERS, 1);
    rod.inertia = argc == 1;
    __ad_gradient(run, ad_into, wanted, ad_context, &rod, ad_input, p, PARAMETERS);
    check_true("the solver runs once", rod.sweeps == 60 * STEPS);
    check_gradient("reverse", wanted, loss, p, PARAMETERS);
    __ad_gradient(run, ad_into, got, ad_budget, 40000, ad_context, &rod, ad_input, p, PARAMETERS);
    check_array("budget", got, wanted, PARAMETERS, TOL_EXACT);
    double across[PARAMETERS] = {0, 1, 0}, along[PARAMETERS] = {1, 0, 0};
    __ad_fwddiff(run, ad_width, 2, ad_tangent, got, ad_primal, value, ad_context, &rod, ad_dup, p,
                 along, across);
    check_array("forward", got, wanted, 2, TOL_EXACT);
    check_close("value", *value, loss(p), TOL_EXACT);
    memset(got, 0, sizeof got);
    ad_tape *tape = __ad_augment(run, ad_context, &rod, ad_dup, p, got);
    __ad_reverse(run, tape, ad_context, &rod, ad_dup, p, got);
    check_array("halves", got, wanted, PARAMETERS, TOL_EXACT);
    __ad_hessian(run, ad_into, got, ad_context, &rod, ad_input, p, PARAMETERS);
    check_gradient("second order", got, slope, p, PARAMETERS);
    return check_status();
}
