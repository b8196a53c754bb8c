// What launches cost, as the stand-in counts it: waits, copies, registers and the threads' tapes. A time loop
// in a budget, and a gradient in a graph.
// RUN: %check_cuda
// RUN: %clang_cuda --cuda-gpu-arch=sm_90 --no-cuda-gpu-arch=sm_80 --cuda-device-only -S %s -o %t.ptx
// RUN: not grep malloc %t.ptx
// RUN: %ptxas -v -arch=sm_90 %t.ptx -o %t.cubin 2> %t.report
// RUN: FileCheck %s --check-prefix=PTXAS < %t.report
// RUN: env EMULATOR_PTXAS=%t.report EMULATOR_MAPS=96 EMULATOR_PACKS=1 %t small
// RUN: env EMULATOR_UNCHECKED=1 %t many 4096
// RUN: env EMULATOR_UNCHECKED=1 %t budget 2000
// RUN: env EMULATOR_PAIRS=1 EMULATOR_MIB=2 %t crowded
// RUN: not --crash %t dynamic 2>&1 | FileCheck %s --check-prefix=DYNAMIC
// RUN: not %t unforeseen 2>&1 | FileCheck %s --check-prefix=UNFORESEEN
// RUN: not --crash %t waits 2>&1 | FileCheck %s --check-prefix=WAITS
// PTXAS: Function properties for {{.*}}collide{{.*}}__ad_adjoint{{$}}
// PTXAS-NEXT: 0 bytes spill stores
// DYNAMIC: no room for the shadow of its dynamic shared memory
// UNFORESEEN: a thread's tape is larger than the host could foresee
// WAITS: way out: to capture a graph, keep all active numbers in device memory
#include "device.h"
#include "emulator_counts.h"

enum { N = 32, ARENA = 1 << 14, LAUNCHES = 100 };

static __device__ int thread_index() { return (int)(blockIdx.x * blockDim.x + threadIdx.x); }

static EmulatorCounts counts() { return &emulator_counts ? emulator_counts : EmulatorCounts{}; }

static void check_at_most(const char *what, size_t got, size_t most) {
    if (got > most)
        printf("%s: %zu, where %zu are allowed\n", what, got, most), check_failures++;
}

/* A time loop, on two small arrays in a large allocation. */

static __host__ __device__ double stepped(int i, int n, double rate, const double *u) {
    return u[i] + rate * (u[(i + 1) % n] - u[i]) * u[i > 0 ? i - 1 : n - 1];
}

static __global__ void step(int n, double rate, const double *u, double *next) {
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
        next[i] = stepped(i, n, rate, u);
}

static void heat(int n, int launches, double rate, double *u, double *next, cudaStream_t stream) {
    for (int i = 0; i < launches; i += 2) {
        step<<<1, 8, 0, stream>>>(n, rate, u, next);
        step<<<1, 8, 0, stream>>>(n, rate, next, u);
    }
}

static void heat_on_host(int n, int launches, double rate, double *u, double *next) {
    for (int k = 0; k < 2 * launches; k += 2)
        for (int i = 0; i < n; i++)
            (k % 4 ? u : next)[i] = stepped(i, n, rate, k % 4 ? next : u);
}

struct Problem {
    Mirrored<double> x{ARENA, 1}, dx{ARENA, 2};
    double *u = x.device + 64, *du = dx.device + 64;
    void check(const char *name, int n, int launches, double by_rate) {
        double *v = x.host + 64, *dv = dx.host + 64;
        double expected = __ad_autodiff(heat_on_host, n, launches, 0.01, v, dv, v + n, dv + n);
        if (!isnan(by_rate))
            check_close(name, by_rate, expected, 1e-10);
        x.check(name, "primal");
        dx.check(name, "adjoint");
    }
};

static void check_costs(cudaStream_t stream) {
    Problem p;
    MUST(cudaDeviceSynchronize());
    EmulatorCounts before = counts();
    double by_rate =
        __ad_autodiff(heat, N, LAUNCHES, 0.01, p.u, p.du, p.u + N, p.du + N, ad_const, stream);
    check_at_most("waits", counts().waits - before.waits, 2);
    check_at_most("launches", counts().launches - before.launches, 2 * LAUNCHES);
    check_at_most("copied bytes", counts().copied_bytes - before.copied_bytes,
                  2 * LAUNCHES * N * sizeof(double));
    p.check("costs", N, LAUNCHES, by_rate);
}

/* Its own buffer and stream must outlast the reruns. */
static void heat_apart(int n, int launches, double rate, double *u) {
    double *both = nullptr;
    cudaStream_t stream = nullptr;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cudaMalloc(&both, 2 * n * sizeof *u));
    MUST(cudaMemcpyAsync(both, u, n * sizeof *u, cudaMemcpyDefault, stream));
    heat(n, launches, rate, both, both + n, stream);
    MUST(cudaStreamSynchronize(stream));
    MUST(cudaMemcpy(u, both, 2 * n * sizeof *u, cudaMemcpyDefault));
    MUST(cudaFree(both));
    MUST(cudaStreamDestroy(stream));
}

static void check_budget(int launches) {
    enum { CELLS = 512, STATE = CELLS * sizeof(double), BUDGET = 20 * STATE };
    Problem p, q;
    size_t own = counts().bytes;
    if (&emulator_counts)
        emulator_counts.most_bytes = own;
    ad_tape_peak();
    size_t earlier = counts().launches;
    double by_rate = __ad_autodiff(heat, ad_budget, BUDGET, CELLS, launches, 0.01, p.u, p.du,
                                   p.u + CELLS, p.du + CELLS, ad_const, cudaStream_t{});
    check_at_most("the budget", ad_tape_peak(), BUDGET);
    check_at_most("the device's memory", counts().most_bytes - own, BUDGET);
    check_at_most("reruns", counts().launches - earlier, 12 * launches);
    p.check("budget", CELLS, launches, by_rate);

    ad_tape *tape = __ad_augment(heat_apart, ad_budget, BUDGET, CELLS, 40, 0.01, q.u, q.du);
    q.check("split budget", CELLS, 40, __ad_reverse(heat_apart, tape, CELLS, 40, 0.01, q.u, q.du));
}

static void heat_in_pool(double rate, double *u, cudaStream_t stream) {
    double *both = nullptr;
    MUST(cudaMallocAsync(&both, 2 * N * sizeof *u, stream));
    MUST(cudaMemcpyAsync(both, u, N * sizeof *u, cudaMemcpyDefault, stream));
    heat(N, 4, rate, both, both + N, stream);
    MUST(cudaMemcpyAsync(u, both, 2 * N * sizeof *u, cudaMemcpyDefault, stream));
    MUST(cudaFreeAsync(both, stream));
}

/* Each pair of launches has a stream, which is gone when the next work is queued. */
static void heat_aside(int n, int launches, double *u, cudaStream_t stream, cudaEvent_t event) {
    MUST(cudaMemsetAsync(u + n, 0, sizeof *u, stream));
    for (int i = 0; i < launches; i += 2) {
        cudaStream_t aside = nullptr;
        MUST(cudaStreamCreateWithFlags(&aside, cudaStreamNonBlocking));
        MUST(cudaEventRecord(event, stream));
        MUST(cudaStreamWaitEvent(aside, event));
        heat(n, 2, 0.01, u, u + n, aside);
        MUST(cudaEventRecord(event, aside));
        MUST(cudaStreamWaitEvent(stream, event));
        MUST(cudaStreamDestroy(aside));
    }
}

static void check_passing_streams(cudaStream_t stream) {
    Problem p, q;
    cudaEvent_t event = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    MUST(cudaEventCreate(&event));
    MUST(cudaDeviceSynchronize());
    __ad_autodiff(heat_aside, ad_budget, 40000, 256, 30, p.u, p.du, ad_const, stream, ad_const,
                  event);
    p.check("streams in a budget", 256, 30, NAN);
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    __ad_fwddiff(heat_aside, N, 4, q.u, q.du, ad_const, stream, ad_const, event);
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&runnable, graph));
    MUST(cudaGraphLaunch(runnable, stream));
    double *v = q.x.host + 64, *dv = q.dx.host + 64;
    __ad_fwddiff(heat_on_host, N, 4, 0.01, 0.0, v, dv, v + N, dv + N);
    q.dx.check("streams in a graph", "tangent");
}

static void check_graph(cudaStream_t stream, bool needs_wait) {
    Problem p;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    MUST(cudaDeviceSynchronize());
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    if (needs_wait)
        __ad_autodiff(heat_in_pool, 0.01, p.u, p.du, ad_const, stream);
    __ad_autodiff(heat_in_pool, ad_const, 0.01, p.u, p.du, ad_const, stream);
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&runnable, graph));
    for (int run = 0; run < 2; run++) {
        MUST(cudaGraphLaunch(runnable, stream));
        p.check("graph", N, 4, NAN);
    }
}

/* Long loops in each thread: of a length that the host can tell, and of one that it cannot. */

static __host__ __device__ double grown(int steps, double x) {
    for (int s = 0; s < steps; s++)
        x += 0.001 * x * (1 - x);
    return x;
}

static __global__ void grow(int steps, double *u) {
    u[thread_index()] = grown(steps, u[thread_index()]);
}

static __global__ void grow_until(double bound, double *u) {
    double x = u[thread_index()];
    while (x < bound)
        x += 0.002 * sin(x) * sin(x) + 0.003;
    u[thread_index()] = x;
}

static void grow_all(int n, int block, int steps, double *u) {
    grow<<<n / block, block>>>(steps, u);
}
static void grow_far(size_t shared, double *u) { grow_until<<<2, 2, shared>>>(4, u); }

static void grow_on_host(int steps, double *u) { *u = grown(steps, *u); }

static void grow_far_on_host(double *u) {
    for (int i = 0; i < 4; i++)
        while (u[i] < 4)
            u[i] += 0.002 * sin(u[i]) * sin(u[i]) + 0.003;
}

static void check_tapes(int n, int block, int steps) {
    check_mode<double>(
        "long loops", "adjoint", n,
        [=](double *x, double *dx) { __ad_autodiff(grow_all, n, block, steps, x, dx); },
        [=](double *x, double *dx) {
            for (int i = 0; i < n; i++)
                __ad_autodiff(grow_on_host, steps, x + i, dx + i);
        });
}

/* Its adjoint needs more registers than a block of 1,024 leaves it. */

enum { SPEEDS = 19, SITES = 1024 };

static __host__ __device__ void collided(int i, double *f) {
    double v[SPEEDS], density = 0, flow = 0;
#pragma unroll
    for (int q = 0; q < SPEEDS; q++)
        v[q] = f[q * SITES + i], density += v[q], flow += (q % 3 - 1) * v[q];
#pragma unroll
    for (int q = 0; q < SPEEDS; q++)
        f[q * SITES + i] = v[q] * v[SPEEDS - 1 - q] / (density + q * flow * flow);
}

static __global__ void collide(double *f) { collided(thread_index(), f); }

static void collisions(double *f) {
    collide<<<SITES / 128, 128>>>(f);
    collide<<<1, SITES>>>(f);
}

static void collisions_on_host(double *f) {
    for (int i = 0; i < 2 * SITES; i++)
        collided(i % SITES, f);
}

int main(int count, char **arguments) {
    char choice = count > 1 ? *arguments[1] : 0;
    cudaStream_t stream = nullptr;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (choice == 'm') {
        check_tapes(atoi(arguments[2]), 64, 1000);
        return check_status();
    }
    if (choice == 'b') {
        check_budget(atoi(arguments[2]));
        return check_status();
    }
    if (choice == 'c') { /* so that all blocks wait for one slot */
        Mirrored<char> ballast(1700 << 10, 0);
        check_tapes(4 * 64, 64, 400);
        return check_status();
    }
    size_t shared = choice == 'd' ? 100 << 10 : 40 << 10;
    if (choice == 'd')
        MUST(cudaFuncSetAttribute(grow_until, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
    if (choice == 'w')
        check_graph(stream, true);
    if (choice == 'u')
        MUST(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 4096));
    check_mode<double>(
        "unbounded loops", "adjoint", 4,
        [=](double *x, double *dx) { __ad_autodiff(grow_far, shared, x, dx); },
        [](double *x, double *dx) { __ad_autodiff(grow_far_on_host, x, dx); });
    check_costs(nullptr);
    check_costs(stream);
    check_graph(stream, false);
    check_budget(30);
    check_passing_streams(stream);
    check_tapes(260, 2, 300);
    if (choice == 's' || !&emulator_counts)
        CHECK_LAUNCHES(double, collisions, collisions_on_host, SPEEDS *SITES);
    return check_status();
}
