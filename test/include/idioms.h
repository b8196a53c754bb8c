/* Checks `double f(const double *x)` in both modes, under a width, and at second order in each mix.
 * The derivatives come from a reference, which computes the same in plain C. */
#ifndef IDIOMS_H
#define IDIOMS_H

#include "mixes.h"

#include <stdint.h>

enum { INPUTS = 4 };

/* Macros, so that no option keeps them from being inlined. */
#define BITS(x) __builtin_bit_cast(uint64_t, (double)(x))
#define DOUBLE(bits) __builtin_bit_cast(double, (uint64_t)(bits))
#define BITSF(x) __builtin_bit_cast(uint32_t, (float)(x))
#define FLOAT(bits) __builtin_bit_cast(float, (uint32_t)(bits))

#define DEFINE_IDIOM(f, reference, tolerance)                                                      \
    DEFINE_SLOPES(f, INPUTS)                                                                       \
    static double f##_plain(const double *x) { return reference(x); }                              \
    static double f##_plain_slope(const double *x) {                                               \
        return __ad_fwddiff(f##_plain, x, inner_direction);                                        \
    }                                                                                              \
    static void check_##f(void) {                                                                  \
        double lanes[2][INPUTS] = {0}, want[INPUTS], slopes[2], result = 0;                        \
        CHECK_MODES_LIKE(f, reference, any_point(), INPUTS, tolerance);                            \
        CHECK_MODES_LIKE(f##_forward, f##_plain_slope, any_point(), INPUTS, tolerance);            \
        CHECK_MODES_LIKE(f##_reverse, f##_plain_slope, any_point(), INPUTS, tolerance);            \
        fd_gradient(reference, any_point(), INPUTS, want);                                         \
        __ad_autodiff(f, ad_width, 2, ad_seed, 0.0, 1.0, ad_dup, any_point(), lanes[0], lanes[1]); \
        check_array(#f ", reverse lane", lanes[1], want, INPUTS, tolerance);                       \
        __ad_fwddiff(f, ad_width, 2, ad_primal, &result, ad_tangent, slopes, ad_dup, any_point(),  \
                     lanes[0], inner_direction);                                                   \
        check_close(#f ", idle lane", slopes[0], 0, 0);                                            \
        check_close(#f ", forward lane", slopes[1], dot(want, inner_direction, INPUTS),            \
                    tolerance);                                                                    \
        check_close(#f ", value", result, f(any_point()), 0);                                      \
    }

#endif
