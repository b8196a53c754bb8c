// Kernels and calls of cuBLAS and cuDNN follow each other in one function, in C++.
// REQUIRES: cublas, cudnn
// REDEFINE: %{cuda_libraries} = -lcublas -lcudnn
// RUN: %check_cuda
// RUN: env EMULATOR_DEVICES=2 %t
#define REAL double
enum { ON_DEVICE = 8, ON_HOST = 1 };

#include "Inputs/on_device.h"

#include <cublas_v2.h>
#include <cudnn.h>

static cublasHandle_t cublas;
static cudnnHandle_t cudnn;
static cudnnTensorDescriptor_t four;

__global__ void square(double *x) { x[threadIdx.x] *= x[threadIdx.x]; }

/* Only cuDNN and copies touch the buffers in the middle. */
static void mixed(int steps, double *d, double *h) {
    double *first = nullptr, *second = nullptr, one = 1, zero = 0;
    MUST(cudaMalloc(&first, 4 * sizeof *d));
    MUST(cudaMalloc(&second, 4 * sizeof *d));
    for (int i = 0; i <= steps; i++) {
        square<<<1, 4>>>(d);
        MUST(cublasDaxpy(cublas, 4, h, d, 1, d + 4, 1));
        MUST(cudnnSoftmaxForward(cudnn, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_INSTANCE, &one,
                                 four, d + 4, &zero, four, first));
        MUST(cudnnAddTensor(cudnn, h, four, first, &zero, four, second));
        MUST(cudaMemcpy(d + 4, second, 4 * sizeof *d, cudaMemcpyDeviceToDevice));
        MUST(cudnnAddTensor(cudnn, h, four, d + 4, &one, four, d));
    }
    MUST(cudaFree(second));
    MUST(cudaFree(first));
}

/* On the last device. Only the handle's release waits for the result. */
static void elsewhere(int, double *, double *h) {
    int devices = 0;
    double *managed = nullptr;
    cublasHandle_t own = nullptr;
    MUST(cudaGetDeviceCount(&devices));
    MUST(cudaSetDevice(devices - 1));
    MUST(cudaMallocManaged(&managed, sizeof *h));
    MUST(cublasCreate(&own));
    *managed = sin(*h);
    MUST(cublasDscal(own, 1, h, managed, 1));
    MUST(cublasDestroy(own));
    *h = *managed * *managed;
    MUST(cudaFree(managed));
    MUST(cudaSetDevice(0));
}

DEFINE_CHECK(mixed)
DEFINE_CHECK(elsewhere)

int main() {
    MUST(cublasCreate(&cublas));
    MUST(cudnnCreate(&cudnn));
    MUST(cudnnCreateTensorDescriptor(&four));
    MUST(cudnnSetTensor4dDescriptor(four, CUDNN_TENSOR_NCHW, CUDNN_DATA_DOUBLE, 1, 4, 1, 1));
    check_mixed(3);
    check_elsewhere(1);
    MUST(cudnnDestroyTensorDescriptor(four));
    MUST(cudnnDestroy(cudnn));
    MUST(cublasDestroy(cublas));
    return check_status();
}
