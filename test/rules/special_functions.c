// The less common functions of math.h that likelihoods use, the gamma functions among them.
// RUN: %check
#include <ad.h>

#include "check.h"

enum { N = 10 };

static double terms(const double *x) {
    return lgamma(x[0]) + tgamma(x[1]) + log(erfc(x[2])) + cbrt(x[3]) + hypot(x[4], x[5]) +
           expm1(x[6]) + log1p(x[7]) + atanh(x[8]) + exp2(x[9]);
}

int main(void) {
    const double euler = 0.57721566490153286, pi = 3.14159265358979324;
    double x[N] = {3, 4, 0.5, -8, 3, -4, 0.25, 0.5, 0.5, 2}, dx[N] = {0}, v[N];
    for (int i = 0; i < N; i++)
        x[i] = opaque(x[i]);
    fill(v, N, 1);
    double want[N] = {1.5 - euler,
                      11 - 6 * euler,
                      -2 / sqrt(pi) * exp(-0.25) / erfc(0.5),
                      1.0 / 12,
                      0.6,
                      -0.8,
                      exp(0.25),
                      1 / 1.5,
                      1 / 0.75,
                      4 * log(2)};
    check_closed_form(want, terms, x, N);

    __ad_autodiff(terms, ad_dup, x, dx);
    check_array("reverse", dx, want, N, 1e-10);
    check_close("forward", __ad_fwddiff(terms, ad_dup, x, v), dot(want, v, N), 1e-10);
    return check_status();
}
