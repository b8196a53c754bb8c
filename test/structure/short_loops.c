// A loop of four iterations is left to the vectoriser, unless an ordered sum keeps it scalar. Then
// each iteration runs without the guards of its products, and tests for a NaN.
// RUN: %emit_scalar_ir -fno-discard-value-names | FileCheck %s --check-prefix=VECTOR
// RUN: %emit_scalar_ir -fno-discard-value-names -DWITH_VALUE | FileCheck %s --check-prefix=SCALAR
// VECTOR-NOT: label %guarded
// SCALAR: label %guarded
#include <ad.h>

static double quadrature(const double *restrict x, const double *restrict points) {
    double sum = 0;
#pragma nounroll
    for (int i = 0; i < 4; i++) {
        double u = x[0] * points[i] + x[1], v = x[2] * u * u + x[1];
        sum += u * v * (u + v) * (u - v * x[0]);
    }
    return sum;
}

void gradient(const double *x, double *dx, const double *points, double *slopes, double *value) {
#ifdef WITH_VALUE
    __ad_autodiff(quadrature, ad_primal, value, x, dx, points, slopes);
#else
    (void)value;
    __ad_autodiff(quadrature, x, dx, points, slopes);
#endif
}
