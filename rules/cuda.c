#include "rules/cuda.h"

#include "rules/described.h"
#include "rules/known.h"

const KnownFunctions known_cuda[] = {
    {"cuda* __cuda*", .traits = TRAIT_CUDA},
    {"__ad_cuda*", .traits = TRAIT_CUDA | TRAIT_DEVICE_MEMORY},
    {"__ad_cuda_allocate", "n---", .role = ROLE_ALLOCATE},
    {"__ad_cuda_copy", "w-n---", .role = ROLE_COPY},
    {"__ad_cuda_fill", "w-n--", .role = ROLE_FILL},
    {"__ad_cuda_clear __ad_cuda_clear_new", "wn-", .role = ROLE_FILL},
    {"__ad_cuda_release __ad_cuda_release_cublas __ad_cuda_release_cudnn __ad_cuda_release_stream",
     "f", .role = ROLE_FREE},
    {"__ad_cuda_copy_rows", "---------"},
    {"__ad_cuda_close __ad_cuda_leave cudaDeviceSynchronize cudaGetLastError cudaPeekAtLastError",
     ""},
    {"__ad_cuda_check __ad_cuda_enter __ad_cuda_set_device cudaDeviceDisablePeerAccess "
     "cudaEventDestroy cudaEventQuery cudaEventSynchronize "
     "cudaStreamQuery cudaStreamSynchronize",
     "-"},
    {"cudaDeviceEnablePeerAccess cudaDeviceSetLimit cudaEventRecord", "--"},
    {"cudaMemAdvise", "----"},
    {"cudaMemPrefetchAsync", "-----"},
    {"cudaFuncSetAttribute cudaStreamWaitEvent", "---"},
    {"__cudaPushCallConfiguration", "------"},
    {"cudaEventCreate cudaGetDevice cudaGetDeviceCount", "w"},
    {"cudaEventCreateWithFlags cudaGetDeviceProperties", "w-"},
    {"cudaDeviceCanAccessPeer cudaDeviceGetAttribute cudaEventElapsedTime", "w--"},
    {"cudaMemGetInfo", "ww"},
    {"__cudaPopCallConfiguration", "wwww"},
    {"__ad_cuda_symbol cudaGetErrorName cudaGetErrorString", "-", RESULT_FOREIGN},
    {"__ad_cuda_create_stream", "--", RESULT_FOREIGN, .traits = TRAIT_FIRST_RUN},
    {"__ad_cuda_create_cublas __ad_cuda_create_cudnn", "w", RESULT_FOREIGN,
     .traits = TRAIT_FIRST_RUN},

    /* The handles and descriptors of cuBLAS and cuDNN. Their arithmetic has library rules. */
    {"cublas* cudnn*", .traits = TRAIT_CUDA | TRAIT_CUDA_LIBRARY},
    {"cudnnDestroyActivationDescriptor cudnnDestroyConvolutionDescriptor "
     "cudnnDestroyFilterDescriptor cudnnDestroyPoolingDescriptor cudnnDestroyTensorDescriptor",
     "-"},
    {"cublasSetAtomicsMode cublasSetMathMode cublasSetPointerMode_v2 cublasSetStream_v2 "
     "cudnnSetActivationDescriptorSwishBeta cudnnSetConvolutionGroupCount "
     "cudnnSetConvolutionMathType cudnnSetStream",
     "--"},
    {"cudnnDeriveBNTensorDescriptor", "---"},
    {"cudnnSetActivationDescriptor", "----"},
    {"cudnnSetFilterNdDescriptor cudnnSetTensorNdDescriptor cudnnSetTensorNdDescriptorEx", "-----"},
    {"cudnnSetConvolutionNdDescriptor cudnnSetFilter4dDescriptor cudnnSetPoolingNdDescriptor "
     "cudnnSetTensor4dDescriptor",
     "-------"},
    {"cudnnSetConvolution2dDescriptor cudnnSetPooling2dDescriptor", "---------"},
    {"cudnnSetTensor4dDescriptorEx", "----------"},
    {"cudnnGetConvolutionForwardWorkspaceSize", "------w"},
    {"cudnnFindConvolutionForwardAlgorithm cudnnGetConvolutionForwardAlgorithm_v7", "------ww"},
    {"cudnnGetConvolutionNdForwardOutputDim", "----w"},
    {"cudnnGetPoolingNdForwardOutputDim", "---w"},
    {"cudnnGetConvolution2dForwardOutputDim", "---wwww"},
    {"cudnnGetPooling2dForwardOutputDim cudnnGetTensorNdDescriptor", "--wwww"},
    {"cublasGetMathMode cublasGetPointerMode_v2 cublasGetStream_v2 cudnnGetStream "
     "cudnnGetTensorSizeInBytes",
     "-w"},
    {"cudnnGetTensor4dDescriptor", "-wwwwwwwww"},
    {"cudnnCreateActivationDescriptor cudnnCreateConvolutionDescriptor "
     "cudnnCreateFilterDescriptor cudnnCreatePoolingDescriptor cudnnCreateTensorDescriptor",
     "w"},
    {"cublasGetStatusName cublasGetStatusString cudnnGetErrorString", "-", RESULT_FOREIGN},
    {0},
};

bool is_ruled_launch(Value instruction) {
    return call_kind(instruction) == CALL_RULED &&
           strstr(name_of(callee_of(instruction)), ".launch");
}

bool orders_device_work(Value call) {
    return calls_function(call, "__cudaPopCallConfiguration __cudaPushCallConfiguration "
                                "cudaDeviceSynchronize cudaEventRecord cudaEventSynchronize "
                                "cudaStreamSynchronize cudaStreamWaitEvent");
}

bool is_ruled_on_device(Value instruction) {
    return call_kind(instruction) == CALL_RULED &&
           (traits_of_name(mark_of(instruction, STANDS_FOR)) & TRAIT_CUDA_LIBRARY ||
            is_ruled_launch(instruction));
}

Problem launch_problem(Value call) {
    if (calls_function(call, "__ad_cuda_*"))
        return (Problem){call,
                         "a derivative that launches kernels or reverses CUDA's copies cannot be "
                         "differentiated again",
                         "nest the entry calls inside a kernel"};
    if (calls_function(call, "cudaLaunch*") ||
        (callee_of(call) && strstr(name_of(callee_of(call)), "__device_stub__")))
        return (Problem){call, "this launch has no derivative, as none was made for its kernel",
                         "launch it by name with <<< >>>, and write AD_KERNEL(name); after its "
                         "definition; if that is in another file, compile both with the plugin "
                         "and -flto"};
    return (Problem){0};
}

bool is_cuda_memory_call(Value instruction) {
    const LibraryRule *rule =
        calls_function(instruction, "__ad_cuda_*") ? called_by(instruction).library : NULL;
    return rule && rule->role != ROLE_INERT;
}

bool uses_cuda(const Program *program) {
    vec_each (call, &program->instructions)
        if (is_cuda_memory_call(*call) || is_ruled_on_device(*call))
            return true;
    return false;
}
