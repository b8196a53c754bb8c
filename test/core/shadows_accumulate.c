// Input shadows are added to, seeds of overwritten outputs come back zero, and arguments may alias.
// RUN: %check
#include <ad.h>

#include "check.h"

enum { N = 3 };

__attribute__((noinline)) static void multiply(const double *a, const double *b, double *y, int n) {
    for (int i = 0; i < n; i++)
        y[i] = -a[i] * b[i];
}

int main(void) {
    int n = opaque_int(N);
    double a[N], b[N], y[N] = {0}, da[N] = {10, 20, 30}, db[N] = {0}, dy[N], want[N], zero[N] = {0};
    fill(a, N, 1);
    fill(b, N, 2);

    for (int call = 1; call <= 2; call++) {
        for (int i = 0; i < N; i++)
            dy[i] = i + 1;
        __ad_autodiff(multiply, ad_dup, a, da, ad_dup, b, db, ad_dup, y, dy, n);
        for (int i = 0; i < N; i++)
            want[i] = 10 * (i + 1) - call * (i + 1) * b[i];
        check_array("input shadow", da, want, N, TOL_EXACT);
        check_array("seed afterwards", dy, zero, N, 0);
    }
    for (int i = 0; i < N; i++)
        want[i] = -a[i] * b[i];
    check_array("primal", y, want, N, TOL_EXACT);

    /* One array as both inputs and as the output: a = -a * a. */
    double after[N];
    for (int i = 0; i < N; i++) {
        da[i] = i + 1;
        want[i] = -2 * a[i] * (i + 1);
        after[i] = -a[i] * a[i];
    }
    __ad_autodiff(multiply, ad_dup, a, da, ad_dup, a, da, ad_dup, a, da, n);
    check_array("in place", da, want, N, TOL_EXACT);
    check_array("in place, primal", a, after, N, TOL_EXACT);
    return check_status();
}
