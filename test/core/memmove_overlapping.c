// memmove between overlapping ranges of the caller's array, upwards and downwards.
// RUN: %check
#include <ad.h>
#include <string.h>

#include "check.h"

enum { N = 8 };
static const double weight[N] = {1, -2, 3, 5, -7, 11, 13, 17};

__attribute__((noinline)) static void shift(double *v, int n, int up, int down) {
    for (int i = 0; i < n; i++)
        v[i] *= v[i];
    memmove(v + up, v, (size_t)(n - up) * sizeof *v);
    memmove(v, v + down, (size_t)(n - down) * sizeof *v);
}

static double loss(const double *x) {
    double v[N];
    memcpy(v, x, sizeof v);
    shift(v, N, 3, 1);
    return dot(weight, v, N);
}

int main(void) {
    static const int source[N] = {1, 2, 0, 1, 2, 3, 4, 4};
    double x[N], v[N], dv[N], want[N] = {0}, tangent[N];
    fill(x, N, 1);
    for (int i = 0; i < N; i++)
        want[source[i]] += 2 * x[source[i]] * weight[i];
    check_closed_form(want, loss, x, N);

    memcpy(v, x, sizeof v);
    memcpy(dv, weight, sizeof dv);
    __ad_autodiff(shift, ad_dup, v, dv, opaque_int(N), opaque_int(3), opaque_int(1));
    check_array("reverse", dv, want, N, TOL_EXACT);
    check_close("primal", dot(weight, v, N), loss(x), TOL_EXACT);

    memcpy(v, x, sizeof v);
    fill(tangent, N, 2);
    memcpy(dv, tangent, sizeof dv);
    __ad_fwddiff(shift, ad_dup, v, dv, opaque_int(N), opaque_int(3), opaque_int(1));
    check_close("forward", dot(weight, dv, N), dot(want, tangent, N), TOL_EXACT);
    return check_status();
}
