// Two devices each hold half of a ring, and exchange its edges. Copies of rows and columns.
// RUN: %build_cuda
// RUN: env EMULATOR_DEVICES=2 %t
// RUN: %if gpu %{ %t.gpu %}
#include "device.h"

enum { HALF = 24, STEPS = 12, BYTES = HALF * sizeof(double) };

static __global__ void step(double rate, const double *u, double *next) {
    int i = 1 + (int)threadIdx.x;
    next[i] = u[i] + rate * u[i - 1] * (u[i + 1] - u[i]);
}

static __global__ void scale_by_peer(double *own, const double *other) { own[1] *= other[2]; }

static int second;
static cudaStream_t streams[2];

static void ring(double *x) {
    double *u[2][2], rate = 0;
    MUST(cudaMemcpy(&rate, x + 2 * HALF, sizeof rate, cudaMemcpyDeviceToHost));
    for (int d = 0; d < 2; d++) {
        MUST(cudaSetDevice(d * second));
        for (int i = 0; i < 2; i++)
            MUST(cudaMalloc(&u[i][d], BYTES + 2 * sizeof *x));
        MUST(cudaMemcpyPeer(u[0][d] + 1, d * second, x + d * HALF, 0, BYTES));
    }
    for (int t = 0; t < opaque_int(STEPS); t++) {
        double **now = u[t % 2], **next = u[1 - t % 2];
        for (int d = 0; d < 2; d++) {
            MUST(cudaSetDevice(d * second));
            MUST(cudaMemcpyPeerAsync(now[d], d * second, now[1 - d] + HALF, (1 - d) * second,
                                     sizeof *x, streams[d]));
            MUST(cudaMemcpyAsync(now[d] + HALF + 1, now[1 - d] + 1, sizeof *x, cudaMemcpyDefault,
                                 streams[d]));
            step<<<1, HALF, 0, streams[d]>>>(rate / 4, now[d], next[d]);
        }
        for (int d = 0; d < 2; d++)
            MUST(cudaStreamSynchronize(streams[d]));
    }
    scale_by_peer<<<1, 1>>>(u[0][1], u[0][0]);
    for (int d = 1; d >= 0; d--)
        MUST(cudaMemcpyPeer(x + d * HALF, 0, u[0][d] + 1, d * second, BYTES));
    for (int i = 0; i < 4; i++)
        MUST(cudaFree(u[i / 2][i % 2]));
}

static void ring_on_host(double *u) {
    enum { N = 2 * HALF };
    for (int t = 0; t < STEPS; t++) {
        double next[N];
        for (int i = 0; i < N; i++)
            next[i] = u[i] + u[N] / 4 * u[(i + N - 1) % N] * (u[(i + 1) % N] - u[i]);
        memcpy(u, next, sizeof next);
    }
    u[HALF] *= u[1];
}

/* The function ends on the second device, and so must its derivative. */
template <class Derive>
static void check_ring(const char *mode, Derive derive, bool is_reverse = true) {
    check_mode<double>(
        "ring", mode, 2 * HALF + 1,
        [&](double *x, double *dx) {
            int device = 0;
            derive(x, dx);
            MUST(cudaGetDevice(&device));
            check_close("the current device", device, second, 0);
            MUST(cudaSetDevice(0));
        },
        [&](double *x, double *dx) {
            is_reverse ? __ad_autodiff(ring_on_host, x, dx) : __ad_fwddiff(ring_on_host, x, dx);
        });
}

static __global__ void square_rows(size_t pitch, float *rows) {
    float *row = (float *)((char *)rows + threadIdx.y * pitch);
    row[threadIdx.x] *= row[threadIdx.x];
}

/* Squares a block of 3 by 2 in a matrix with rows of 5, and then one more number. */
static void pitched(float *x) {
    float *rows = nullptr, *managed = nullptr, corner[2][2];
    size_t pitch = 0, lead = opaque_int(5) * sizeof *x;
    MUST(cudaMallocPitch(&rows, &pitch, 2 * sizeof *x, 3));
    MUST(cudaMemcpy2D(rows, pitch, x + 1, lead, 2 * sizeof *x, 3, cudaMemcpyDeviceToDevice));
    square_rows<<<1, dim3(2, 3)>>>(pitch, rows);
    MUST(cudaMemcpy2DAsync(x + 1, lead, rows, pitch, 2 * sizeof *x, 3, cudaMemcpyDefault));
    MUST(cudaMemcpy2D(corner, sizeof *corner, rows, pitch, sizeof *corner, 2,
                      cudaMemcpyDeviceToHost));
    MUST(cudaMallocManaged(&managed, sizeof *x));
    *managed = corner[1][0];
    MUST(
        cudaMemPrefetchAsync(managed, sizeof *x, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0));
    square_rows<<<1, 1>>>(0, managed);
    MUST(cudaMemcpy(x, managed, sizeof *x, cudaMemcpyDefault));
    MUST(cudaFree(managed));
    MUST(cudaFree(rows));
}

static void pitched_on_host(float *x) {
    for (int i = 0; i < 6; i++)
        x[1 + i / 2 * 5 + i % 2] *= x[1 + i / 2 * 5 + i % 2];
    x[0] = x[6] * x[6];
}

int main() {
    MUST(cudaGetDeviceCount(&second));
    second = second > 1;
    for (int d = 1; d >= 0; d--) {
        MUST(cudaSetDevice(d * second));
        MUST(cudaStreamCreateWithFlags(&streams[d], cudaStreamNonBlocking));
        if (d && second)
            MUST(cudaDeviceEnablePeerAccess(0, 0));
    }
    check_ring("tangent", [](double *x, double *dx) { __ad_fwddiff(ring, x, dx); }, false);
    check_ring("adjoint", [](double *x, double *dx) { __ad_autodiff(ring, x, dx); });
    check_ring("budget",
               [](double *x, double *dx) { __ad_autodiff(ring, ad_budget, 24000, x, dx); });
    CHECK_LAUNCHES(float, pitched, pitched_on_host, 15);
    return check_status();
}
