// cuDNN's descriptors need no GPU, so the stand-in's are compared with the library's own.
// REQUIRES: cudnn
// REDEFINE: %{cuda_libraries} = -lcudnn
// RUN: %build_cuda_c
// RUN: env EMULATOR_ALLOW_LEAKS=1 %t > %t.emulated && %t.gpu > %t.real
// RUN: diff %t.emulated %t.real
// RUN: FileCheck %s < %t.real
#include <cudnn.h>
#include <stdio.h>

#define SHOW(value) printf("%s: %g\n", #value, (double)(value))

static int rank, first[CUDNN_DIM_MAX], second[CUDNN_DIM_MAX], third[CUDNN_DIM_MAX];
static cudnnDataType_t type;
static size_t bytes;

static void show_axes(void) {
    for (int i = 0; i < rank; i++)
        printf("  %d %d %d\n", first[i], second[i], third[i]);
}

static void show_tensor(cudnnStatus_t status, cudnnTensorDescriptor_t is) {
    SHOW(status);
    if (status)
        return;
    SHOW(cudnnGetTensorNdDescriptor(is, CUDNN_DIM_MAX, &type, &rank, first, second));
    SHOW(cudnnGetTensorSizeInBytes(is, &bytes));
    SHOW(bytes);
    show_axes();
}

// A size counts the padding, but not what follows the last number.
// CHECK: bytes: 1340
static void show_tensors(void) {
    static const int sizes[] = {2, 3, 4, 5, 6};
    static const int strides[][4] = {
        {200, 50, 10, 1}, {1, 2, 6, 24}, {1, 1, 1, 1}, {0, 20, 5, 1}, {-60, 20, 5, 1}};
    cudnnTensorDescriptor_t is = NULL, each = NULL;
    cudnnCreateTensorDescriptor(&each);
    cudnnCreateTensorDescriptor(&is);
    show_tensor(CUDNN_STATUS_SUCCESS, is);
    for (int i = 0; i < 5; i++)
        show_tensor(cudnnSetTensorNdDescriptor(is, CUDNN_DATA_FLOAT, 4, sizes, strides[i]), is);
    show_tensor(cudnnSetTensor4dDescriptor(is, CUDNN_TENSOR_NCHW, type, 2, 0, 4, 5), is);
    for (int i = 0; i < 8; i++) {
        show_tensor(cudnnSetTensorNdDescriptorEx(is, i & 1, CUDNN_DATA_DOUBLE, 4 + i / 4, sizes),
                    is);
        show_tensor(cudnnDeriveBNTensorDescriptor(each, is, i >> 1 & 1), each);
    }
}

static void show_convolution(void) {
    cudnnFilterDescriptor_t filter = NULL;
    cudnnTensorFormat_t format = 0;
    cudnnCreateFilterDescriptor(&filter);
    SHOW(cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, 2, 3, 4, 5));
    SHOW(cudnnGetFilterNdDescriptor(filter, CUDNN_DIM_MAX, &type, &format, &rank, first));
    SHOW(cudnnGetFilterSizeInBytes(filter, &bytes));
    SHOW(bytes), SHOW(format), show_axes();

    cudnnConvolutionDescriptor_t how = NULL;
    cudnnConvolutionMode_t mode = 0;
    cudnnMathType_t math = 0;
    int groups = 0;
    cudnnCreateConvolutionDescriptor(&how);
    SHOW(cudnnSetConvolution2dDescriptor(how, 1, 0, 0, 1, 1, 2, CUDNN_CONVOLUTION, type));
    SHOW(cudnnSetConvolutionGroupCount(how, 2));
    SHOW(cudnnSetConvolution2dDescriptor(how, 1, 0, 2, 1, 1, 2, CUDNN_CROSS_CORRELATION, type));
    SHOW(cudnnGetConvolutionNdDescriptor(how, 6, &rank, first, second, third, &mode, &type));
    SHOW(cudnnGetConvolutionGroupCount(how, &groups));
    SHOW(cudnnGetConvolutionMathType(how, &math));
    SHOW(mode), SHOW(groups), SHOW(math), show_axes();
}

static void show_others(void) {
    cudnnPoolingDescriptor_t pooling = NULL;
    cudnnPoolingMode_t mode = 0;
    cudnnNanPropagation_t nans = 0;
    cudnnCreatePoolingDescriptor(&pooling);
    SHOW(cudnnSetPooling2dDescriptor(pooling, 1, CUDNN_PROPAGATE_NAN, 0, 2, 1, 0, 1, 2));
    SHOW(cudnnSetPooling2dDescriptor(pooling, 1, CUDNN_PROPAGATE_NAN, 3, 2, 1, 0, 1, 2));
    SHOW(cudnnGetPoolingNdDescriptor(pooling, 6, &mode, &nans, &rank, first, second, third));
    SHOW(mode), SHOW(nans), show_axes();

    cudnnActivationDescriptor_t activation = NULL;
    cudnnCreateActivationDescriptor(&activation);
    for (int i = 0; i < 2; i++) {
        double swish = 0;
        SHOW(cudnnSetActivationDescriptor(activation, CUDNN_ACTIVATION_SWISH, nans, 0.3));
        SHOW(cudnnGetActivationDescriptorSwishBeta(activation, &swish));
        SHOW(swish);
        SHOW(cudnnSetActivationDescriptorSwishBeta(activation, 0.7));
    }
}

int main(void) { show_tensors(), show_convolution(), show_others(); }
