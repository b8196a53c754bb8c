/* Tensors in device memory, and the arithmetic that rules do on them, by cuDNN's own routines. */
#ifndef AD_RUNTIME_CUDNN_TENSORS_H
#define AD_RUNTIME_CUDNN_TENSORS_H

#include "runtime/cudnn/convolution.h"

#include "runtime/cuda/streams.h" /* after NVIDIA's headers */

#include <ad/rules.h>
#include <stdbool.h>

typedef struct {
    cudnnTensorDescriptor_t is;
    void *at; /* null for a derivative that is zero, or an operand that is absent */
} Tensor;

typedef struct {
    cudnnDataType_t type;
    int rank, size[CUDNN_DIM_MAX], stride[CUDNN_DIM_MAX];
} Layout;

/* No rule takes more, as none takes any in a loop. */
enum { MOST_TEMPORARIES = 32 };

/* One run of a rule, with what it has to release at its end. */
typedef struct {
    cudnnHandle_t handle;
    cudaStream_t stream;
    cudnnDataType_t type;
    int buffer_count, descriptor_count;
    void *buffers[MOST_TEMPORARIES];
    cudnnTensorDescriptor_t descriptors[MOST_TEMPORARIES];
} Step;

#define NUMBER(value) FACTOR(step->type, value)

static inline void must(cudnnStatus_t status) {
    __ad_fail_if(status != CUDNN_STATUS_SUCCESS,
                 "libad: error: a cuDNN call of the derivative failed\n"
                 "  way out: check the plain call, and that cuDNN has a backward pass for its "
                 "descriptors");
}

/* Of rank 0 if the descriptor is not valid. */
static inline Layout layout_of(cudnnTensorDescriptor_t is) {
    Layout l = {0};
    if (!is || cudnnGetTensorNdDescriptor(is, CUDNN_DIM_MAX, &l.type, &l.rank, l.size, l.stride))
        l.rank = 0;
    return l;
}

static inline size_t bytes_of(cudnnTensorDescriptor_t is) {
    size_t bytes = 0;
    return is && !cudnnGetTensorSizeInBytes(is, &bytes) ? bytes : 0;
}

static inline size_t count_of(Tensor t) {
    Layout l = layout_of(t.is);
    size_t count = 1;
    for (int i = 0; i < l.rank; i++)
        count *= l.size[i];
    return count;
}

static inline cudnnTensorDescriptor_t described(Layout l) {
    cudnnTensorDescriptor_t is = NULL;
    must(cudnnCreateTensorDescriptor(&is));
    must(cudnnSetTensorNdDescriptor(is, l.type, l.rank, l.size, l.stride));
    return is;
}

static inline Step open_step(cudnnHandle_t handle, cudnnTensorDescriptor_t any) {
    Step step = {.handle = handle, .type = layout_of(any).type};
    __ad_fail_if(step.type != CUDNN_DATA_FLOAT && step.type != CUDNN_DATA_DOUBLE,
                 "libad: error: a derivative passes through cuDNN tensors that are neither float "
                 "nor double\n  way out: use CUDNN_DATA_FLOAT or CUDNN_DATA_DOUBLE");
    must(cudnnGetStream(handle, &step.stream));
    return step;
}

static inline void close_step(Step *step) {
    while (step->buffer_count)
        release_workspace(step->stream, step->buffers[--step->buffer_count]);
    while (step->descriptor_count)
        must(cudnnDestroyTensorDescriptor(step->descriptors[--step->descriptor_count]));
}

static inline void *buffer(Step *step, size_t bytes) {
    return step->buffers[step->buffer_count++] = __ad_cuda_workspace(bytes, step->stream);
}

static inline Tensor temporary(Step *step, cudnnTensorDescriptor_t is) {
    return (Tensor){is, buffer(step, bytes_of(is))};
}

/* Packed, with size 1 on the axes whose bits are not in `axes`. */
static inline Tensor shrunk(Step *step, Tensor like, unsigned axes) {
    Layout l = layout_of(like.is);
    for (int i = l.rank - 1, stride = 1; i >= 0; stride *= l.size[i--]) {
        l.size[i] = axes >> i & 1 ? l.size[i] : 1;
        l.stride[i] = stride;
    }
    return temporary(step, step->descriptors[step->descriptor_count++] = described(l));
}

static inline double number_at(const Step *step, const void *at) {
    return step->type == CUDNN_DATA_DOUBLE ? *(const double *)at : *(const float *)at;
}

static inline void set_number(const Step *step, void *all, size_t index, double value) {
    if (step->type == CUDNN_DATA_DOUBLE)
        ((double *)all)[index] = value;
    else
        ((float *)all)[index] = (float)value;
}

static inline Tensor filled(Step *step, double value, Tensor c) {
    must(cudnnSetTensor(step->handle, c.is, c.at, NUMBER(value)));
    return c;
}

static inline void scale(Step *step, double beta, Tensor c) {
    if (c.at && beta == 0)
        filled(step, 0, c);
    else if (c.at && beta != 1)
        must(cudnnScaleTensor(step->handle, c.is, c.at, NUMBER(beta)));
}

static inline void reduce(Step *step, double alpha, Tensor a, double beta, Tensor c) {
    cudnnReduceTensorDescriptor_t sum = NULL;
    size_t bytes = 0;
    must(cudnnCreateReduceTensorDescriptor(&sum));
    must(cudnnSetReduceTensorDescriptor(sum, CUDNN_REDUCE_TENSOR_ADD, step->type,
                                        CUDNN_PROPAGATE_NAN, CUDNN_REDUCE_TENSOR_NO_INDICES,
                                        CUDNN_32BIT_INDICES));
    must(cudnnGetReductionWorkspaceSize(step->handle, sum, a.is, c.is, &bytes));
    must(cudnnReduceTensor(step->handle, sum, NULL, 0, buffer(step, bytes), bytes, NUMBER(alpha),
                           a.is, a.at, NUMBER(beta), c.is, c.at));
    must(cudnnDestroyReduceTensorDescriptor(sum));
}

/* c = operation(a, alpha b) + beta c, where `b` may be smaller. */
static inline void operate(Step *step, cudnnOpTensorOp_t operation, Tensor a, double alpha,
                           Tensor b, double beta, Tensor c) {
    cudnnOpTensorDescriptor_t how = NULL;
    must(cudnnCreateOpTensorDescriptor(&how));
    must(cudnnSetOpTensorDescriptor(how, operation, step->type, CUDNN_PROPAGATE_NAN));
    must(cudnnOpTensor(step->handle, how, NUMBER(1), a.is, a.at, NUMBER(alpha), b.is, b.at,
                       NUMBER(beta), c.is, c.at));
    must(cudnnDestroyOpTensorDescriptor(how));
}

/* cudnnAddTensor rejects some shapes that its documentation allows, such as [n, 1, 1, 1]. */
static inline void repeat(Step *step, double alpha, Tensor a, double beta, Tensor c) {
    if (!cudnnAddTensor(step->handle, NUMBER(alpha), a.is, a.at, NUMBER(beta), c.is, c.at))
        return;
    scale(step, beta, c);
    operate(step, CUDNN_OP_TENSOR_ADD, c, alpha, a, 0, c);
}

/* c = alpha a + beta c. A smaller `a` is repeated, and a larger one is summed. */
static inline Tensor blend(Step *step, double alpha, Tensor a, double beta, Tensor c) {
    if (!a.at || !c.at)
        scale(step, beta, c);
    else if (count_of(a) > count_of(c))
        reduce(step, alpha, a, beta, c);
    else if (count_of(a) < count_of(c))
        repeat(step, alpha, a, beta, c);
    else
        must(cudnnTransformTensor(step->handle, NUMBER(alpha), a.is, a.at, NUMBER(beta), c.is,
                                  c.at));
    return c;
}

/* c = alpha a b + beta c, entry by entry. A smaller `b` is repeated, and a smaller `c` gets sums. */
static inline Tensor times(Step *step, double alpha, Tensor a, Tensor b, double beta, Tensor c) {
    if (!a.at || !b.at || !c.at)
        return scale(step, beta, c), c;
    if (count_of(a) > count_of(c))
        return blend(step, alpha, times(step, 1, a, b, 0, temporary(step, a.is)), beta, c);
    operate(step, CUDNN_OP_TENSOR_MUL, a, alpha, b, beta, c);
    return c;
}

static inline Tensor product(Step *step, double alpha, Tensor a, Tensor b) {
    return times(step, alpha, a, b, 0, temporary(step, a.is));
}

static inline double inner(Step *step, Tensor a, Tensor b) {
    Factor sum = {0};
    Tensor single = times(step, 1, a, b, 0, shrunk(step, a, 0));
    copy_now(step->stream, &sum, single.at, bytes_of(single.is));
    return number_at(step, &sum);
}

#endif
