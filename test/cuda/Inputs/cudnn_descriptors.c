/* cuDNN's handles and descriptors, and the running of its jobs. */
#include "cudnn_standin.h"

#include <stdlib.h>
#include <string.h>

struct cudnnContext {
    cudaStream_t stream;
    int device;
    bool is_destroyed;
};

static int live_objects;

__attribute__((destructor)) static void check_objects(void) {
    if (live_objects && !getenv("EMULATOR_ALLOW_LEAKS"))
        emulator_fail("%d handles or descriptors of cuDNN were never destroyed", live_objects);
}

static bool is_handle(cudnnHandle_t handle) {
    if (handle && handle->is_destroyed)
        emulator_fail("cuDNN got a handle that was destroyed");
    return handle;
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess)
        return CUDNN_STATUS_NOT_INITIALIZED;
    *handle = calloc(1, sizeof **handle);
    (*handle)->device = emulator_device();
    live_objects++;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    REQUIRE(is_handle(handle));
    cudaDeviceSynchronize();
    handle->is_destroyed = true;
    live_objects--;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
    REQUIRE(is_handle(handle) && emulator_is_stream(streamId));
    handle->stream = streamId;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t *streamId) {
    REQUIRE(is_handle(handle));
    *streamId = handle->stream;
    return CUDNN_STATUS_SUCCESS;
}

const char *cudnnGetErrorString(cudnnStatus_t status) {
    return status == CUDNN_STATUS_SUCCESS     ? "CUDNN_STATUS_SUCCESS"
           : status == CUDNN_STATUS_BAD_PARAM ? "CUDNN_STATUS_BAD_PARAM"
                                              : "CUDNN_STATUS_NOT_SUPPORTED";
}

/* A destroyed descriptor stays, as one that was never set. */
#define LIFE(Name)                                                                                 \
    cudnnStatus_t cudnnCreate##Name##Descriptor(cudnn##Name##Descriptor_t *made) {                 \
        *made = calloc(1, sizeof **made);                                                          \
        live_objects++;                                                                            \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }                                                                                              \
    cudnnStatus_t cudnnDestroy##Name##Descriptor(cudnn##Name##Descriptor_t old) {                  \
        if (old)                                                                                   \
            memset(old, 0, sizeof *old), live_objects--;                                           \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }

LIFE(Tensor)
LIFE(Filter)
LIFE(Convolution)
LIFE(Pooling)
LIFE(Activation)
LIFE(OpTensor)
LIFE(ReduceTensor)

/* Tensors and filters. */

static size_t unit_of(const Layout *l) {
    return l->type == CUDNN_DATA_DOUBLE ? 8 : l->type == CUDNN_DATA_FLOAT ? 4 : 2;
}

static size_t offset_of(const Layout *l, const int at[RANK]) {
    size_t offset = 0;
    for (int i = 0; i < RANK; i++)
        offset += (size_t)at[i] * abs(l->stride[i]);
    return offset * unit_of(l);
}

static size_t span_of(const Layout *l) {
    int last[RANK];
    for (int i = 0; i < RANK; i++)
        last[i] = l->size[i] - 1;
    return offset_of(l, last) + unit_of(l);
}

int entries(const Layout *l) {
    return l->size[0] * l->size[1] * l->size[2] * l->size[3] * l->size[4];
}

void next_entry(const Layout *l, int at[RANK]) {
    for (int i = RANK - 1; i >= 0 && ++at[i] == l->size[i]; i--)
        at[i] = 0;
}

int number_of(const Layout *l, const int at[RANK]) {
    int number = 0;
    for (int i = 0; i < RANK; i++)
        number = number * l->size[i] + (l->size[i] == 1 ? 0 : at[i]);
    return number;
}

/* Routines take four or five axes. */
bool is_set(const Layout *l) { return l && l->rank >= 4; }

bool same_sizes(const Layout *a, const Layout *b) {
    return is_set(a) && is_set(b) && a->rank == b->rank &&
           !memcmp(a->size, b->size, sizeof a->size);
}

bool same_strides(const Layout *a, const Layout *b) {
    return same_sizes(a, b) && !memcmp(a->stride, b->stride, sizeof a->stride);
}

cudnnStatus_t cudnnSetTensorNdDescriptor(Layout *tensorDesc, cudnnDataType_t dataType, int nbDims,
                                         const int dimA[], const int strideA[]) {
    REQUIRE(tensorDesc && dataType <= CUDNN_DATA_HALF);
    SUPPORT(nbDims >= 3 && nbDims <= RANK);
    Layout l = {dataType, nbDims, {1, 1, 1, 1, 1}, {0}, CUDNN_TENSOR_NCHW};
    for (int i = 0; i < nbDims; i++) {
        REQUIRE(dimA[i] > 0 && strideA[i] != 0);
        l.size[i] = dimA[i];
        l.stride[i] = strideA[i];
    }
    *tensorDesc = l;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetTensorNdDescriptorEx(Layout *tensorDesc, cudnnTensorFormat_t format,
                                           cudnnDataType_t dataType, int nbDims, const int dimA[]) {
    REQUIRE(format <= CUDNN_TENSOR_NHWC);
    SUPPORT(nbDims >= 3 && nbDims <= RANK);
    bool is_last = format == CUDNN_TENSOR_NHWC;
    int stride[RANK] = {0, 1}, step = is_last ? dimA[1] : 1;
    for (int i = nbDims - 1; i >= 0; i--)
        if (i != 1 || !is_last) {
            stride[i] = step;
            step *= dimA[i];
        }
    return cudnnSetTensorNdDescriptor(tensorDesc, dataType, nbDims, dimA, stride);
}

cudnnStatus_t cudnnSetTensor4dDescriptor(Layout *tensorDesc, cudnnTensorFormat_t format,
                                         cudnnDataType_t dataType, int n, int c, int h, int w) {
    return cudnnSetTensorNdDescriptorEx(tensorDesc, format, dataType, 4, (int[]){n, c, h, w});
}

cudnnStatus_t cudnnGetTensorNdDescriptor(Layout *tensorDesc, int nbDimsRequested,
                                         cudnnDataType_t *dataType, int *nbDims, int dimA[],
                                         int strideA[]) {
    REQUIRE(tensorDesc && nbDimsRequested > 0);
    *dataType = tensorDesc->type;
    *nbDims = tensorDesc->rank;
    for (int i = 0; i < nbDimsRequested && i < *nbDims; i++) {
        dimA[i] = tensorDesc->size[i];
        strideA[i] = tensorDesc->stride[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetTensorSizeInBytes(Layout *tensorDesc, size_t *size) {
    REQUIRE(tensorDesc);
    *size = tensorDesc->rank ? span_of(tensorDesc) : 0;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDeriveBNTensorDescriptor(Layout *derivedBnDesc, Layout *xDesc,
                                            cudnnBatchNormMode_t mode) {
    REQUIRE(is_set(xDesc) && mode <= CUDNN_BATCHNORM_SPATIAL_PERSISTENT);
    int size[RANK];
    for (int i = 0; i < RANK; i++)
        size[i] = i == 1 || (i && mode == CUDNN_BATCHNORM_PER_ACTIVATION) ? xDesc->size[i] : 1;
    return cudnnSetTensorNdDescriptorEx(derivedBnDesc, CUDNN_TENSOR_NCHW, xDesc->type, xDesc->rank,
                                        size);
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filterDesc,
                                         cudnnDataType_t dataType, cudnnTensorFormat_t format,
                                         int nbDims, const int filterDimA[]) {
    REQUIRE(filterDesc);
    cudnnStatus_t status =
        cudnnSetTensorNdDescriptorEx(&filterDesc->layout, format, dataType, nbDims, filterDimA);
    filterDesc->layout.format = format;
    return status;
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filterDesc,
                                         cudnnDataType_t dataType, cudnnTensorFormat_t format,
                                         int k, int c, int h, int w) {
    return cudnnSetFilterNdDescriptor(filterDesc, dataType, format, 4, (int[]){k, c, h, w});
}

cudnnStatus_t cudnnGetFilterNdDescriptor(cudnnFilterDescriptor_t filterDesc, int nbDimsRequested,
                                         cudnnDataType_t *dataType, cudnnTensorFormat_t *format,
                                         int *nbDims, int filterDimA[]) {
    REQUIRE(filterDesc);
    *format = filterDesc->layout.format;
    return cudnnGetTensorNdDescriptor(&filterDesc->layout, nbDimsRequested, dataType, nbDims,
                                      filterDimA, (int[RANK]){0});
}

cudnnStatus_t cudnnGetFilterSizeInBytes(cudnnFilterDescriptor_t filterDesc, size_t *size) {
    REQUIRE(filterDesc);
    return cudnnGetTensorSizeInBytes(&filterDesc->layout, size);
}

/* Operations. */

int windows_along(const Options *o, int axis, int input, int window) {
    int room = input + 2 * o->padding[axis] - ((window - 1) * o->dilation[axis] + 1);
    return room < 0 ? 0 : room / o->stride[axis] + 1;
}

static cudnnStatus_t set_window(Options *o, int axes, const int *size, const int *padding,
                                const int *stride, const int *dilation) {
    SUPPORT(axes >= 2 && axes <= SPATIAL);
    for (int i = 0; i < SPATIAL; i++) {
        o->size[i] = i < axes && size ? size[i] : 1;
        o->padding[i] = i < axes ? padding[i] : 0;
        o->stride[i] = i < axes ? stride[i] : 1;
        o->dilation[i] = i < axes && dilation ? dilation[i] : 1;
        REQUIRE(o->size[i] > 0 && o->padding[i] >= 0 && o->stride[i] > 0 && o->dilation[i] > 0);
    }
    o->axes = axes;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convDesc,
                                              int arrayLength, const int padA[],
                                              const int filterStrideA[], const int dilationA[],
                                              cudnnConvolutionMode_t mode,
                                              cudnnDataType_t computeType) {
    REQUIRE(convDesc && mode <= CUDNN_CROSS_CORRELATION);
    convDesc->is.mode = (int)mode;
    convDesc->is.type = computeType;
    convDesc->is.groups += !convDesc->is.groups;
    return set_window(&convDesc->is, arrayLength, NULL, padA, filterStrideA, dilationA);
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convDesc, int pad_h,
                                              int pad_w, int u, int v, int dilation_h,
                                              int dilation_w, cudnnConvolutionMode_t mode,
                                              cudnnDataType_t computeType) {
    return cudnnSetConvolutionNdDescriptor(convDesc, 2, (int[]){pad_h, pad_w}, (int[]){u, v},
                                           (int[]){dilation_h, dilation_w}, mode, computeType);
}

cudnnStatus_t cudnnGetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convDesc,
                                              int arrayLengthRequested, int *arrayLength,
                                              int padA[], int strideA[], int dilationA[],
                                              cudnnConvolutionMode_t *mode,
                                              cudnnDataType_t *computeType) {
    REQUIRE(convDesc && convDesc->is.axes && arrayLengthRequested >= 0);
    SUPPORT(arrayLengthRequested <= CUDNN_DIM_MAX - 2);
    *arrayLength = convDesc->is.axes;
    *mode = convDesc->is.mode;
    *computeType = convDesc->is.type;
    for (int i = 0; i < arrayLengthRequested && i < *arrayLength; i++) {
        padA[i] = convDesc->is.padding[i];
        strideA[i] = convDesc->is.stride[i];
        dilationA[i] = convDesc->is.dilation[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

#define PROPERTY(Descriptor, set, get, T, field, is_valid)                                         \
    cudnnStatus_t set(Descriptor of, T value) {                                                    \
        REQUIRE(of && (is_valid));                                                                 \
        of->is.field = value;                                                                      \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }                                                                                              \
    cudnnStatus_t get(Descriptor of, T *value) {                                                   \
        REQUIRE(of);                                                                               \
        *value = of->is.field;                                                                     \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }

PROPERTY(cudnnConvolutionDescriptor_t, cudnnSetConvolutionGroupCount, cudnnGetConvolutionGroupCount,
         int, groups, value > 0)
PROPERTY(cudnnConvolutionDescriptor_t, cudnnSetConvolutionMathType, cudnnGetConvolutionMathType,
         cudnnMathType_t, math, value <= CUDNN_FMA_MATH)
PROPERTY(cudnnActivationDescriptor_t, cudnnSetActivationDescriptorSwishBeta,
         cudnnGetActivationDescriptorSwishBeta, double, swish, true)

cudnnStatus_t cudnnSetPoolingNdDescriptor(cudnnPoolingDescriptor_t poolingDesc,
                                          cudnnPoolingMode_t mode,
                                          cudnnNanPropagation_t maxpoolingNanOpt, int nbDims,
                                          const int windowDimA[], const int paddingA[],
                                          const int strideA[]) {
    REQUIRE(poolingDesc && mode <= CUDNN_POOLING_MAX_DETERMINISTIC);
    poolingDesc->is.mode = (int)mode;
    poolingDesc->is.nans = (int)maxpoolingNanOpt;
    return set_window(&poolingDesc->is, nbDims, windowDimA, paddingA, strideA, NULL);
}

cudnnStatus_t cudnnSetPooling2dDescriptor(cudnnPoolingDescriptor_t poolingDesc,
                                          cudnnPoolingMode_t mode,
                                          cudnnNanPropagation_t maxpoolingNanOpt, int windowHeight,
                                          int windowWidth, int verticalPadding,
                                          int horizontalPadding, int verticalStride,
                                          int horizontalStride) {
    return cudnnSetPoolingNdDescriptor(
        poolingDesc, mode, maxpoolingNanOpt, 2, (int[]){windowHeight, windowWidth},
        (int[]){verticalPadding, horizontalPadding}, (int[]){verticalStride, horizontalStride});
}

cudnnStatus_t cudnnGetPoolingNdDescriptor(cudnnPoolingDescriptor_t poolingDesc, int nbDimsRequested,
                                          cudnnPoolingMode_t *mode,
                                          cudnnNanPropagation_t *maxpoolingNanOpt, int *nbDims,
                                          int windowDimA[], int paddingA[], int strideA[]) {
    REQUIRE(poolingDesc && poolingDesc->is.axes);
    SUPPORT(nbDimsRequested <= CUDNN_DIM_MAX - 2);
    *mode = poolingDesc->is.mode;
    *maxpoolingNanOpt = poolingDesc->is.nans;
    *nbDims = poolingDesc->is.axes;
    for (int i = 0; i < nbDimsRequested && i < *nbDims; i++) {
        windowDimA[i] = poolingDesc->is.size[i];
        paddingA[i] = poolingDesc->is.padding[i];
        strideA[i] = poolingDesc->is.stride[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetActivationDescriptor(cudnnActivationDescriptor_t activationDesc,
                                           cudnnActivationMode_t mode,
                                           cudnnNanPropagation_t reluNanOpt, double coef) {
    REQUIRE(activationDesc && mode <= CUDNN_ACTIVATION_SWISH);
    double swish = activationDesc->is.axes ? activationDesc->is.swish : 1;
    activationDesc->is = (Options){
        .mode = (int)mode, .axes = 1, .nans = (int)reluNanOpt, .coefficient = coef, swish};
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetActivationDescriptor(cudnnActivationDescriptor_t activationDesc,
                                           cudnnActivationMode_t *mode,
                                           cudnnNanPropagation_t *reluNanOpt, double *coef) {
    REQUIRE(activationDesc && activationDesc->is.axes);
    *mode = activationDesc->is.mode;
    *reluNanOpt = activationDesc->is.nans;
    *coef = activationDesc->is.coefficient;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetOpTensorDescriptor(cudnnOpTensorDescriptor_t opTensorDesc,
                                         cudnnOpTensorOp_t opTensorOp,
                                         cudnnDataType_t opTensorCompType,
                                         cudnnNanPropagation_t opTensorNanOpt) {
    REQUIRE(opTensorDesc);
    opTensorDesc->is =
        (Options){.mode = (int)opTensorOp, .nans = (int)opTensorNanOpt, .type = opTensorCompType};
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetReduceTensorDescriptor(cudnnReduceTensorDescriptor_t reduceTensorDesc,
                                             cudnnReduceTensorOp_t reduceTensorOp,
                                             cudnnDataType_t reduceTensorCompType,
                                             cudnnNanPropagation_t reduceTensorNanOpt,
                                             cudnnReduceTensorIndices_t reduceTensorIndices,
                                             cudnnIndicesType_t reduceTensorIndicesType) {
    REQUIRE(reduceTensorDesc && reduceTensorIndicesType <= CUDNN_8BIT_INDICES);
    SUPPORT(reduceTensorIndices == CUDNN_REDUCE_TENSOR_NO_INDICES);
    reduceTensorDesc->is = (Options){
        .mode = (int)reduceTensorOp, .nans = (int)reduceTensorNanOpt, .type = reduceTensorCompType};
    return CUDNN_STATUS_SUCCESS;
}

/* Jobs. */

double factor_at(const Layout *l, const void *factor) {
    return l && l->type == CUDNN_DATA_DOUBLE ? *(const double *)factor : *(const float *)factor;
}

Tensor input(const Layout *l, const void *memory) {
    return (Tensor){.described = l, .memory = memory};
}

Tensor result(const Layout *l, void *memory, const void *alpha, const void *beta) {
    return (Tensor){l, memory, true, .alpha = alpha ? factor_at(l, alpha) : 1,
                    .beta = beta ? factor_at(l, beta) : 0};
}

static void blend(const Tensor *t, char *at, double value) {
    value = t->alpha * value + (t->beta != 0 ? t->beta * factor_at(&t->layout, at) : 0);
    if (t->layout.type == CUDNN_DATA_DOUBLE)
        *(double *)at = value;
    else
        *(float *)at = (float)value;
}

static void load(Tensor *t) {
    if (!emulator_is_device(t->memory, span_of(&t->layout)))
        emulator_fail("a tensor of cuDNN reaches outside device memory");
    t->numbers = calloc(entries(&t->layout), sizeof(double));
    if (!t->is_result)
        EACH_ENTRY(&t->layout, i, at) {
            t->numbers[i] =
                factor_at(&t->layout, (const char *)t->memory + offset_of(&t->layout, at));
        }
}

static void run(void *arguments) {
    Job *job = arguments;
    if (job->workspace_bytes && !emulator_is_device(job->workspace, job->workspace_bytes))
        emulator_fail("a workspace of cuDNN reaches outside device memory");
    if (job->workspace_bytes)
        memset(job->workspace, 0xFF, job->workspace_bytes);
    for (Tensor *t = job->t; t < job->t + TENSORS; t++)
        if (t->memory)
            load(t);
    job->compute(job);
    for (Tensor *t = job->t; t < job->t + TENSORS; t++) {
        if (t->memory && t->is_result)
            EACH_ENTRY(&t->layout, i, at) {
                blend(t, (char *)t->memory + offset_of(&t->layout, at), t->numbers[i]);
            }
        free(t->numbers);
    }
}

cudnnStatus_t submit(cudnnHandle_t handle, Job job) {
    REQUIRE(is_handle(handle));
    if (handle->device != emulator_device())
        emulator_fail("a handle of cuDNN is used on another device than its own");
    for (Tensor *t = job.t; t < job.t + TENSORS; t++)
        if (t->memory) {
            REQUIRE(is_set(t->described) && t->described->type == job.t->described->type);
            SUPPORT(t->described->type != CUDNN_DATA_HALF);
            for (int i = 0; i < RANK; i++)
                SUPPORT(t->described->stride[i] >= 0);
            t->layout = *t->described;
        }
    emulator_enqueue(handle->stream, run, &job, sizeof job);
    return CUDNN_STATUS_SUCCESS;
}
