/* The module's one entry, and the device's memory. */
#include "runtime/nn/cuda/context.h"

#include <stdlib.h>

static void *allocate(size_t bytes) {
    void *memory = NULL;
    cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        return NULL;
    }
    check_cuda(status);
    return memory;
}

static void release(void *memory) { check_cuda(cudaFree(memory)); }

static void copy(void *to, const void *from, size_t bytes) {
    check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}

const char *__ad_nn_open_cuda(const Services *services, Backend *opened) {
    int devices = 0;
    cudaError_t status = cudaGetDeviceCount(&devices);
    if (status || !devices)
        return cudaGetErrorString(status ? status : cudaErrorNoDevice);
    const char *tf32 = getenv("AD_NN_TF32");
    allows_tf32 = tf32 && *tf32 == '1';
    if (cublasCreate(&cublas) ||
        (allows_tf32 && cublasSetMathMode(cublas, CUBLAS_TF32_TENSOR_OP_MATH)))
        return "cuBLAS does not start";
    if (cudnnCreate(&cudnn))
        return "cuDNN does not start";
    adrt = *services;
    *opened = (Backend){.name = "CUDA",
                        .allocate = allocate,
                        .release = release,
                        .copy = copy,
                        .kernels_f32 = cuda_f32,
                        .kernels_f64 = cuda_f64};
    return NULL;
}
