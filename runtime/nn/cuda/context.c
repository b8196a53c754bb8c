/* The libraries' handles, which one lock guards, and each plan's descriptors and algorithms. Those are made at the
 * plan's first use, and found again in a table by the plan's address. */
#include "runtime/nn/cuda/context.h"

#include <pthread.h>
#include <stdlib.h>

enum { BUCKETS = 251 };

typedef struct Entry {
    Described described;
    const Plan *plan;
    cudnnDataType_t type;
    struct Entry *next;
} Entry;

Services adrt;
bool allows_tf32;
cublasHandle_t cublas;
cudnnHandle_t cudnn;

static pthread_mutex_t handles = PTHREAD_MUTEX_INITIALIZER;
static Entry *_Atomic buckets[BUCKETS];

static _Noreturn void fail_in(const char *library, const char *words) {
    adrt.fail("use the host for this layer, or a smaller batch if memory is short",
              "a call of %s on the device failed: %s", library, words);
}

void take_handles(void) { pthread_mutex_lock(&handles); }

void end_cublas_call(cublasStatus_t status) {
    pthread_mutex_unlock(&handles);
    if (status)
        fail_in("cuBLAS", cublasGetStatusString(status));
}

void end_cudnn_call(cudnnStatus_t status) {
    pthread_mutex_unlock(&handles);
    if (status)
        fail_in("cuDNN", cudnnGetErrorString(status));
}

void check_cuda(cudaError_t status) {
    if (status)
        fail_in("CUDA", cudaGetErrorString(status));
}

void *on_device(const void *memory) {
    struct cudaPointerAttributes attributes = {.type = cudaMemoryTypeDevice};
    if (memory)
        check_cuda(cudaPointerGetAttributes(&attributes, memory));
    if (attributes.type == cudaMemoryTypeUnregistered)
        adrt.fail("take tensors, shadows and indices from ad_nn_alloc after ad_nn_use, and pass "
                  "them under ad_dup or ad_const; budgets and contexts work on the host only",
                  "a layer on the device got memory of the host");
    return (void *)memory;
}

int small_count(ptrdiff_t count) {
    if (count > INT32_MAX)
        adrt.fail("work on a part at a time", "a tensor of %td numbers is too large for the device",
                  count);
    return (int)count;
}

/* The first size is the batch and the second the channels, wherever those lie in memory. */
static cudnnTensorDescriptor_t tensor_of(cudnnTensorFormat_t format, cudnnDataType_t type, int rank,
                                         const int *size) {
    cudnnTensorDescriptor_t is = NULL;
    CUDNN(cudnnCreateTensorDescriptor(&is));
    CUDNN(cudnnSetTensorNdDescriptorEx(is, format, type, rank, size));
    return is;
}

/* A normalisation is given one long image, as cuDNN takes no batch of a million. */
static Convolution describe_table(const Plan *plan, cudnnDataType_t type) {
    int rows = (int)plan->rows, columns = (int)plan->columns;
    Convolution c = {0};
    if (plan->kind == KIND_LAYER_NORM)
        c.x = tensor_of(CUDNN_TENSOR_NCHW, type, 4, (int[]){1, rows, columns, 1});
    else if (plan->kind == KIND_BATCH_NORM)
        c.x = tensor_of(CUDNN_TENSOR_NHWC, type, 4, (int[]){1, columns, rows, 1});
    else
        return (Convolution){
            .x = tensor_of(CUDNN_TENSOR_NHWC, type, 4, (int[]){rows, columns, 1, 1})};
    CUDNN(cudnnCreateTensorDescriptor(&c.y));
    CUDNN(cudnnDeriveBNTensorDescriptor(c.y, c.x, CUDNN_BATCHNORM_SPATIAL));
    return c;
}

/* cuDNN takes two or three spatial axes. Its default would round floats to TF32. */
static Form describe_convolution(const Window *w, cudnnTensorFormat_t format,
                                 cudnnDataType_t type) {
    int axes = w->axes == AXES ? AXES : 2, padding[AXES], stride[AXES], dilation[AXES];
    int x[2 + AXES] = {(int)w->batch, (int)w->channels};
    int y[2 + AXES] = {(int)w->batch, (int)w->filters};
    int filter[2 + AXES] = {(int)w->filters, (int)(w->channels / w->groups)};
    for (int i = 0, from = AXES - axes; i < axes; i++, from++) {
        x[2 + i] = (int)w->input[from];
        y[2 + i] = (int)w->output[from];
        filter[2 + i] = (int)w->size[from];
        padding[i] = (int)w->padding[from];
        stride[i] = (int)w->stride[from];
        dilation[i] = (int)w->dilation[from];
    }
    Convolution c = {.x = tensor_of(format, type, 2 + axes, x),
                     .y = tensor_of(format, type, 2 + axes, y)};
    CUDNN(cudnnCreateFilterDescriptor(&c.w));
    CUDNN(cudnnSetFilterNdDescriptor(c.w, type, format, 2 + axes, filter));
    CUDNN(cudnnCreateConvolutionDescriptor(&c.how));
    CUDNN(cudnnSetConvolutionNdDescriptor(
        c.how, axes, padding, stride, dilation,
        w->is_flipped ? CUDNN_CONVOLUTION : CUDNN_CROSS_CORRELATION, type));
    CUDNN(cudnnSetConvolutionGroupCount(c.how, (int)w->groups));
    CUDNN(cudnnSetConvolutionMathType(c.how, allows_tf32 ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH));
    return (Form){c, {c.x, tensor_of(format, type, 2 + axes, filter), c.y}};
}

static Described describe(const Plan *plan, cudnnDataType_t type) {
    for (int operand = 0; operand < OPERANDS; operand++)
        small_count(plan->elements[operand]);
    if (plan->kind != KIND_CONVOLUTION)
        return (Described){.stored.tensors = describe_table(plan, type)};
    return (Described){.stored = describe_convolution(&plan->window, CUDNN_TENSOR_NHWC, type),
                       .reordered = describe_convolution(&plan->window, CUDNN_TENSOR_NCHW, type)};
}

/* Entries are only ever added. Two threads may add the same, and both serve. */
Described *described(const Plan *plan, cudnnDataType_t type) {
    Entry *_Atomic *bucket = &buckets[(uintptr_t)plan % BUCKETS];
    for (Entry *entry = *bucket; entry; entry = entry->next)
        if (entry->plan == plan && entry->type == type)
            return &entry->described;
    Described layer = describe(plan, type);
    Entry *added = malloc(sizeof *added);
    if (!added)
        adrt.fail("give the program more memory", "no memory for the description of a layer");
    pthread_mutex_lock(&handles);
    *added = (Entry){layer, plan, type, *bucket};
    *bucket = added;
    pthread_mutex_unlock(&handles);
    return &added->described;
}

static cudnnStatus_t choose_once(Described *layer, Direction to) {
    Method *method = &layer->methods[to];
    if (method->form)
        return CUDNN_STATUS_SUCCESS;
    const Form *form = &layer->stored;
    cudnnStatus_t status = choose_algorithm(cudnn, form->tensors, to, &method->algorithm);
    if (status) {
        form = &layer->reordered;
        status = choose_algorithm(cudnn, form->tensors, to, &method->algorithm);
    }
    method->form = status ? NULL : form;
    return status;
}

Method method_for(Described *layer, Direction to) {
    CUDNN(choose_once(layer, to));
    return layer->methods[to];
}
