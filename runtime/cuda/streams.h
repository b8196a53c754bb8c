/* Work that rules queue on a stream. Each function fails with CUDA's words. */
#ifndef AD_RUNTIME_CUDA_STREAMS_H
#define AD_RUNTIME_CUDA_STREAMS_H

#include "runtime/cuda/memory.h"

static inline void wait_for(CudaStream stream) { __ad_cuda_check(cudaStreamSynchronize(stream)); }

static inline void copy_on(CudaStream stream, void *to, const void *from, size_t bytes) {
    __ad_cuda_check(cudaMemcpyAsync(to, from, bytes, CUDA_COPY_DEFAULT, stream));
}

/* The source is pageable, and may be changed as soon as this returns. A graph would read it later, so
 * the wait is there for its error. */
static inline void upload(CudaStream stream, void *to, const void *from, size_t bytes) {
    if (__ad_cuda_is_capturing(stream))
        wait_for(stream);
    copy_on(stream, to, from, bytes);
}

static inline void copy_now(CudaStream stream, void *to, const void *from, size_t bytes) {
    copy_on(stream, to, from, bytes);
    wait_for(stream);
}

static inline void *copy_on_tape(void *tape, CudaStream stream, const void *from, size_t bytes) {
    void *copy = __ad_cuda_tape_allocate(tape, bytes, stream);
    copy_on(stream, copy, from, bytes);
    return copy;
}

static inline void release_workspace(CudaStream stream, void *workspace) {
    __ad_cuda_check(cudaFreeAsync(workspace, stream));
}

#endif
