// Device code that cannot be differentiated is an error at its line, on the side that can tell.
// RUN: not %clang_cuda --cuda-device-only -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=DEVICE --implicit-check-not='fatal error' --implicit-check-not='error: a texture'
// RUN: not %clang_cuda --cuda-host-only -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=HOST
// RUN: not %clang_cuda --cuda-host-only -DSOURCE -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=SOURCE
#include <ad.h>

#define IN_KERNEL(body)                                                                            \
    __global__ void body##_kernel(float *x, float *dx) { __ad_autodiff(body, x, dx); }
#define FROM_HOST(body)                                                                            \
    void body##_gradient(float *x, float *dx) { __ad_autodiff(body, x, dx); }

__device__ float total;
__constant__ float factor;

__device__ void fenced(float *x) {
    x[1] *= x[0];
    // DEVICE-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: reverse mode cannot follow threads that are ordered by a fence
    __threadfence();
}
IN_KERNEL(fenced)

__device__ void by_halves(double *x) {
    // DEVICE-DAG: errors.cu:[[@LINE+1]]:{{[0-9]+}}: error: integer arithmetic on the bits of an active number
    x[1] = __hiloint2double(__double2loint(x[0]), __double2hiint(x[0]));
}
__global__ void by_halves_kernel(double *x, double *dx) { __ad_autodiff(by_halves, x, dx); }

__device__ void in_lockstep(float *x) {
    volatile float *racy = x;
    // DEVICE-DAG: :[[@LINE+1]]:{{.*}} error: an active number passes between threads through a volatile
    racy[threadIdx.x] += racy[threadIdx.x + 16];
}
IN_KERNEL(in_lockstep)

// DEVICE-DAG: errors.cu:[[@LINE+1]]:{{[0-9]+}}: error:
__device__ void scan(float *x) { x[threadIdx.x + 1] = atomicAdd(x, x[threadIdx.x + 1]); }
IN_KERNEL(scan)

__device__ void leaves(float *x) {
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        // DEVICE-DAG: errors.cu:{{.*}} error: some threads may leave here while others go on to a barrier
        if (threadIdx.x >= half)
            return;
        x[threadIdx.x] *= x[threadIdx.x + half];
        __syncthreads();
    }
}
IN_KERNEL(leaves)

__device__ void dynamic(float *x) {
    extern __shared__ float parts[];
    // DEVICE-DAG: :[[@LINE+1]]:{{.*}} error: this variable of the device is dynamic shared memory
    parts[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = parts[0];
}
IN_KERNEL(dynamic)

__device__ void through_global(float *x) {
    // DEVICE-DAG: :[[@LINE+1]]:{{.*}} error: this variable of the device would need a shadow
    total = x[0];
    __syncthreads();
    x[1] = total;
}
IN_KERNEL(through_global)

// DEVICE-DAG: error: an active value goes into '__nv_cyl_bessel_i0f'
__device__ void bessel(float *x) { x[0] = cyl_bessel_i0f(x[0]); }
IN_KERNEL(bessel)

__device__ float first(const float *x);
__device__ float augment(ad_tape *, void **, const float *x);
__device__ void reverse(const void *, const float *x, float *dx, float dresult);
AD_ADJOINT_RULE(first, augment, reverse);
// DEVICE-DAG: :[[@LINE+1]]:{{.*}} error: other threads may read this active memory too
__device__ void ruled(float *x) { x[threadIdx.x + 1] = first(x); }
IN_KERNEL(ruled)

// DEVICE-DAG: error: this kernel is run again for its adjoint
__global__ void compact(const float *x, float *y, int *count) { y[atomicAdd(count, 1)] = x[0]; }
void compacts(float *x) { compact<<<1, 1>>>(x, x + 1, nullptr); }
FROM_HOST(compacts)

__global__ void sample(cudaTextureObject_t texture, float *y) {
    // DEVICE-DAG: errors.cu:[[@LINE+1]]:{{.*}} error: a texture or a surface may hold active numbers
    y[0] *= tex1Dfetch<float>(texture, 0);
}
__device__ float look_up(cudaTextureObject_t table) { return tex2D<float>(table, 0, 0); }
AD_INACTIVE(look_up);
__global__ void sample_table(cudaTextureObject_t table, float *y) { y[0] *= look_up(table); }
void samples(float *x) {
    sample<<<1, 1>>>(0, x);
    sample_table<<<1, 1>>>(0, x);
}
FROM_HOST(samples)

// HOST-DAG: :[[@LINE+1]]:{{.*}} error: the kernels of a graph
void launches_graph(float *) { cudaGraphLaunch(nullptr, nullptr); }
FROM_HOST(launches_graph)

__global__ void elsewhere(float *x);
// HOST-DAG: :[[@LINE+1]]:{{.*}} error: this launch has no derivative
void launches_elsewhere(float *x) { elsewhere<<<1, 1>>>(x); }
FROM_HOST(launches_elsewhere)

// HOST-DAG: error: active numbers are copied to a variable of the device
void sets_constant(float *x) { cudaMemcpyToSymbol(factor, x, sizeof *x); }
FROM_HOST(sets_constant)

__global__ void square(const float *x, float *y) { y[0] = x[0] * x[0]; }
void through_address(float *x) {
    float *address = nullptr;
    cudaGetSymbolAddress((void **)&address, total);
    // HOST-DAG: error: active numbers are copied to a variable of the device
    square<<<1, 1>>>(x, address);
}
FROM_HOST(through_address)

void through_workspace(float *x, float *work) {
    // HOST-DAG: error: argument 2 of 'square' may store an active value in constant memory
    square<<<1, 1>>>(x, work);
    square<<<1, 1>>>(work, x);
}
void workspace_gradient(float *x, float *dx, float *work) {
    __ad_autodiff(through_workspace, x, dx, ad_const, work);
}

// HOST-DAG: error: a derivative that launches kernels {{.*}} cannot be differentiated again
void squares(float *x) { square<<<1, 1>>>(x, x); }
void slope(float *x) { __ad_autodiff(squares, x, x + 1); }
void curvature(float *x, float *dx) { __ad_fwddiff(slope, x, dx); }

#ifdef SOURCE
// SOURCE-DAG: :[[@LINE+1]]:{{.*}} error: a launch of 'rows' cannot be differentiated: this argument leads to pointers
__global__ void rows(float **x) { x[0][0] *= 2; }
// SOURCE-DAG: error: a launch of 'adds' cannot be differentiated: it may write this variable
__global__ void adds(const float *x) { atomicAdd(&total, x[0]); }
void launches_both(float *x) {
    rows<<<1, 1>>>(&x);
    adds<<<1, 1>>>(x);
}
FROM_HOST(launches_both)
#endif
