// The adjoint of `*p += x` stays where it is, unless the old or the new value has another use.
// RUN: %check
#include "modes.h"

static double returns_new(double *p, double x) { return *p += x * x; }

static double returns_old(double *p, double x) {
    double old = *p;
    *p = old + x * x;
    return old;
}

static void uses_both(double *v) {
    v[1] *= returns_new(v, v[2]);
    v[2] *= returns_old(v, v[1]);
}

int main(void) {
    double p = 1, dp = 10;
    check_close("new, by x", __ad_autodiff(returns_new, &p, &dp, 3.0), 66, 0);
    check_close("new, by *p", dp, 11, 0);
    check_close("old, by x", __ad_autodiff(returns_old, &p, &dp, 3.0), 66, 0);
    check_close("old, by *p", dp, 12, 0);
    CHECK_MODES_IN_PLACE(uses_both, 3);
    return check_status();
}
