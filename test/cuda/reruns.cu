// A kernel that is run again, on copies, must find what it found before: the end of a range at its
// distance from the start, the numbers behind a shifted pointer, and its numbers in the same places. It
// stops where atomic operations could give them others.
// RUN: %check_cuda
// RUN: env EMULATOR_PACKS=1 %t
// RUN: not %t wide 2>&1 | FileCheck %s --check-prefix=WIDE
// RUN: not %t reverse 2>&1 | FileCheck %s --check-prefix=REVERSE
// RUN: not %t gathered 2>&1 | FileCheck %s --check-prefix=GATHERED
// RUN: not %t chosen 2>&1 | FileCheck %s --check-prefix=CHOSEN
#include "device.h"

enum { N = 64, BYTES = N * sizeof(float) };

static __global__ void square(float *end, float *begin) {
    if (begin + threadIdx.x < end)
        begin[threadIdx.x] *= begin[threadIdx.x];
}

static __global__ void multiply(float *y, const float *begin, const float *end) {
    if (end - begin == N && threadIdx.x < N)
        y[threadIdx.x] *= begin[threadIdx.x];
}

/* Where allocations are packed, the end of the first is the start of the second. */
static void ranges(float *x) {
    float *first = nullptr, *second = nullptr;
    MUST(cudaMalloc(&first, BYTES));
    MUST(cudaMalloc(&second, BYTES));
    MUST(cudaMemcpy(first, x, BYTES, cudaMemcpyDeviceToDevice));
    MUST(cudaMemcpy(second, x + N, BYTES, cudaMemcpyDeviceToDevice));
    square<<<1, 2 * N>>>(first + N, first);
    multiply<<<1, 2 * N>>>(second, first, first + N);
    square<<<1, 2 * N>>>(first + N, first);
    MUST(cudaMemcpy(x, second, BYTES, cudaMemcpyDeviceToDevice));
    MUST(cudaMemcpy(x + N, first, BYTES, cudaMemcpyDeviceToDevice));
    MUST(cudaFree(first));
    MUST(cudaFree(second));
}

static void ranges_on_host(float *x) {
    for (int i = 0; i < N; i++) {
        float squared = x[i] * x[i];
        x[i] = squared * x[N + i];
        x[N + i] = squared * squared;
    }
}

static __global__ void square_at(int start, float *x) {
    x[start + (int)threadIdx.x] *= x[start + (int)threadIdx.x];
}

/* Each pointer leads to a neighbour of the allocation that the kernel uses, or to none. */
static void shifted(float *x) {
    float *parts[2];
    for (int i = 0; i < 2; i++) {
        MUST(cudaMalloc(&parts[i], BYTES));
        MUST(cudaMemcpy(parts[i], x + i * N, BYTES, cudaMemcpyDeviceToDevice));
    }
    square_at<<<1, N>>>(-N, parts[0] + N);
    square_at<<<1, N>>>(1, parts[1] - 1);
    for (int i = 0; i < 2; i++) {
        square_at<<<1, N>>>(0, parts[i]);
        MUST(cudaMemcpy(x + i * N, parts[i], BYTES, cudaMemcpyDeviceToDevice));
        MUST(cudaFree(parts[i]));
    }
}

static void shifted_on_host(float *x) {
    for (int i = 0; i < 2 * N; i++)
        x[i] *= x[i] * x[i] * x[i];
}

static __global__ void weigh(const double *weights, double *x) { x[threadIdx.x] *= weights[0]; }

/* To undo the stores would be the cheapest plan, but a kernel may still be reading the last. */
static void reweighted(double *x) {
    enum { ROUNDS = 3 };
    double *weights = nullptr, first = 0, sum = 0;
    MUST(cudaMallocManaged(&weights, N * sizeof *weights));
    MUST(cudaMemcpy(&first, x, sizeof first, cudaMemcpyDeviceToHost));
    for (int i = 0; i < N; i++)
        weights[i] = 1;
    for (int round = 0; round < opaque_int(ROUNDS); round++) {
        for (int i = 0; i < opaque_int(N); i++)
            sum = sum / 2 + first * weights[i / 2];
        weights[0] = 2 + round;
    }
    weigh<<<1, N>>>(weights, x + 1);
    MUST(cudaMemcpy(x, &sum, sizeof sum, cudaMemcpyHostToDevice));
    MUST(cudaFree(weights));
}

static void reweighted_on_host(double *x) {
    double sum = 0;
    for (int i = 0; i < 3 * N; i++)
        sum = sum / 2 + x[0] * (i % N < 2 ? 1 + i / N : 1);
    x[0] = sum;
    for (int i = 1; i <= N; i++)
        x[i] *= 4;
}

static __global__ void compact(const float *x, float *y, unsigned *count) {
    // WIDE: reruns.cu:[[@LINE+2]]:{{.*}} error: this kernel is run again for its tangent
    // REVERSE: reruns.cu:[[@LINE+1]]:{{.*}} error: this kernel is run again for its adjoint
    y[atomicInc(count, N)] = x[threadIdx.x];
}

static __global__ void add_squares(const float *y, float *sum) {
    atomicAdd(sum, y[threadIdx.x] * y[threadIdx.x]);
}

static void compacts(float *x) {
    float *y = nullptr;
    unsigned *count = nullptr;
    MUST(cudaMalloc(&y, BYTES));
    MUST(cudaMalloc(&count, sizeof *count));
    MUST(cudaMemset(count, 0, sizeof *count));
    compact<<<1, N>>>(x, y, count);
    add_squares<<<1, N>>>(y, x + N);
    MUST(cudaFree(count));
    MUST(cudaFree(y));
}

static void compacts_on_host(float *x) {
    for (int i = 0; i < N; i++)
        x[N] += x[i] * x[i];
}

/* Whichever thread takes a piece of work, the result is the same. */
static __global__ void work_off(float *x, unsigned *next) {
    for (unsigned i = atomicInc(next, ~0U); i < N; i = atomicInc(next, ~0U))
        x[i] = sinf(x[i]);
}

static void queue(float *x) {
    unsigned *next = nullptr;
    MUST(cudaMalloc(&next, sizeof *next));
    MUST(cudaMemset(next, 0, sizeof *next));
    work_off<<<2, 4>>>(x, next);
    MUST(cudaFree(next));
}

static void queue_on_host(float *x) {
    for (int i = 0; i < N; i++)
        x[i] = sinf(x[i]);
}

/* The order reaches the numbers through memory. */
static __global__ void gather(const float *x, float *y, unsigned *count) {
    __shared__ unsigned order[N];
    order[atomicInc(count, N)] = threadIdx.x;
    __syncthreads();
    // GATHERED: reruns.cu:[[@LINE+1]]:{{.*}} error: this kernel is run again for its adjoint
    y[threadIdx.x] = x[order[threadIdx.x]];
}

static __global__ void choose(const float *x, float *y, unsigned *count) {
    // CHOSEN: reruns.cu:[[@LINE+2]]:{{.*}} error: this kernel is run again for its adjoint
    if (atomicInc(count, N) == 0)
        *y = x[threadIdx.x];
}

/* The order decides only where integers go. */
static __global__ void list_beside(const float *x, float *y, unsigned *count) {
    unsigned slot = atomicInc(count, N);
    if (slot < N / 2)
        count[1 + slot] = threadIdx.x;
    y[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x];
}

#define COUNTING(name, kernel)                                                                     \
    static void name(float *x) {                                                                   \
        unsigned *count = nullptr;                                                                 \
        MUST(cudaMalloc(&count, N * sizeof *count));                                               \
        MUST(cudaMemset(count, 0, N * sizeof *count));                                             \
        kernel<<<1, N>>>(x, x + N, count);                                                         \
        MUST(cudaFree(count));                                                                     \
    }

COUNTING(gathers, gather)
COUNTING(chooses, choose)
COUNTING(lists, list_beside)

static void squares_on_host(float *x) {
    for (int i = 0; i < N; i++)
        x[N + i] = x[i] * x[i];
}

template <void (*Function)(float *), int Size> static void wide(float *x, float *dx) {
    __ad_fwddiff(Function, ad_width, 2, x, dx, dx + Size);
}

int main(int count, char **arguments) {
    char failure = count > 1 ? *arguments[1] : 0;
    if (failure == 'w')
        check_mode<float>("compacts", "tangents", 4 * N, wide<compacts, 2 * N>,
                          wide<compacts_on_host, 2 * N>);
    if (failure == 'r')
        CHECK_LAUNCHES(float, compacts, compacts_on_host, 2 * N);
    if (failure == 'g')
        CHECK_LAUNCHES(float, gathers, squares_on_host, 2 * N);
    if (failure == 'c')
        CHECK_LAUNCHES(float, chooses, squares_on_host, 2 * N);
    CHECK_LAUNCHES(float, lists, squares_on_host, 2 * N);
    check_mode<float>(
        "compacts", "tangent", N + 1, [](float *x, float *dx) { __ad_fwddiff(compacts, x, dx); },
        [](float *x, float *dx) { __ad_fwddiff(compacts_on_host, x, dx); });
    CHECK_LAUNCHES(float, queue, queue_on_host, N);
    check_mode<float>("queue", "tangents", 2 * N, wide<queue, N>, wide<queue_on_host, N>);
    CHECK_LAUNCHES(double, reweighted, reweighted_on_host, N + 1);
    CHECK_LAUNCHES(float, shifted, shifted_on_host, 2 * N);
    CHECK_LAUNCHES(float, ranges, ranges_on_host, 2 * N);
    check_mode<float>("ranges", "tangents", 4 * N, wide<ranges, 2 * N>,
                      wide<ranges_on_host, 2 * N>);
    return check_status();
}
