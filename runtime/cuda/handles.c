/* A handle is made and released by functions of the same form as those for memory, so that its release can
 * wait for the tape's. */
#include "runtime/cuda/handles.h"

#include <stddef.h>

unsigned cublasCreate_v2(void **handle);
unsigned cublasDestroy_v2(void *handle);
unsigned cudnnCreate(void **handle);
unsigned cudnnDestroy(void *handle);

void *__ad_cuda_create_cublas(unsigned *status) {
    void *handle = NULL;
    *status = cublasCreate_v2(&handle);
    return handle;
}

void *__ad_cuda_create_cudnn(unsigned *status) {
    void *handle = NULL;
    *status = cudnnCreate(&handle);
    return handle;
}

void __ad_cuda_release_cublas(void *handle) { cublasDestroy_v2(handle); }
void __ad_cuda_release_cudnn(void *handle) { cudnnDestroy(handle); }
