/* The three directions of cuDNN's convolution as one, for its rules and for libadrt. */
#ifndef AD_RUNTIME_CUDNN_CONVOLUTION_H
#define AD_RUNTIME_CUDNN_CONVOLUTION_H

#include <cudnn.h>
#include <stdbool.h>

/* Which of the three tensors is computed from the two others. */
typedef enum { TO_INPUT, TO_FILTER, TO_OUTPUT, DIRECTIONS } Direction;

typedef struct {
    cudnnTensorDescriptor_t x;
    cudnnFilterDescriptor_t w;
    cudnnTensorDescriptor_t y;
    cudnnConvolutionDescriptor_t how;
} Convolution;

typedef struct {
    int number;
    size_t workspace_bytes;
} Algorithm;

/* A rank is for one kind of arithmetic, and the descriptor says which will be used. */
static inline bool suits(cudnnMathType_t ranked, cudnnMathType_t own) {
    return ranked == own || ranked == CUDNN_DEFAULT_MATH || ranked == CUDNN_FMA_MATH ||
           (ranked == CUDNN_TENSOR_OP_MATH && own == CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION);
}

/* Takes the first in the library's ranking that serves the descriptors as they are. One that gives the same
 * bits in each run, as all forward algorithms do, goes before any that does not. */
#define CHOOSE(Long, Short, ...)                                                                   \
    do {                                                                                           \
        cudnnConvolution##Short##AlgoPerf_t ranked[MOST_ALGORITHMS];                               \
        status = cudnnGetConvolution##Long##Algorithm_v7(handle, __VA_ARGS__, MOST_ALGORITHMS,     \
                                                         &count, ranked);                          \
        for (int k = 0, i = 0; !status && k < 2 * count; i = ++k % count)                          \
            if (!ranked[i].status && ranked[i].memory <= MOST_WORKSPACE &&                         \
                suits(ranked[i].mathType, math) &&                                                 \
                (k >= count || ranked[i].determinism == CUDNN_DETERMINISTIC) &&                    \
                !cudnnGetConvolution##Long##WorkspaceSize(handle, __VA_ARGS__, ranked[i].algo,     \
                                                          &chosen->workspace_bytes)) {             \
                chosen->number = (int)ranked[i].algo;                                              \
                return CUDNN_STATUS_SUCCESS;                                                       \
            }                                                                                      \
    } while (0)

static inline cudnnStatus_t choose_algorithm(cudnnHandle_t handle, Convolution c, Direction to,
                                             Algorithm *chosen) {
    enum { MOST_ALGORITHMS = 16, MOST_WORKSPACE = 1 << 30 };
    cudnnMathType_t math = CUDNN_DEFAULT_MATH;
    cudnnStatus_t status = cudnnGetConvolutionMathType(c.how, &math);
    int count = 0;
    if (status)
        return status;
    if (to == TO_INPUT)
        CHOOSE(BackwardData, BwdData, c.w, c.y, c.how, c.x);
    else if (to == TO_FILTER)
        CHOOSE(BackwardFilter, BwdFilter, c.x, c.y, c.how, c.w);
    else
        CHOOSE(Forward, Fwd, c.x, c.w, c.how, c.y);
    return status ? status : CUDNN_STATUS_NOT_SUPPORTED;
}

static inline cudnnStatus_t run_convolution(cudnnHandle_t handle, Convolution c, Direction to,
                                            Algorithm by, void *workspace, const void *alpha,
                                            const void *beta, void *x, void *w, void *y) {
    if (to == TO_INPUT)
        return cudnnConvolutionBackwardData(handle, alpha, c.w, w, c.y, y, c.how, by.number,
                                            workspace, by.workspace_bytes, beta, c.x, x);
    if (to == TO_FILTER)
        return cudnnConvolutionBackwardFilter(handle, alpha, c.x, x, c.y, y, c.how, by.number,
                                              workspace, by.workspace_bytes, beta, c.w, w);
    return cudnnConvolutionForward(handle, alpha, c.x, x, c.w, w, c.how, by.number, workspace,
                                   by.workspace_bytes, beta, c.y, y);
}

/* cuDNN's factors have the type of the tensors. */
typedef union {
    float f32;
    double f64;
} Factor;

static inline Factor factor_of(cudnnDataType_t type, double value) {
    return type == CUDNN_DATA_DOUBLE ? (Factor){.f64 = value} : (Factor){.f32 = (float)value};
}

#define FACTOR(type, value) ((Factor[]){factor_of(type, value)})

#endif
