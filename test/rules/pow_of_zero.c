// pow with a run-time exponent has a finite derivative at a base of exactly zero.
// RUN: %check
#include <ad.h>

#include "check.h"

/* p = {concentration, exponent, gain} */
static double response(const double *p) {
    double a = pow(p[0], p[1]);
    return p[2] * a / (1 + a);
}

static double series(const double *x) {
    double s = 0;
    for (int k = 0; k < opaque_int(4); k++)
        s += (k + 2) * pow(x[0], k);
    return s;
}

int main(void) {
    for (int e = 1; e <= 2; e++) {
        double p[3] = {opaque(0), opaque(e), opaque(2.5)}, dp[3] = {0}, v[3] = {1, 1, 1};
        double want[3] = {e == 1 ? 2.5 : 0, 0, 0};
        check_closed_form(want, response, p, 3);
        __ad_autodiff(response, ad_dup, p, dp);
        check_array("response, reverse", dp, want, 3, TOL_EXACT);
        check_close("response, forward", __ad_fwddiff(response, ad_dup, p, v), want[0], TOL_EXACT);
    }

    double x = opaque(0), dx = 0, want = 3;
    check_closed_form(&want, series, &x, 1);
    __ad_autodiff(series, ad_dup, &x, &dx);
    check_close("series", dx, want, TOL_EXACT);
    return check_status();
}
