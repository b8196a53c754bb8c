// All sweeps see the same state, and the function's effects happen once.
// RUN: %check
#include "modes.h"

enum { N = 20 };
static double last = -1, cached;

static void remembers(const double *x, double *y, double *clock, int n) {
    *clock += 0.5;
    if (2 * x[n - 1] != last) {
        last = 2 * x[n - 1];
        cached = exp(last);
    }
    for (int i = 0; i < n; i++)
        y[i] = x[i] * cached * *clock;
}

static void draws(const double *x, double *y, int n) {
    double factor = drand48();
    for (int i = 0; i < n; i++)
        y[i] = factor * x[i];
}

int main(void) {
    double x[N], y[N], J[N][N], clock = 1;
    int n = opaque_int(N);
    fill(x, N, 1);
    __ad_jacobian(remembers, ad_into, *J, ad_input, x, n, ad_output, y, n, &clock, n);
    check_close("first sweep", J[0][0], 1.5 * cached, TOL_EXACT);
    check_close("last sweep", J[0][N - 1], 2 * y[0], TOL_EXACT);
    check_close("clock", clock, 1.5, 0);

    srand48(1);
    double first = drand48(), second = drand48();
    srand48(1);
    __ad_jacobian(draws, ad_into, *J, ad_input, x, n, ad_output, y, n, n);
    check_close("one draw for all columns", J[N - 1][N - 1], first, 0);
    check_close("the next draw", drand48(), second, 0);
    return check_status();
}
