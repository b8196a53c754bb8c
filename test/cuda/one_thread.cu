// A thread's own derivative: the device's mathematics, numbers by value, nesting, and long tapes.
// RUN: %check_cuda
// RUN: not %t heap 2>&1 | FileCheck %s --check-prefix=HEAP
// RUN: not %t overlap 2>&1 | FileCheck %s --check-prefix=OVERLAP
// RUN: llc -mcpu=sm_80 -mattr=+ptx80 %t.device.ll -o - | FileCheck %s --check-prefix=PTX
#include "device.h"

enum { N = 40, FUNCTIONS = 24 };

#define ANYWHERE static __host__ __device__

/* Each has a closed form for the host. */
static __device__ void maths(float *x) {
    float a = x[0], b = x[1], sine = 0, cosine = 0, whole = 0;
    sincosf(a, &sine, &cosine);
    float results[FUNCTIONS] = {__expf(a),
                                __logf(b),
                                __sinf(a),
                                __fdividef(a, b),
                                __fmul_rn(a, b),
                                __frcp_rn(a),
                                __saturatef(a - b),
                                rsqrtf(a),
                                rcbrtf(b),
                                normcdff(a),
                                erfinvf(erff(a)),
                                powf(a, b),
                                atan2f(a, b),
                                hypotf(a, b),
                                rhypotf(a, b),
                                norm3df(a, b, a),
                                sine * cosine,
                                fmaxf(a, b),
                                modff(3 * a, &whole),
                                lgammaf(a + b),
                                fabsf(a - b),
                                sinhf(a),
                                log1pf(a),
                                __int_as_float(__float_as_int(b))};
    for (int i = 0; i < FUNCTIONS; i++)
        x[2 + i] = results[i];
}

static void maths_on_host(float *x) {
    float a = x[0], b = x[1];
    float results[FUNCTIONS] = {expf(a),
                                logf(b),
                                sinf(a),
                                a / b,
                                a * b,
                                1 / a,
                                fminf(fmaxf(a - b, 0), 1),
                                1 / sqrtf(a),
                                1 / cbrtf(b),
                                erfcf(-a / sqrtf(2)) / 2,
                                a,
                                powf(a, b),
                                atan2f(a, b),
                                hypotf(a, b),
                                1 / hypotf(a, b),
                                sqrtf(2 * a * a + b * b),
                                sinf(2 * a) / 2,
                                fmaxf(a, b),
                                3 * a - truncf(3 * a),
                                lgammaf(a + b),
                                fabsf(a - b),
                                sinhf(a),
                                log1pf(a),
                                b};
    for (int i = 0; i < FUNCTIONS; i++)
        x[2 + i] = results[i];
}

/* A copy of unknown length goes into a local struct. */
ANYWHERE void moves(float *x) {
    struct {
        float copies[2];
        int count;
    } local = {{}, x[0] < 100 ? 2 : 1};
    __builtin_memcpy(local.copies, x, local.count * sizeof *x);
    x[2] = local.copies[0] * local.copies[1];
}

ANYWHERE double iterate(double x, double rate, int steps) {
    for (int i = 0; i < steps; i++)
        x = sin(x * rate) + 0.1 * __ad_stop(x);
    return x;
}

ANYWHERE double settle(double x) {
    while (x > 0.01)
        x = x * x / 2 + x / 10;
    return x;
}

ANYWHERE double slope(double x) { return __ad_autodiff(iterate, x, ad_const, 1.1, 3); }

/* The adjoint of x[0] is shared by all threads. */
ANYWHERE void by_value(int i, int steps, const double *x, double *dx) {
    dx[i] = __ad_autodiff(iterate, x[i], ad_dup, x[0], &dx[0], steps) +
            __ad_autodiff(settle, x[i]) + __ad_fwddiff(slope, x[i], 1.0) +
            __ad_autodiff(slope, x[i]);
}

static __global__ void by_values(int steps, const double *x, double *dx) {
    by_value(1 + (int)threadIdx.x, steps, x, dx);
}

static void check_by_value(int steps) {
    check_mode<double>(
        "by value", "adjoint", N + 1,
        [&](double *x, double *dx) { by_values<<<1, N>>>(steps, x, dx); },
        [&](double *x, double *dx) {
            for (int i = 1; i <= N; i++)
                by_value(i, steps, x, dx);
        });
}

ANYWHERE void multiply(const float *a, const float *b, float *y) { *y = *a * *b; }

ANYWHERE void nest(const float *a, float *y) {
    float sum = *a;
#pragma nounroll
    for (int i = 0; i < 3; i++)
#pragma nounroll
        for (int j = 0; j < 20; j++)
            sum = sum * sum / 4 + 0.5F;
    *y = sum;
}

// PTX-LABEL: .entry elements(
// PTX-NOT: {{atom\.|red\.|\.local}}
// PTX: End function
extern "C" __global__ void elements(float *a, float *da, float *b, float *db, float *y, float *dy) {
    unsigned i = threadIdx.x;
    // OVERLAP: error: this array overlaps another argument
    // OVERLAP: way out: {{.*}}atomic-adjoints
    __ad_autodiff(multiply, &a[i], &da[i], &b[i], &db[i], &y[i], &dy[i]);
}

// PTX-LABEL: .entry known_tape(
// PTX-NOT: malloc
// PTX: End function
extern "C" __global__ void known_tape(float *x, float *dx) {
    __ad_autodiff(nest, x + threadIdx.x, dx + threadIdx.x, x + threadIdx.x, dx + threadIdx.x);
}

static void check_elements(int second) {
    check_mode<float>(
        "elements", "adjoint", 3 * N,
        [&](float *x, float *dx) {
            elements<<<1, N>>>(x, dx, x + second, dx + second, x + 2 * N, dx + 2 * N);
            known_tape<<<1, N>>>(x, dx);
        },
        [&](float *x, float *dx) {
            for (int i = 0; i < N; i++) {
                __ad_autodiff(multiply, x + i, dx + i, x + second + i, dx + second + i,
                              x + 2 * N + i, dx + 2 * N + i);
                __ad_autodiff(nest, x + i, dx + i, x + i, dx + i);
            }
        });
}

int main(int count, char **words) {
    // HEAP: error: no memory for the tape in the device's heap
    // HEAP: way out: raise cudaLimitMallocHeapSize
    if (count > 1)
        *words[1] == 'h' ? check_by_value(10000000) : check_elements(1);
    CHECK_KERNEL(float, maths, maths_on_host, 2 + FUNCTIONS, 1, 1);
    CHECK_KERNEL(float, moves, moves, 3, 1, 1);
    check_by_value(5);
    check_by_value(400);
    check_elements(N);
    check_elements(0);
    return check_status();
}
