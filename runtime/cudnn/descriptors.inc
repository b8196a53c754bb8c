/* Programs set one descriptor anew for each layer, so the tape keeps copies. */

enum { MOST_AXES = CUDNN_DIM_MAX - 2 };

typedef struct {
    cudnnPoolingMode_t mode;
    cudnnNanPropagation_t nans;
    int axes, size[MOST_AXES], padding[MOST_AXES], stride[MOST_AXES];
} Pooling;

static Pooling pooling_of(cudnnPoolingDescriptor_t how) {
    Pooling p = {0};
    must(cudnnGetPoolingNdDescriptor(how, MOST_AXES, &p.mode, &p.nans, &p.axes, p.size, p.padding,
                                     p.stride));
    return p;
}

static cudnnPoolingDescriptor_t described_pooling(Pooling p) {
    cudnnPoolingDescriptor_t how = NULL;
    must(cudnnCreatePoolingDescriptor(&how));
    must(cudnnSetPoolingNdDescriptor(how, p.mode, p.nans, p.axes, p.size, p.padding, p.stride));
    return how;
}

typedef struct {
    Layout sizes;
    cudnnTensorFormat_t format;
} Filter;

static Filter filter_of(cudnnFilterDescriptor_t is) {
    Filter f = {0};
    must(cudnnGetFilterNdDescriptor(is, CUDNN_DIM_MAX, &f.sizes.type, &f.format, &f.sizes.rank,
                                    f.sizes.size));
    return f;
}

static cudnnFilterDescriptor_t described_filter(Filter f) {
    cudnnFilterDescriptor_t is = NULL;
    must(cudnnCreateFilterDescriptor(&is));
    must(cudnnSetFilterNdDescriptor(is, f.sizes.type, f.format, f.sizes.rank, f.sizes.size));
    return is;
}

typedef struct {
    cudnnConvolutionMode_t mode;
    cudnnDataType_t type;
    cudnnMathType_t math;
    int axes, groups, padding[MOST_AXES], stride[MOST_AXES], dilation[MOST_AXES];
} Sliding;

static Sliding sliding_of(cudnnConvolutionDescriptor_t how) {
    Sliding s = {0};
    must(cudnnGetConvolutionNdDescriptor(how, MOST_AXES, &s.axes, s.padding, s.stride, s.dilation,
                                         &s.mode, &s.type));
    must(cudnnGetConvolutionGroupCount(how, &s.groups));
    must(cudnnGetConvolutionMathType(how, &s.math));
    return s;
}

static cudnnConvolutionDescriptor_t described_sliding(Sliding s) {
    cudnnConvolutionDescriptor_t how = NULL;
    must(cudnnCreateConvolutionDescriptor(&how));
    must(cudnnSetConvolutionNdDescriptor(how, s.axes, s.padding, s.stride, s.dilation, s.mode,
                                         s.type));
    must(cudnnSetConvolutionGroupCount(how, s.groups));
    must(cudnnSetConvolutionMathType(how, s.math));
    return how;
}

static cudnnActivationDescriptor_t copied_activation(cudnnActivationDescriptor_t old) {
    cudnnActivationDescriptor_t copy = NULL;
    cudnnActivationMode_t mode = 0;
    cudnnNanPropagation_t nans = 0;
    double coefficient = 0;
    must(cudnnGetActivationDescriptor(old, &mode, &nans, &coefficient));
    must(cudnnCreateActivationDescriptor(&copy));
    must(cudnnSetActivationDescriptor(copy, mode, nans, coefficient));
    if (mode == CUDNN_ACTIVATION_SWISH) {
        must(cudnnGetActivationDescriptorSwishBeta(old, &coefficient));
        must(cudnnSetActivationDescriptorSwishBeta(copy, coefficient));
    }
    return copy;
}

#define DESTROYER(Kind)                                                                            \
    static void destroy_##Kind(void *descriptor) { cudnnDestroy##Kind##Descriptor(descriptor); }

DESTROYER(Tensor)
DESTROYER(Filter)
DESTROYER(Convolution)
DESTROYER(Pooling)
DESTROYER(Activation)

static void *on_tape(ad_tape *tape, void *descriptor, void (*destroy)(void *)) {
    ad_release_with(tape, descriptor, destroy);
    return descriptor;
}

static void keep_descriptors(ad_tape *tape, Call *call) {
    call->x = on_tape(tape, described(layout_of(call->x)), destroy_Tensor);
    call->y = on_tape(tape, described(layout_of(call->y)), destroy_Tensor);
    if (call->each)
        call->each = on_tape(tape, described(layout_of(call->each)), destroy_Tensor);
    if (call->filter)
        call->filter = on_tape(tape, described_filter(filter_of(call->filter)), destroy_Filter);
    if (call->routine == CONVOLVE)
        call->how = on_tape(tape, described_sliding(sliding_of(call->how)), destroy_Convolution);
    else if (call->routine == POOL)
        call->how = on_tape(tape, described_pooling(pooling_of(call->how)), destroy_Pooling);
    else if (call->routine == ACTIVATE)
        call->how = on_tape(tape, copied_activation(call->how), destroy_Activation);
}
