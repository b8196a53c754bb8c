// A NaN or infinite intermediate that the result does not use must not spoil the gradient.
// RUN: %check
#include <ad.h>

#include "check.h"

__attribute__((noinline)) static void candidates(const double *x, double *c) {
    c[0] = asin(x[0] + x[1]);  /* outside the domain */
    c[1] = log(x[0] - x[1]);   /* likewise */
    c[2] = x[0] * x[1] * x[1]; /* the one that is used */
    c[3] = x[1] / opaque(0);   /* infinite */
}

static double first_finite(const double *x) {
    double c[4];
    candidates(x, c);
    for (int i = 0; i < 4; i++)
        if (isfinite(c[i]))
            return c[i];
    return 0;
}

static double guarded(const double *x) {
    double gap = x[0] - x[1];
    double root = sqrt(gap) * x[0];
    return gap > 0 ? root : gap * gap;
}

int main(void) {
    double x[2] = {opaque(1.5), opaque(2)}, v[2] = {1, 3};

    double a[2] = {0}, want_a[2] = {4, 6};
    check_closed_form(want_a, first_finite, x, 2);
    __ad_autodiff(first_finite, ad_dup, x, a);
    check_array("first_finite, reverse", a, want_a, 2, TOL_EXACT);
    check_close("first_finite, forward", __ad_fwddiff(first_finite, ad_dup, x, v), 22, TOL_EXACT);

    double b[2] = {0}, want_b[2] = {-1, 1};
    check_closed_form(want_b, guarded, x, 2);
    __ad_autodiff(guarded, ad_dup, x, b);
    check_array("guarded, reverse", b, want_b, 2, TOL_EXACT);
    return check_status();
}
