// Equal entry calls share one derivative. Those that differ in a marker, a callback or a global do not.
// RUN: %check
// RUN: %clang_ad -O2 %s %link_ad -lm -o %t && %t
// RUN: %emit_ir -O0 -DONLY_EQUAL | grep -c 'call.*[@.]cosh' | FileCheck %s
// CHECK: {{^1$}}
#include "modes.h"

static double first[1] = {2};

static double scaled(const double *x, double a) { return sinh(a * *x) * *first; }

static double slope_at(double x) {
    double dx = 0;
    __ad_autodiff(scaled, &x, &dx, ad_const, 2.0);
    return dx;
}

static void equal_calls(double *slopes) {
    double x[] = {0.1, 0.2}, dx[] = {0, 0};
    __ad_autodiff(scaled, &x[0], &dx[0], ad_const, 1.0);
    __ad_autodiff(scaled, &x[1], &dx[1], ad_const, 3.0);
    slopes[0] = dx[0], slopes[1] = dx[1], slopes[2] = slope_at(0.4);
}

#ifdef ONLY_EQUAL
void use(double *slopes) { equal_calls(slopes); }
#else
static double second[1] = {3};

static double twice(double x) { return 2 * x; }
static double square(double x) { return x * x; }
static double apply(double (*f)(double), double x) { return f(x); }

int main(void) {
    double slopes[3], by_first = 0, by_second = 0;
    equal_calls(slopes);
    check_array("equal", slopes, (double[]){2 * cosh(0.1), 6 * cosh(0.6), 4 * cosh(0.8)}, 3,
                TOL_EXACT);
    check_close("a shared one, nested", __ad_fwddiff(slope_at, 0.4, 1.0), 8 * sinh(0.8), TOL_EXACT);
    check_close("marker", __ad_autodiff(scaled, ad_const, second, 1.0), 6 * cosh(3), TOL_EXACT);
    check_close("callback", __ad_autodiff(apply, twice, 3.0), 2, 0);
    check_close("another callback", __ad_autodiff(apply, square, 3.0), 6, 0);
    __ad_autodiff(scaled, first, &by_first, ad_const, 1.0);
    __ad_autodiff(scaled, second, &by_second, ad_const, 1.0);
    check_close("global", by_first, 2 * cosh(2) + sinh(2), TOL_EXACT);
    check_close("another global", by_second, 2 * cosh(3), TOL_EXACT);
    return check_status();
}
#endif
