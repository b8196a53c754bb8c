#include "rules/cuda.h"

#include "rules/described.h"

/* Sorted by name. */
static const LibraryRule functions[] = {
    {"__ad_cuda_allocate", ROLE_ALLOCATE, "n---", RESULT_PLAIN},
    {"__ad_cuda_check", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_cuda_clear", ROLE_FILL, "wn-", RESULT_PLAIN},
    {"__ad_cuda_copy", ROLE_COPY, "w-n---", RESULT_PLAIN},
    {"__ad_cuda_create_cublas", ROLE_INERT, "w", RESULT_FOREIGN},
    {"__ad_cuda_create_cudnn", ROLE_INERT, "w", RESULT_FOREIGN},
    {"__ad_cuda_create_stream", ROLE_INERT, "--", RESULT_FOREIGN},
    {"__ad_cuda_fill", ROLE_FILL, "w-n--", RESULT_PLAIN},
    {"__ad_cuda_memory_kind", ROLE_INERT, "-", RESULT_PLAIN},
    {"__ad_cuda_release", ROLE_FREE, "f", RESULT_PLAIN},
    {"__ad_cuda_release_cublas", ROLE_FREE, "f", RESULT_PLAIN},
    {"__ad_cuda_release_cudnn", ROLE_FREE, "f", RESULT_PLAIN},
    {"__ad_cuda_release_stream", ROLE_FREE, "f", RESULT_PLAIN},
    {"__ad_cuda_symbol", ROLE_INERT, "-", RESULT_FOREIGN},
    {"__cudaPopCallConfiguration", ROLE_INERT, "wwww", RESULT_PLAIN},
    {"__cudaPushCallConfiguration", ROLE_INERT, "------", RESULT_PLAIN},
    {"cudaDeviceGetAttribute", ROLE_INERT, "w--", RESULT_PLAIN},
    {"cudaDeviceSetLimit", ROLE_INERT, "--", RESULT_PLAIN},
    {"cudaDeviceSynchronize", ROLE_INERT, "", RESULT_PLAIN},
    {"cudaEventCreate", ROLE_INERT, "w", RESULT_PLAIN},
    {"cudaEventCreateWithFlags", ROLE_INERT, "w-", RESULT_PLAIN},
    {"cudaEventDestroy", ROLE_INERT, "-", RESULT_PLAIN},
    {"cudaEventElapsedTime", ROLE_INERT, "w--", RESULT_PLAIN},
    {"cudaEventQuery", ROLE_INERT, "-", RESULT_PLAIN},
    {"cudaEventRecord", ROLE_INERT, "--", RESULT_PLAIN},
    {"cudaEventSynchronize", ROLE_INERT, "-", RESULT_PLAIN},
    {"cudaFuncSetAttribute", ROLE_INERT, "---", RESULT_PLAIN},
    {"cudaGetDevice", ROLE_INERT, "w", RESULT_PLAIN},
    {"cudaGetDeviceCount", ROLE_INERT, "w", RESULT_PLAIN},
    {"cudaGetDeviceProperties", ROLE_INERT, "w-", RESULT_PLAIN},
    {"cudaGetErrorName", ROLE_INERT, "-", RESULT_FOREIGN},
    {"cudaGetErrorString", ROLE_INERT, "-", RESULT_FOREIGN},
    {"cudaGetLastError", ROLE_INERT, "", RESULT_PLAIN},
    {"cudaMemGetInfo", ROLE_INERT, "ww", RESULT_PLAIN},
    {"cudaPeekAtLastError", ROLE_INERT, "", RESULT_PLAIN},
    {"cudaStreamQuery", ROLE_INERT, "-", RESULT_PLAIN},
    {"cudaStreamSynchronize", ROLE_INERT, "-", RESULT_PLAIN},
    {"cudaStreamWaitEvent", ROLE_INERT, "---", RESULT_PLAIN},
};

/* The handles and descriptors of cuBLAS and cuDNN, sorted too. Their arithmetic has families. */
static const LibraryRule of_libraries[] = {
    {"cublasGetMathMode", ROLE_INERT, "-w", RESULT_PLAIN},
    {"cublasGetPointerMode_v2", ROLE_INERT, "-w", RESULT_PLAIN},
    {"cublasGetStatusName", ROLE_INERT, "-", RESULT_FOREIGN},
    {"cublasGetStatusString", ROLE_INERT, "-", RESULT_FOREIGN},
    {"cublasGetStream_v2", ROLE_INERT, "-w", RESULT_PLAIN},
    {"cublasSetAtomicsMode", ROLE_INERT, "--", RESULT_PLAIN},
    {"cublasSetMathMode", ROLE_INERT, "--", RESULT_PLAIN},
    {"cublasSetPointerMode_v2", ROLE_INERT, "--", RESULT_PLAIN},
    {"cublasSetStream_v2", ROLE_INERT, "--", RESULT_PLAIN},
    {"cudnnCreateActivationDescriptor", ROLE_INERT, "w", RESULT_PLAIN},
    {"cudnnCreateConvolutionDescriptor", ROLE_INERT, "w", RESULT_PLAIN},
    {"cudnnCreateFilterDescriptor", ROLE_INERT, "w", RESULT_PLAIN},
    {"cudnnCreatePoolingDescriptor", ROLE_INERT, "w", RESULT_PLAIN},
    {"cudnnCreateTensorDescriptor", ROLE_INERT, "w", RESULT_PLAIN},
    {"cudnnDeriveBNTensorDescriptor", ROLE_INERT, "---", RESULT_PLAIN},
    {"cudnnDestroyActivationDescriptor", ROLE_INERT, "-", RESULT_PLAIN},
    {"cudnnDestroyConvolutionDescriptor", ROLE_INERT, "-", RESULT_PLAIN},
    {"cudnnDestroyFilterDescriptor", ROLE_INERT, "-", RESULT_PLAIN},
    {"cudnnDestroyPoolingDescriptor", ROLE_INERT, "-", RESULT_PLAIN},
    {"cudnnDestroyTensorDescriptor", ROLE_INERT, "-", RESULT_PLAIN},
    {"cudnnFindConvolutionForwardAlgorithm", ROLE_INERT, "------ww", RESULT_PLAIN},
    {"cudnnGetConvolution2dForwardOutputDim", ROLE_INERT, "---wwww", RESULT_PLAIN},
    {"cudnnGetConvolutionForwardAlgorithm_v7", ROLE_INERT, "------ww", RESULT_PLAIN},
    {"cudnnGetConvolutionForwardWorkspaceSize", ROLE_INERT, "------w", RESULT_PLAIN},
    {"cudnnGetConvolutionNdForwardOutputDim", ROLE_INERT, "----w", RESULT_PLAIN},
    {"cudnnGetErrorString", ROLE_INERT, "-", RESULT_FOREIGN},
    {"cudnnGetPooling2dForwardOutputDim", ROLE_INERT, "--wwww", RESULT_PLAIN},
    {"cudnnGetPoolingNdForwardOutputDim", ROLE_INERT, "---w", RESULT_PLAIN},
    {"cudnnGetStream", ROLE_INERT, "-w", RESULT_PLAIN},
    {"cudnnGetTensor4dDescriptor", ROLE_INERT, "-wwwwwwwww", RESULT_PLAIN},
    {"cudnnGetTensorNdDescriptor", ROLE_INERT, "--wwww", RESULT_PLAIN},
    {"cudnnGetTensorSizeInBytes", ROLE_INERT, "-w", RESULT_PLAIN},
    {"cudnnSetActivationDescriptor", ROLE_INERT, "----", RESULT_PLAIN},
    {"cudnnSetActivationDescriptorSwishBeta", ROLE_INERT, "--", RESULT_PLAIN},
    {"cudnnSetConvolution2dDescriptor", ROLE_INERT, "---------", RESULT_PLAIN},
    {"cudnnSetConvolutionGroupCount", ROLE_INERT, "--", RESULT_PLAIN},
    {"cudnnSetConvolutionMathType", ROLE_INERT, "--", RESULT_PLAIN},
    {"cudnnSetConvolutionNdDescriptor", ROLE_INERT, "-------", RESULT_PLAIN},
    {"cudnnSetFilter4dDescriptor", ROLE_INERT, "-------", RESULT_PLAIN},
    {"cudnnSetFilterNdDescriptor", ROLE_INERT, "-----", RESULT_PLAIN},
    {"cudnnSetPooling2dDescriptor", ROLE_INERT, "---------", RESULT_PLAIN},
    {"cudnnSetPoolingNdDescriptor", ROLE_INERT, "-------", RESULT_PLAIN},
    {"cudnnSetStream", ROLE_INERT, "--", RESULT_PLAIN},
    {"cudnnSetTensor4dDescriptor", ROLE_INERT, "-------", RESULT_PLAIN},
    {"cudnnSetTensor4dDescriptorEx", ROLE_INERT, "----------", RESULT_PLAIN},
    {"cudnnSetTensorNdDescriptor", ROLE_INERT, "-----", RESULT_PLAIN},
    {"cudnnSetTensorNdDescriptorEx", ROLE_INERT, "-----", RESULT_PLAIN},
};

const LibraryRule *cuda_function_named(Name name) {
    const LibraryRule *rule = find_named(name, functions, COUNT_OF(functions), sizeof *functions);
    return rule ? rule
                : find_named(name, of_libraries, COUNT_OF(of_libraries), sizeof *of_libraries);
}

bool is_ruled_on_device(Value instruction) {
    if (call_kind(instruction) != CALL_RULED)
        return false;
    const char *name = mark_of(instruction, STANDS_FOR);
    return has_prefix(name, "cublas") || has_prefix(name, "cudnn") ||
           strstr(name_of(callee_of(instruction)), ".launch");
}

Problem launch_problem(Value call) {
    if (calls_named(call, "__ad_cuda_"))
        return (Problem){call,
                         "a derivative that launches kernels or reverses CUDA's copies cannot be "
                         "differentiated again",
                         "nest the entry calls inside a kernel"};
    if (calls_named(call, "cudaLaunch") ||
        (callee_of(call) && strstr(name_of(callee_of(call)), "__device_stub__")))
        return (Problem){call, "this launch has no derivative, as none was made for its kernel",
                         "launch it by name with <<< >>>, and write AD_KERNEL(name); after its "
                         "definition; if that is in another file, compile both with the plugin "
                         "and -flto"};
    return (Problem){0};
}

bool is_cuda_memory_call(Value instruction) {
    const LibraryRule *rule = calls_named(instruction, "__ad_cuda_")
                                  ? cuda_function_named(name_from(name_of(callee_of(instruction))))
                                  : NULL;
    return rule && rule->role != ROLE_INERT;
}

bool uses_cuda(const Program *program) {
    vec_each (call, &program->instructions)
        if (is_cuda_memory_call(*call) || is_ruled_on_device(*call))
            return true;
    return false;
}
