/* Checks `double f(const double *x)` in every way that a library's rules can be called. */
#ifndef ALL_MODES_H
#define ALL_MODES_H

#include "mixes.h"

/* Both modes, with two directions in split mode and in forward mode, and with activity left to run time. */
#define CHECK_FIRST_ORDER(f, n)                                                                    \
    do {                                                                                           \
        CHECK_MODES(f, n);                                                                         \
        const double *x = any_point();                                                             \
        double want[n], first[n] = {0}, second[n] = {0}, late[n] = {0}, slopes[2];                 \
        __ad_autodiff(f, ad_runtime_activity, x, late);                                            \
        fd_gradient(f, x, n, want);                                                                \
        check_array(#f ", run-time activity", late, want, n, TOL_FD);                              \
        ad_tape *tape = __ad_augment(f, ad_width, 2, x, first, second);                            \
        __ad_reverse(f, tape, ad_width, 2, ad_seed, 1.0, -1.0, x, first, second);                  \
        check_array(#f ", first adjoint", first, want, n, TOL_FD);                                 \
        for (int i = 0; i < n; i++)                                                                \
            check_close(#f ", second adjoint", -second[i], want[i], TOL_FD);                       \
        __ad_fwddiff(f, ad_width, 2, ad_tangent, slopes, x, inner_direction, want);                \
        check_close(#f ", first tangent", slopes[0], dot(want, inner_direction, n), TOL_FD);       \
        check_close(#f ", second tangent", slopes[1], dot(want, want, n), TOL_FD);                 \
    } while (0)

#endif
