// ad_primal, ad_seed, ad_scratch, ad_out and __ad_stop in one call.
// RUN: %check
#include <ad.h>

#include "check.h"

enum { N = 5 };

__attribute__((noinline)) static double model(const double *x, double *work, int n, double gain) {
    for (int i = 0; i < n; i++)
        work[i] = x[i] * x[i];
    return gain * dot(work, x, n) * __ad_stop(x[0]);
}

int main(void) {
    double x[N], dx[N] = {0}, want[N], work[N], y = 0, cubes = 0, gain = opaque(1.5), seed = 3;
    fill(x, N, 1);
    for (int i = 0; i < N; i++) {
        cubes += x[i] * x[i] * x[i];
        want[i] = seed * gain * 3 * x[i] * x[i] * x[0];
    }
    double by_gain = __ad_autodiff(model, ad_primal, &y, ad_seed, seed, ad_dup, x, dx, ad_scratch,
                                   work, sizeof work, opaque_int(N), ad_out, gain);
    check_close("result", y, gain * cubes * x[0], TOL_EXACT);
    check_close("by gain", by_gain, seed * cubes * x[0], TOL_EXACT);
    check_array("by x", dx, want, N, TOL_EXACT);
    return check_status();
}
