/* What the kernels of both types share. All work is queued on the default stream, so a buffer can be
 * reused as soon as it is freed. */
#ifndef AD_RUNTIME_NN_CUDA_CONTEXT_H
#define AD_RUNTIME_NN_CUDA_CONTEXT_H

#include "runtime/cudnn/convolution.h"
#include "runtime/nn/device.h"

#include <cublas_v2.h>

extern const Kernels cuda_f32, cuda_f64;
extern Services adrt;
extern bool allows_tf32; /* products may round floats to 10 bits */
extern cublasHandle_t cublas;
extern cudnnHandle_t cudnn;

/* These make a call, and fail with the library's words. One thread at a time may use a handle. */
#define CUBLAS(call) (take_handles(), end_cublas_call(call))
#define CUDNN(call) (take_handles(), end_cudnn_call(call))
void take_handles(void);
void end_cublas_call(cublasStatus_t);
void end_cudnn_call(cudnnStatus_t);
void check_cuda(cudaError_t);

/* Passes on null, or memory that the device can reach. */
void *on_device(const void *memory);
int small_count(ptrdiff_t count);

/* A plan in cuDNN's words. A table is x. In a normalisation, its channels are what is normalised
 * together, and y has a number for each. */
typedef struct {
    Convolution tensors;
    cudnnTensorDescriptor_t operands[OPERANDS]; /* of a convolution, with its filter as a tensor */
} Form;

typedef struct {
    const Form *form; /* null until it is chosen */
    Algorithm algorithm;
} Method;

typedef struct {
    Form stored;
    /* With its channels first. cuDNN may have no other backward pass in double, or on three axes. */
    Form reordered;
    Method methods[DIRECTIONS];
} Described;

/* It lasts as long as the plan. */
Described *described(const Plan *, cudnnDataType_t);
Method method_for(Described *, Direction);

#endif
