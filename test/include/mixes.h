/* Checks the second derivatives of `double f(const double *x)` in all four mixes of modes. A first
 * derivative is checked against finite differences of `f`, and its own against differences of it. */
#ifndef MIXES_H
#define MIXES_H

#include "modes.h"

/* No entry is zero, so that each input's derivative counts. */
static const double inner_direction[MAX_INPUTS] = {
    0.5,   -1.25,  0.75,  1.5,   -0.25,  1,     -0.5,   1.25,  -0.75,  0.25,  -1.5,   -1,
    0.625, -1.125, 0.875, 1.375, -0.375, 0.125, -0.625, 1.125, -0.875, 0.375, -1.375, -0.125};

/* Defines f_forward and f_reverse: the slope of `f` along `inner_direction`, by each mode. */
#define DEFINE_SLOPES(f, n)                                                                        \
    static double f##_forward(const double *x) { return __ad_fwddiff(f, x, inner_direction); }     \
    static double f##_reverse(const double *x) {                                                   \
        double gradient[n] = {0};                                                                  \
        __ad_autodiff(f, x, gradient);                                                             \
        return dot(gradient, inner_direction, n);                                                  \
    }

/* Checks that `slope` is that of `f` along `inner_direction`, and differentiates it in both modes. */
#define CHECK_SLOPE(slope, f, n)                                                                   \
    do {                                                                                           \
        double gradient[n];                                                                        \
        fd_gradient(f, any_point(), n, gradient);                                                  \
        check_close(#slope, slope(any_point()), dot(gradient, inner_direction, n), TOL_FD);        \
        CHECK_MODES(slope, n);                                                                     \
    } while (0)

#define CHECK_MIXES(f, n)                                                                          \
    do {                                                                                           \
        CHECK_SLOPE(f##_forward, f, n);                                                            \
        CHECK_SLOPE(f##_reverse, f, n);                                                            \
    } while (0)

#endif
