// Derivatives that are huge in earnest: they are divided without any option, and stay right.
// RUN: %clang_ad -O0 -g -fverify-intermediate-code %s -lm -o %t && %t
// RUN: %clang_ad -O2 -fverify-intermediate-code %s -lm -o %t && %t
// RUN: %clang_ad -O0 -S -emit-llvm %s -o - | FileCheck %s
// CHECK-DAG: define internal i64 @{{.*}}straight{{.*}}.gradient.{{[0-9]+}}(ptr noalias
// CHECK-DAG: define internal i64 @{{.*}}stepped{{.*}}.tangent.{{[0-9]+}}(ptr noalias
// CHECK-DAG: define internal i64 @{{.*}}switched{{.*}}.gradient.{{[0-9]+}}(ptr noalias
// CHECK-DAG: define internal i64 @{{.*}}looped{{.*}}.gradient.{{[0-9]+}}(ptr noalias
#include "modes.h"

#define TIMES_4(step, k) step(4 * (k)) step(4 * (k) + 1) step(4 * (k) + 2) step(4 * (k) + 3)
#define TIMES_16(step, k)                                                                          \
    TIMES_4(step, 4 * (k))                                                                         \
    TIMES_4(step, 4 * (k) + 1) TIMES_4(step, 4 * (k) + 2) TIMES_4(step, 4 * (k) + 3)
#define TIMES_80(step, k)                                                                          \
    TIMES_16(step, 5 * (k))                                                                        \
    TIMES_16(step, 5 * (k) + 1)                                                                    \
    TIMES_16(step, 5 * (k) + 2) TIMES_16(step, 5 * (k) + 3) TIMES_16(step, 5 * (k) + 4)
#define TIMES_320(step) TIMES_80(step, 0) TIMES_80(step, 1) TIMES_80(step, 2) TIMES_80(step, 3)

// Small steps, so that the first ones still matter at the end.
#define STEP(k) v[(k) % 5] += sin(v[((k) + 2) % 5] * x[(k) % 3]) * x[((k) + 1) % 3] / (200 + (k));
#define CASE(k)                                                                                    \
    case k:                                                                                        \
        STEP(k) break;
#define LOOP(k)                                                                                    \
    for (int i = 0; i < count + (k) % 2; i++)                                                      \
    STEP(k)

static double straight(const double *x) {
    double v[5] = {1, 2, 3, 4, 5};
    TIMES_320(STEP)
    return v[0] * v[1] + v[2] * v[3] - v[4];
}

static double stepped(const double *x) {
    double v[5] = {1, 2, 3, 4, 5};
    for (int t = 0; t < opaque_int(2); t++) {
        TIMES_320(STEP)
    }
    return v[0] * v[1] + v[2] * v[3] - v[4];
}

static double switched(const double *x) {
    double v[5] = {1, 2, 3, 4, 5};
    for (int t = 0; t < opaque_int(400); t++)
        switch (t * 37 % 330) { TIMES_320(CASE) }
    return v[0] * v[1] + v[2] * v[3] - v[4];
}

static double looped(const double *x) {
    double v[5] = {1, 2, 3, 4, 5};
    int count = opaque_int(2);
    TIMES_80(LOOP, 0)
    TIMES_16(LOOP, 5)
    return v[0] * v[1] + v[2] * v[3] - v[4];
}

int main(void) {
    CHECK_MODES(straight, 3);
    CHECK_MODES(stepped, 3);
    CHECK_MODES(switched, 3);
    CHECK_MODES(looped, 3);
    return check_status();
}
