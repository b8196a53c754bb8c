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

static void accumulates(const double *x, double *y, double *work, int n) {
    for (int i = 0; i < n; i++) {
        work[i] += x[i];
        y[i] = work[i] * work[i];
    }
}

static double through_scratch(const double *p) {
    double x[3] = {p[0], p[1], p[2]}, y[3], J[9], work[3] = {p[1], p[2], p[0]};
    __ad_jacobian(accumulates, ad_into, J, ad_width, 2, ad_input, x, 3, ad_output, y, 3, ad_scratch,
                  work, sizeof work, 3);
    return dot(J, J, 9);
}

/* State that old bytes cannot put back: beside a pointer, and behind one. */
static double *history, *state;
static int length;

static double appended(void) {
    history = realloc(history, (size_t)++length * sizeof *history); // NOLINT
    return length;
}
AD_INACTIVE(appended);

static double advanced(void) { return ++*state; }
AD_INACTIVE(advanced);

static void appends(const double *x, double *y, int n) {
    double factor = appended();
    for (int i = 0; i < n; i++)
        y[i] = factor * x[i];
}

static void advances(const double *x, double *y, int n) {
    double factor = advanced();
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

    double work[N] = {0};
    __ad_jacobian(accumulates, ad_into, *J, ad_input, x, n, ad_output, y, n, ad_scratch, work,
                  sizeof work, n);
    check_close("scratch in the last sweep", J[N - 1][N - 1], 2 * x[N - 1], TOL_EXACT);
    check_array("scratch afterwards", work, x, N, 0);
    CHECK_MODES(through_scratch, 3);

    __ad_jacobian(appends, ad_into, *J, ad_input, x, n, ad_output, y, n, n);
    check_close("a list grows once", J[N - 1][N - 1] * length, 1, 0);
    state = calloc(1, sizeof *state);
    __ad_jacobian(advances, ad_into, *J, ad_input, x, n, ad_output, y, n, n);
    check_close("a state advances once", J[N - 1][N - 1] * *state, 1, 0);
    return check_status();
}
