/* Times each kernel's derivatives against the plain kernel, on a GPU. An argument scales the sizes
 * down, for a test that it runs. */
#include "launched.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 10, ARRAYS = 6, STEPS = 20 };
static const double target = 4;
static int rounds = ROUNDS;

static void must(cudaError_t status) {
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
    exit(1);
}

static __global__ void fill(int n, float *x) {
    if (thread_index() < n)
        x[thread_index()] = (float)(thread_index() % 97) / 970;
}

struct Arrays {
    float *a, *da, *b, *db, *y, *dy;
};

/* The least of several runs, each from the same data. */
template <class Run> static double milliseconds(int elements, Run run) {
    float *x[ARRAYS], least = 0;
    cudaEvent_t start = nullptr, end = nullptr;
    must(cudaEventCreate(&start));
    must(cudaEventCreate(&end));
    for (float *&array : x)
        must(cudaMalloc(&array, elements * sizeof *array));
    for (int round = 0; round < rounds; round++) {
        for (float *array : x)
            fill<<<blocks_for(elements), BLOCK>>>(elements, array);
        must(cudaEventRecord(start));
        run(Arrays{x[0], x[1], x[2], x[3], x[4], x[5]});
        must(cudaGetLastError());
        must(cudaEventRecord(end));
        must(cudaEventSynchronize(end));
        float time = 0;
        must(cudaEventElapsedTime(&time, start, end));
        least = round && least < time ? least : time;
    }
    for (float *array : x)
        must(cudaFree(array));
    must(cudaEventDestroy(start));
    must(cudaEventDestroy(end));
    return least;
}

static void print(const char *name, double plain, double tangent, double adjoint) {
    printf("%-12s %9.3f %9.2f %9.2f  %s\n", name, plain, tangent / plain, adjoint / plain,
           adjoint > target * plain ? "over the target" : "");
}

static void measure(Workload work, Launched *launched) {
    auto derivative = [&](Derivative *kernel) {
        return milliseconds(work.elements, [&](Arrays x) {
            kernel<<<work.grid, work.block>>>(work.n, x.a, x.da, x.b, x.db, x.y, x.dy);
        });
    };
    double plain = milliseconds(work.elements, [&](Arrays x) {
        work.plain<<<work.grid, work.block>>>(work.n, x.a, x.b, x.y);
    });
    print(work.name, plain, derivative(work.tangent), derivative(work.adjoint));
    auto from_host = [&](bool is_reverse) {
        return milliseconds(work.elements, [&](Arrays x) {
            launched(is_reverse, work.grid, work.n, x.a, x.da, x.b, x.db, x.y, x.dy);
        });
    };
    print("  from host", plain, from_host(false), from_host(true));
}

static void diffuse(int n, float *u, const float *rate, float *next) {
    for (int step = 0; step < STEPS; step += 2) {
        stencil_plain<<<blocks_for(n * n), BLOCK>>>(n, u, rate, next);
        stencil_plain<<<blocks_for(n * n), BLOCK>>>(n, next, rate, u);
    }
}

static void measure_time_loop(int n) {
    print("time loop", milliseconds(n * n, [&](Arrays x) { diffuse(n, x.a, x.b, x.y); }),
          milliseconds(
              n * n, [&](Arrays x) { __ad_fwddiff(diffuse, n, x.a, x.da, x.b, x.db, x.y, x.dy); }),
          milliseconds(n * n, [&](Arrays x) {
              __ad_autodiff(diffuse, n, x.a, x.da, x.b, x.db, x.y, x.dy);
          }));
}

int main(int count, char **) {
    bool is_test = count > 1;
    rounds = is_test ? 1 : ROUNDS;
    printf("%-12s %9s %9s %9s\n", "kernel", "plain ms", "tangent", "adjoint");
    measure(ELEMENTWISE(is_test ? 64 : 1 << 25), elementwise_launched);
    measure(STENCIL(is_test ? 8 : 4096), stencil_launched);
    measure(PRODUCT(is_test ? TILE : 2048), product_launched);
    measure(REDUCTION(is_test ? 64 : 1 << 25), reduction_launched);
    measure(NBODY(is_test ? 8 : 1 << 15), nbody_launched);
    measure_time_loop(is_test ? 8 : 2048);
}
