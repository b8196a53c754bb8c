// An outer derivative keeps the vectors of an inner one's directions: in memory that it lays out, in the
// caller's shadows, through masks, conversions and branches on a lane, and at third order.
// RUN: %check
// RUN: %clang_ad -O2 -fplugin-arg-ad-collapse-all %s -lm -o %t && %t
// RUN: %emit_ir -O0 | FileCheck %s
#include "check.h"
#include <ad.h>

enum { N = 5, M = 7, WEIGHTS = M * N };

static void layer(const double *w, int m, const double *x, double *y) {
    float hidden[M];
    double wide[M];
    for (int i = 0; i < m; i++) {
        double sum = 0;
        for (int j = 0; j < N; j++)
            sum += w[i * N + j] * x[j];
        wide[i] = sum > 2.5 ? sin(sum) : fmax(sum * sum, 1);
        hidden[i] = (float)x[i % N];
    }
    for (int i = 0; i < m; i++)
        y[i] = wide[i] * wide[m - 1 - i] - w[i] * hidden[i];
}

static double x[N];
static int rows;

static double of_jacobian(const double *w) {
    double y[M], matrix[M * N], sum = 0;
    __ad_jacobian(layer, ad_into, matrix, w, rows, ad_input, x, N, ad_output, y, M);
    for (int i = 0; i < M * N; i++)
        sum += (i + 1) * matrix[i] * matrix[i];
    return sum / 1000;
}

static double product(const double *w, double a) {
    for (int i = 0; i < rows; i++)
        a = a * w[i] + sin(a);
    return a;
}

static double of_sweep(const double *w) {
    double d[3];
    __ad_fwddiff(product, ad_width, 3, ad_tangent, d, ad_const, w, w[7], w[8], 1.0, w[9]);
    return d[0] > d[2] ? d[0] * d[1] : d[2] * d[2];
}

#define SLOPES(f)                                                                                  \
    static double f##_along(const double *w) {                                                     \
        double g[WEIGHTS] = {0};                                                                   \
        __ad_autodiff(f, ad_dup, w, g);                                                            \
        return dot(g, w, WEIGHTS) / 10;                                                            \
    }

SLOPES(of_jacobian)
SLOPES(of_sweep)

#define CHECK_MODES(f)                                                                             \
    do {                                                                                           \
        double g[WEIGHTS] = {0};                                                                   \
        __ad_autodiff(f, ad_dup, w, g);                                                            \
        check_gradient(#f, g, f, w, WEIGHTS);                                                      \
        check_close(#f ", forward", __ad_fwddiff(f, ad_dup, w, v), dot(g, v, WEIGHTS), 1e-11);     \
    } while (0)

// CHECK-LABEL: define {{.*}}of_jacobian{{.*}}.gradient(
// CHECK-DAG: load <5 x double>
// CHECK-DAG: @llvm.vector.reduce.fadd.v5f64
// CHECK: ret {
int main(void) {
    double w[WEIGHTS], v[WEIGHTS];
    rows = opaque_int(M);
    fill(x, N, 1);
    fill(w, WEIGHTS, 2);
    fill(v, WEIGHTS, 3);
    CHECK_MODES(of_jacobian);
    CHECK_MODES(of_sweep);
    CHECK_MODES(of_jacobian_along);
    CHECK_MODES(of_sweep_along);
    return check_status();
}
