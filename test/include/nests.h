/* Checks `void f(double *a, double *b, double *c, int n, int m, int p)` at sizes that reach tuned loops, with arrays
 * that lie apart and that overlap. Both modes must leave the very bits of a plain call. The tangent must agree with
 * finite differences, and the adjoint with the tangent. */
#ifndef NESTS_H
#define NESTS_H

#include "modes.h"

#define NEST(f) static void f(double *a, double *b, double *c, int n, int m, int p)
#define UPTO(i, n) for (int i = 0; i < (n); i++)

#define CHECK_NEST(f)                                                                              \
    for (int trial = 0; open_trial(trial); trial++) {                                              \
        __ad_autodiff(f, DUP(0, nest.adjoint, a), DUP(0, nest.adjoint, b),                         \
                      DUP(0, nest.adjoint, c), nest.n, nest.m, nest.p);                            \
        __ad_fwddiff(f, DUP(1, nest.tangent, a), DUP(1, nest.tangent, b), DUP(1, nest.tangent, c), \
                     nest.n, nest.m, nest.p);                                                      \
        close_trial(#f, f);                                                                        \
    }
#define DUP(mode, shadow, array) ad_dup, nest.x[mode] + nest.array, (shadow) + nest.array

enum { ROOM = 2000, ALL = 3 * ROOM };

typedef void Nest(double *, double *, double *, int, int, int);

static struct {
    int a, b, c, n, m, p;
    double point[ALL], seed[ALL], direction[ALL], x[2][ALL], adjoint[ALL], tangent[ALL];
} nest;

static inline int open_trial(int trial) {
    static const int sizes[][3] = {{21, 37, 19}, {9, 8, 131}, {1, 33, 2},
                                   {0, 9, 9},    {9, -2, 9},  {9, 9, 0}};
    static const int places[][3] = {
        {0, ROOM, 2 * ROOM}, {0, 3, 2 * ROOM}, {0, ROOM, 41}, {0, ROOM + 5, ROOM}};
    if (trial == 6 * 4)
        return 0;
    const int *size = sizes[trial / 4], *place = places[trial % 4];
    nest.a = place[0], nest.b = place[1], nest.c = place[2];
    nest.n = size[0], nest.m = size[1], nest.p = size[2];
    UPTO (i, ALL) {
        nest.x[0][i] = nest.x[1][i] = nest.point[i] = (i * 7919 % 1013 - 500) / 5003.0;
        nest.adjoint[i] = nest.seed[i] = (i * 613 % 997 + 200) / 1001.0;
        nest.tangent[i] = nest.direction[i] = (i * 389 % 991 - 400) / 1003.0;
    }
    return 1;
}

static inline void run_plainly(Nest *volatile f, double *x, double step) {
    UPTO (i, ALL)
        x[i] = nest.point[i] + step * nest.direction[i];
    f(x + nest.a, x + nest.b, x + nest.c, nest.n, nest.m, nest.p);
}

static inline void close_trial(const char *name, Nest *f) {
    static double above[ALL], below[ALL];
    int failures_before = check_failures;
    run_plainly(f, above, 0);
    UPTO (mode, 2)
#ifdef __FAST_MATH__
        check_array("primal", nest.x[mode], above, ALL, TOL_EXACT);
#else
        check_array("primal", nest.x[mode], above, ALL, 0);
#endif
    run_plainly(f, above, 1e-6);
    run_plainly(f, below, -1e-6);
    UPTO (i, ALL)
        above[i] = (above[i] - below[i]) / 2e-6;
    check_array("forward", nest.tangent, above, ALL, TOL_FD);
    check_close("reverse", dot(nest.adjoint, nest.direction, ALL),
                dot(nest.seed, nest.tangent, ALL), 100 * TOL_EXACT);
    name_failures(name, failures_before);
}

#endif
