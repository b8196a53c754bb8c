// Under AD_UNROUNDED, integers carry derivatives through arithmetic, calls and memory. The units are
// so fine that the code without its roundings is the reference.
// RUN: %check
// RUN: %clang_ad -O2 -fplugin-arg-ad-collapse-all %s -lm -o %t && %t
#include "budget.h"
#include "mixes.h"

#define FINE 1e7

static double on_grid(double x) {
    return floor(x) + 2 * ceil(x) + 3 * round(x) + 4 * trunc(x) + 5 * rint(x) + 6 * nearbyint(x) +
           7 * (double)lround(x) + 8 * (double)llrint(x) + 9 * floorf((float)x) +
           10 * (double)(unsigned)x;
}
AD_UNROUNDED(on_grid);

static double unmarked(double x) { return floor(x) + (int)x; }
static double both(double x) { return on_grid(x) + unmarked(x); }

static long ticks(double seconds) { return (long)(FINE * seconds); }
AD_UNROUNDED(ticks);

typedef struct {
    long now;
    int events[2];
} Clock;

static long earliest(long a, long b) { return a < b ? a : b; }

static double timed(const double *x) {
    Clock *clock = calloc(1, sizeof *clock), copy;
    for (int i = 0; i < opaque_int(2); i++)
        clock->events[i] = (int)ticks(x[i] * x[i + 1]);
    clock->now = earliest(clock->events[0], 3L * clock->events[1]);
    clock->now += labs(ticks(-x[2])) / 2 - (clock->events[1] << 1);
    memcpy(&copy, clock, sizeof copy);
    clock->events[0] = (int)FINE; /* a constant takes the derivative away */
    double result = x[0] * sin((double)(copy.now + clock->events[0]) / FINE);
    free(clock);
    return result;
}

static double smooth(const double *x) {
    double a = x[0] * x[1], b = x[1] * x[2];
    return x[0] * sin(fmin(a, 3 * b) + x[2] / 2 - 2 * b + 1);
}

DEFINE_SLOPES(timed, 3)
static double smooth_forward(const double *x) { return __ad_fwddiff(smooth, x, inner_direction); }

typedef struct {
    double x;
    long times[2];
} Schedule;

static double in_callers_struct(Schedule *s, int i) {
    s->times[0] = ticks(s->x);
    return (double)s->times[i] / FINE;
}

/* The dividend is above INT_MAX. */
static double ratio(double x) {
    unsigned quotient = (unsigned)(3e9 * x) / (unsigned)(1000 * x * x);
    return quotient;
}
AD_UNROUNDED(ratio);

/* The inner entry call is served while the outer one's copy is half built. */
static double square(double x) { return x * x; }
double slope_of_square(double x) { return __ad_autodiff(square, x); }
static double around_entry_call(double x) { return (double)ticks(x) / FINE + slope_of_square(x); }

static long elapsed;

static double stepping(double *x) {
    elapsed = 0;
    for (int t = 0; t < 2000; t++) {
        elapsed += ticks(1e-3 * (2 + sin(x[0] * x[1])));
        x[0] += 1e-3 * cos((double)elapsed / FINE);
    }
    return (double)elapsed / FINE;
}

int main(void) {
    check_close("forward", __ad_fwddiff(both, opaque(2.3), 1.0), 55, 0);
    check_close("reverse", __ad_autodiff(both, opaque(2.3)), 55, 0);
    CHECK_MODES_LIKE(timed, smooth, any_point(), 3, 1e-5);
    CHECK_MODES_LIKE(timed_forward, smooth_forward, any_point(), 3, 1e-5);
    CHECK_MODES_LIKE(timed_reverse, smooth_forward, any_point(), 3, 1e-5);
    Schedule s = {.x = 2.5}, tangent = {.x = 1}, adjoint = {0};
    check_close("tangent of a member", __ad_fwddiff(in_callers_struct, &s, &tangent, opaque_int(0)),
                1, TOL_EXACT);
    __ad_autodiff(in_callers_struct, &s, &adjoint, opaque_int(0));
    check_close("adjoint of a member", adjoint.x, 1, TOL_EXACT);
    check_close("unsigned", __ad_autodiff(ratio, opaque(1)), -3e6, TOL_EXACT);
    CHECK_BUDGET(stepping, 2, 16 * KIB);
    check_close("around an entry call", __ad_autodiff(around_entry_call, 1.5), 3, TOL_EXACT);
    return check_status();
}
