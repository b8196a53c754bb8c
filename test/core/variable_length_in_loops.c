// A variable-length array of a new size in each pass of a loop that has continue and break.
// RUN: %check
#include <ad.h>

#include "check.h"

enum { N = 7 };

__attribute__((noinline)) static void prefix_products(int n, const double *x, double *p) {
    p[0] = x[0];
    for (int i = 1; i < n; i++)
        p[i] = p[i - 1] * x[i];
}

/* Adds the squares of the first len prefix products, for len = 1, 2, 4, 5 and 6. */
static double windows(const double *x) {
    double total = 0;
    int skip = opaque_int(3), last = opaque_int(6);
    for (int len = 1;; len++) {
        double p[len];
        prefix_products(len, x, p);
        if (len == skip)
            continue;
        for (int i = 0; i < len; i++)
            total += p[i] * p[i];
        if (len == last)
            break;
    }
    return total;
}

int main(void) {
    static const int uses[N] = {5, 4, 3, 3, 2, 1, 0};
    double x[N], dx[N] = {0}, v[N], p[N], want[N] = {0};
    fill(x, N, 3);
    fill(v, N, 4);
    prefix_products(N, x, p);
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++)
            want[j] += uses[i] * 2 * p[i] * p[i] / x[j];
    check_closed_form(want, windows, x, N);

    __ad_autodiff(windows, ad_dup, x, dx);
    check_array("reverse", dx, want, N, TOL_EXACT);
    check_close("forward", __ad_fwddiff(windows, ad_dup, x, v), dot(want, v, N), TOL_EXACT);
    return check_status();
}
