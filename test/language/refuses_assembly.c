// Assembly on an active value is refused at its line, unless it is empty or one known instruction.
// REQUIRES: x86_64
// RUN: %check_error
#include "modes.h"

typedef float Quad __attribute__((vector_size(16)));

static double unknown(double x) {
    double a = x, b = x, c = x, d = x;
    // CHECK-DAG: refuses_assembly.c:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}assembly
    __asm__("addsubpd %0, %0" : "+x"(a));
    // CHECK-DAG: also at {{.*}}refuses_assembly.c:[[@LINE+1]]:
    __asm__("sqrtsd %0, %0; mulsd %0, %0" : "+x"(b));
    // CHECK-DAG: also at {{.*}}refuses_assembly.c:[[@LINE+1]]:
    __asm__("sqrtss %0, %0" : "+x"(c)); /* of another type */
    // CHECK-DAG: also at {{.*}}refuses_assembly.c:[[@LINE+1]]:
    __asm__("addsd %%xmm7, %0" : "+x"(d));
    return a + b + c + d;
}

static double untied(double x) {
    double y;
    // CHECK-DAG: refuses_assembly.c:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}assembly
    __asm__("" : "=x"(y) : "x"(x));
    return y;
}

static double undefined_lanes(double x) {
    Quad y;
    // CHECK-DAG: refuses_assembly.c:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}assembly
    __asm__("sqrtss %1, %0" : "=x"(y) : "x"((float)x));
    return y[1];
}

double slopes(double x) {
    return __ad_fwddiff(unknown, x, 1.0) + __ad_autodiff(untied, x) +
           __ad_autodiff(undefined_lanes, x);
}
