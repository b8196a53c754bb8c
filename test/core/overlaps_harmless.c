// Memory that serves twice in turn is no overlap, and neither are two null pointers.
// RUN: %check
// RUN: %clang_ad -O2 %s -lm -o %t && %t inlined
#include "modes.h"

enum { N = 4 };

// The order of accesses is known only in what is inlined.
static double in_turn(double x, double *first, double *second, int n) {
    double sum = 0, total = 0;
    for (int i = 0; i < n; i++)
        first[i] = x;
    for (int i = 0; i < n; i++)
        sum += first[n - 1 - i];
    for (int i = 0; i < n; i++)
        second[i] = sum;
    for (int i = 0; i < n; i++)
        total += second[n - 1 - i];
    return total;
}

// The shadow of each step's array lies partly where that of the step before has been.
static double swapped(double *u, const double *rates, int n) {
    for (int step = 0; step < n; step++) {
        double own[n + 2 * step], *from = u, *to = own;
        for (int k = 0; k < n; k++) {
            for (int i = 0; i < n; i++)
                to[i] = from[i] * rates[i];
            double *old = from;
            from = to;
            to = old;
        }
    }
    return u[0];
}

NOINLINE static double twice(double x, const double *more, double *copy) {
    x = 2 * x + (more ? *more : 0);
    return copy ? *copy = x : x;
}

static double twice_tangent(double x, double dx, const double *more, const double *dmore,
                            double *copy, double *dcopy, double *dresult) {
    *dresult = twice(dx, more ? dmore : NULL, copy ? dcopy : NULL);
    return twice(x, more, copy);
}
AD_TANGENT_RULE(twice, twice_tangent);

static double optional(double x, const double *more, double *copy) {
    return twice(twice(x, more, copy), more, copy);
}

int main(int argc, char **argv) {
    (void)argv;
    double work[N], u[N] = {1}, du[N] = {1}, rates[N] = {2};
    int n = opaque_int(N);
    if (argc > 1)
        check_close("one workspace",
                    __ad_autodiff(in_turn, 1.0, ad_scratch, work, sizeof work, ad_scratch, work,
                                  sizeof work, n),
                    N * N, TOL_EXACT);
    check_close("new shadows", __ad_fwddiff(swapped, u, du, ad_const, rates, n), 1 << N * N,
                TOL_EXACT);
    double *none = n ? NULL : work;
    check_close("null", __ad_fwddiff(optional, 1.0, 1.0, ad_const, none, ad_dup, none, none), 4,
                TOL_EXACT);
    return check_status();
}
