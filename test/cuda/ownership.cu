// An adjoint is added plainly only where no other thread adds to it. The launcher sees any race.
// RUN: %check_cuda
// RUN: llc -mcpu=sm_80 -mattr=+ptx80 %t.device.ll -o - | FileCheck %s
#include "device.h"

enum { BLOCK = 8, BLOCKS = 3, N = BLOCK * BLOCKS, SIZE = 4 * N };

/* Each body is for thread `t` of block `b`. It reads `x` and writes `y`. */
#define BODY(name)                                                                                 \
    static __host__ __device__ void name(int b, int t, [[maybe_unused]] int n,                     \
                                         const float *__restrict__ x, float *__restrict__ y)
#define KERNEL(name)                                                                               \
    extern "C" __global__ void name##_adjoint(int n, float *x, float *dx, float *y, float *dy) {   \
        __ad_autodiff(name, blockIdx.x, threadIdx.x, n, x, dx, y, dy);                             \
    }

// CHECK-LABEL: .entry strided_adjoint(
// CHECK-NOT: {{atom\.|red\.|\.local|malloc}}
// CHECK: End function
BODY(strided) {
    for (int i = b * BLOCK + t; i < n; i += N)
        y[i] = x[2 * i] * expf(x[2 * i + 1]);
}
KERNEL(strided)

// CHECK-LABEL: .entry all_pairs_adjoint(
// CHECK-NOT: {{\.local|malloc}}
// CHECK: End function
BODY(all_pairs) {
    for (int i = b * BLOCK + t; i < n; i += N) {
        float sum = 0;
        for (int j = 0; j < n; j++)
            sum += j == i ? 0 : 1 / (1 + x[i] * x[j]);
        y[i] = sum;
    }
}
KERNEL(all_pairs)

BODY(next_element) {
    int i = b * BLOCK + t;
    y[i] = x[2 * i] * x[2 * i + 2];
}
KERNEL(next_element)

/* All threads read at the index at which only one stores. */
BODY(first_stores) {
    float value = x[b];
    y[N + b * BLOCK + t] = value * value;
    if (t == 0)
        y[b] = value;
}
KERNEL(first_stores)

/* The index is the thread's own in its block's part of `y` only. */
BODY(own_in_block) {
    float *part = y + b * BLOCK;
    part[t] = x[t] * x[t];
}
KERNEL(own_in_block)

/* The store is at the index of the last iteration alone. */
BODY(last_index) {
    int i = b * BLOCK + t, end = i + n / N;
    float product = x[i];
    while (i < end)
        product *= x[++i];
    y[i] = product;
}
KERNEL(last_index)

/* Two threads have each index, and store to different places. */
BODY(either_half) {
    int i = (b * BLOCK + t) / 2;
    if (t % 2)
        y[i] = sinf(x[i]);
    if (t % 2 == n % 2)
        y[i + N] = x[i] * x[i];
}
KERNEL(either_half)

// CHECK-LABEL: .entry second_output_adjoint(
// CHECK-NOT: {{atom\.|red\.}}
// CHECK: End function
BODY(second_output) {
    int i = b * BLOCK + t;
    y[i] = sinf(x[2 * i]);
    if (n % 2 == t % 2)
        y[i + N] = cosf(x[2 * i + 1]);
}
KERNEL(second_output)

BODY(square) { y[b * BLOCK + t] = x[b * BLOCK + t] * x[b * BLOCK + t]; }

/* Each call by itself reads at its own index. */
static __host__ __device__ void shifted(int b, int t, float *x, float *dx, float *y, float *dy) {
    __ad_autodiff(square, b, t, 0, x + 1, dx + 1, y + N, dy + N);
}

extern "C" __global__ void two_calls(int n, float *x, float *dx, float *y, float *dy) {
    __ad_autodiff(square, blockIdx.x, threadIdx.x, n, x, dx, y, dy);
    shifted((int)blockIdx.x, (int)threadIdx.x, x, dx, y, dy);
}

static __host__ __device__ void scaled(int i, float by, const float *x, float *y) {
    y[i] = x[i] * x[i] * by;
}

/* All threads add to the adjoint of the first element, which they pass by value. */
static __global__ void by_first(float *x, float *dx, float *y, float *dy) {
    __ad_autodiff(scaled, blockIdx.x * BLOCK + threadIdx.x, ad_dup, x[0], dx, x, dx, y, dy);
}

static void check_by_first() {
    check_mode<float>(
        "by the first", "adjoint", 2 * N,
        [](float *x, float *dx) { by_first<<<BLOCKS, BLOCK>>>(x, dx, x + N, dx + N); },
        [](float *x, float *dx) {
            for (int i = 0; i < N; i++)
                __ad_autodiff(scaled, i, ad_dup, x[0], dx, x, dx, x + N, dx + N);
        });
}

typedef void Body(int, int, int, const float *, float *);

template <Body *Reference>
static void check(const char *name, void (*kernel)(int, float *, float *, float *, float *)) {
    check_mode<float>(
        name, "adjoint", 2 * SIZE,
        [&](float *x, float *dx) { kernel<<<BLOCKS, BLOCK>>>(2 * N, x, dx, x + SIZE, dx + SIZE); },
        [&](float *x, float *dx) {
            for (int i = 0; i < N; i++) {
                __ad_autodiff(Reference, i / BLOCK, i % BLOCK, 2 * N, x, dx, x + SIZE, dx + SIZE);
                if (kernel == two_calls)
                    shifted(i / BLOCK, i % BLOCK, x, dx, x + SIZE, dx + SIZE);
            }
        });
}
#define CHECK_BODY(name) check<name>(#name, name##_adjoint)

int main() {
    CHECK_BODY(strided);
    CHECK_BODY(all_pairs);
    CHECK_BODY(next_element);
    CHECK_BODY(first_stores);
    CHECK_BODY(own_in_block);
    CHECK_BODY(last_index);
    CHECK_BODY(either_half);
    CHECK_BODY(second_output);
    check<square>("two calls", two_calls);
    check_by_first();
    return check_status();
}
