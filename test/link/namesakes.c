// A name that ISO C does not reserve is libm's only if a system header declares it.
// DEFINE: %{compile} = %clang_ad -std=c11 -O2 %s
// RUN: not %{compile} -c -o %t.o 2>&1 | FileCheck %s
// RUN: not %{compile} %link_ad -lm -o %t 2>&1 | FileCheck %s
// RUN: %{compile} -DLIBRARY -flto -c -o %t.library.o
// RUN: %{compile} %t.library.o %link_ad -lm -o %t && %t
// RUN: %{compile} -D_GNU_SOURCE -lm -o %t && %t
// CHECK-DAG: goes into 'gamma', which has no body
// CHECK-DAG: goes into 'y1f', which has no body
// CHECK-DAG: goes into 'sincos', which has no body
#ifdef LIBRARY
double gamma(double beta) { return 1 / (1 - beta * beta); }
float y1f(float x) { return x * x; }
void sincos(double x, double *s, double *c) { *s = x, *c = 2 * x; }
#else
#include "modes.h"

double gamma(double);
void sincos(double, double *, double *);

static double lorentz(const double *x) { return gamma(x[0] / 2); }

static double declared_inside(const double *x) {
    float y1f(float);
    return y1f((float)x[0]);
}

static double modelled(const double *x) {
    double s, c;
    sincos(x[0], &s, &c);
    return s * c;
}

#ifdef _GNU_SOURCE
static double in_double(const double *x) { return y1(x[0]); }
#else
static double in_double(const double *x) { return x[0] * x[0]; }
#endif

int main(void) {
    CHECK_MODES(lorentz, 1);
    CHECK_MODES_LIKE(declared_inside, in_double, any_point(), 1, TOL_FLOAT);
    CHECK_MODES(modelled, 1);
    return check_status();
}
#endif
