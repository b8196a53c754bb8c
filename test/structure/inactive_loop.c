// A loop without anything active runs once, forwards, and leaves nothing on the tape.
// RUN: %emit_scalar_ir | FileCheck %s --implicit-check-not='{{@__ad_tape|br i1}}'
#include <ad.h>

static double over_root(double x, double square) {
    double root = 1 / 1024.0;
    do
        root = root * (1.5 - square * root * root * 0.5);
    while (1 - square * root * root > 1e-9);
    return x * x * root;
}

// CHECK-LABEL: define {{.*}} @gradient(
// CHECK: 1.500000e+00
// CHECK: br i1
// CHECK-NOT: 1.500000e+00
// CHECK: ret double
double gradient(double x, double square) { return __ad_autodiff(over_root, x, ad_const, square); }
