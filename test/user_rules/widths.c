// A rule for one direction serves several.
// REDEFINE: %{flags} = %S/Inputs/library.c
// RUN: %check
#include "Inputs/rules.h"
#include "modes.h"

enum { N = 3 };

static double f(const double *x) {
    double y[N];
    scaled_squares(N, cube(x[2]), x, y);
    return y[0] * y[1];
}

static double g(const double *x) { return cube(x[0] * x[1]); }

int main(void) {
    double x[N], first[N] = {0}, second[N] = {0}, slopes[2];
    fill(x, N, 1);
    __ad_autodiff(f, ad_width, 2, ad_seed, 1.0, -2.0, ad_dup, x, first, second);
    check_close("augmented rules", rule_calls, 1, 0);
    for (int i = 0; i < N; i++)
        second[i] /= -2;
    check_gradient("first", first, f, x, N);
    check_gradient("second", second, f, x, N);

    double axes[2][N] = {{1, 0}, {0, 1}};
    __ad_fwddiff(g, ad_width, 2, ad_tangent, slopes, ad_dup, x, axes[0], axes[1]);
    check_gradient("forward", slopes, g, x, 2);
    return check_status();
}
