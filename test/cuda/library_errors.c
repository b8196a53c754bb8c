// What the rules of cuBLAS and cuDNN cannot do is an error.
// REQUIRES: cublas, cudnn
// RUN: not %clang_ad %cuda_headers -O2 -DCOMPILING -c %s -o %t.o 2>&1 | FileCheck %s
// REDEFINE: %{cuda_libraries} = -lcublas -lcudnn
// RUN: %build_cuda_c
// RUN: not --crash %t 2>&1 | FileCheck %s --check-prefix=HALF
// RUN: not --crash %t epsilon 2>&1 | FileCheck %s --check-prefix=EPSILON
// RUN: not --crash %t negative stride 2>&1 | FileCheck %s --check-prefix=STRIDE
#include <ad.h>
#include <cublas_v2.h>
#include <cudnn.h>

#ifdef COMPILING
static double norm(cublasHandle_t handle, const double *x) {
    double result = 0;
    cublasDnrm2(handle, 3, x, 1, &result);
    return result;
}

static void gradient(cublasHandle_t handle, const double *x, double *dx) {
    __ad_autodiff(norm, ad_const, handle, x, dx);
}

static double sum(cublasHandle_t handle, const double *x) {
    double result = 0;
    // CHECK-DAG: error: {{.*}}'cublasDasum_v2'
    cublasDasum(handle, 3, x, 1, &result);
    return result;
}

void refused(cublasHandle_t handle, double *x, double *dx, double *v, double *dv) {
    // CHECK-DAG: error: {{.*}}cannot be differentiated again
    __ad_fwddiff(gradient, ad_const, handle, x, v, dx, dv);
    __ad_autodiff(sum, ad_const, handle, x, dx);
}
#endif

static cudnnHandle_t handle;
static cudnnTensorDescriptor_t is;

static void normalise(float *d, double epsilon) {
    float one = 1;
    cudnnBatchNormalizationForwardInference(handle, CUDNN_BATCHNORM_SPATIAL, &one, &one, is, d, is,
                                            d + 1, is, d, d, d, d, epsilon);
}

int main(int count, __attribute__((unused)) char **arguments) {
    float *d = NULL;
    cudaMalloc((void **)&d, 4 * sizeof *d);
    cudnnCreate(&handle);
    cudnnCreateTensorDescriptor(&is);
    cudnnSetTensor4dDescriptor(is, CUDNN_TENSOR_NCHW, CUDNN_DATA_HALF, 1, 1, 1, 1);
    // EPSILON: libad: error: the epsilon or the average factor {{.*}} is active
    if (count == 2)
        __ad_autodiff(normalise, d, d + 2, ad_out, 0.1);
    // STRIDE: libad: error: a derivative passes through a cuDNN tensor with a negative stride
    if (count == 3)
        cudnnSetTensorNdDescriptor(is, CUDNN_DATA_FLOAT, 4, (int[]){1, 1, 1, 1},
                                   (int[]){-1, 1, 1, 1});
    // HALF: libad: error: a derivative passes through cuDNN tensors that are neither float nor double
    __ad_fwddiff(normalise, d, d + 2, ad_const, 0.1);
}
