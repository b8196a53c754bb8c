// A sparse call may stand in a differentiated function only where nothing of it is active.
// RUN: %clang_ad -O1 %s -lm -o %t && %t
// RUN: not %clang_ad -DACTIVE -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %clang_ad -DGLOBAL -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
#include "modes.h"

double gain; // active, and other files can name it

static void product(const double *x, double *y) {
    *y = x[0] * x[1];
#ifdef GLOBAL
    *y *= gain;
#endif
}

static double scaled(double a) {
    double x[] = {2, 3}, y = 0;
#ifdef ACTIVE
    x[1] = a;
#endif
    gain = a * a;
    ad_sparse matrix = {0};
    // CHECK: nested.c:[[@LINE+1]]:{{.*}} error: a sparse Jacobian or Hessian cannot be differentiated again
    __ad_jacobian(product, ad_into, &matrix, ad_input, x, 2, ad_output, &y, 1);
    a = gain * matrix.values[0];
    ad_sparse_free(&matrix);
    return a;
}

int main(void) {
    check_close("slope", __ad_autodiff(scaled, 5.0), 30, 0);
    return check_status();
}
