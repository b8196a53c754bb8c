/* CUDA's memory and streams, in terms of the few functions that rules/cuda.c describes. */
#include "runtime/cuda/handles.h"
#include "runtime/cuda/memory.h"

static inline CudaStatus allocate(void **result, size_t bytes, Allocator allocator, unsigned flags,
                                  CudaStream stream) {
    void *memory = __ad_cuda_allocate(bytes, allocator, flags, stream);
    *result = memory;
    return memory || !bytes ? 0 : cudaPeekAtLastError();
}

CudaStatus __ad_model_cudaMalloc(void **result, size_t bytes) {
    return allocate(result, bytes, ALLOCATE_PLAIN, 0, NULL);
}

CudaStatus __ad_model_cudaMallocAsync(void **result, size_t bytes, CudaStream stream) {
    return allocate(result, bytes, ALLOCATE_ASYNC, 0, stream);
}

CudaStatus __ad_model_cudaMallocManaged(void **result, size_t bytes, unsigned flags) {
    return allocate(result, bytes, ALLOCATE_MANAGED, flags, NULL);
}

CudaStatus __ad_model_cudaHostAlloc(void **result, size_t bytes, unsigned flags) {
    return allocate(result, bytes, ALLOCATE_PINNED, flags, NULL);
}

CudaStatus __ad_model_cudaMallocHost(void **result, size_t bytes) {
    return allocate(result, bytes, ALLOCATE_PINNED, 0, NULL);
}

/* The release may be put off, and the program may count on its waiting for the device. */
static inline CudaStatus release(void *memory) {
    CudaStatus status = cudaDeviceSynchronize();
    __ad_cuda_release(memory);
    return status;
}

CudaStatus __ad_model_cudaFree(void *memory) { return release(memory); }
CudaStatus __ad_model_cudaFreeHost(void *memory) { return release(memory); }

CudaStatus __ad_model_cudaFreeAsync(void *memory, CudaStream stream) {
    (void)stream;
    __ad_cuda_release(memory);
    return 0;
}

CudaStatus __ad_model_cudaMemcpy(void *to, const void *from, size_t bytes, unsigned kind) {
    return __ad_cuda_copy(to, from, bytes, kind, 0, NULL);
}

CudaStatus __ad_model_cudaMemcpyAsync(void *to, const void *from, size_t bytes, unsigned kind,
                                      CudaStream stream) {
    return __ad_cuda_copy(to, from, bytes, kind, MOVE_ASYNC, stream);
}

CudaStatus __ad_model_cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device,
                                     size_t bytes) {
    (void)to_device, (void)from_device;
    return __ad_cuda_copy(to, from, bytes, CUDA_COPY_DEFAULT, MOVE_BETWEEN_PEERS, NULL);
}

CudaStatus __ad_model_cudaMemcpyPeerAsync(void *to, int to_device, const void *from,
                                          int from_device, size_t bytes, CudaStream stream) {
    (void)to_device, (void)from_device;
    return __ad_cuda_copy(to, from, bytes, CUDA_COPY_DEFAULT, MOVE_BETWEEN_PEERS | MOVE_ASYNC,
                          stream);
}

CudaStatus __ad_model_cudaSetDevice(int device) { return __ad_cuda_set_device(device); }

/* The analyses and the derivatives get the rows one by one, and the numbers then go in one call. */
static inline CudaStatus copy_rows(char *to, size_t to_pitch, const char *from, size_t from_pitch,
                                   size_t bytes, size_t rows, unsigned kind, unsigned how,
                                   CudaStream stream) {
    if (to_pitch == bytes && from_pitch == bytes)
        return __ad_cuda_copy(to, from, rows * bytes, kind, how, stream);
    for (size_t i = 0; i < rows && bytes <= to_pitch && bytes <= from_pitch; i++)
        __ad_cuda_copy(to + i * to_pitch, from + i * from_pitch, bytes, kind, how | MOVE_NOTHING,
                       stream);
    return __ad_cuda_copy_rows(to, to_pitch, from, from_pitch, bytes, rows, kind, how, stream);
}

CudaStatus __ad_model_cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                   size_t bytes, size_t rows, unsigned kind) {
    return copy_rows(to, to_pitch, from, from_pitch, bytes, rows, kind, 0, NULL);
}

CudaStatus __ad_model_cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from,
                                        size_t from_pitch, size_t bytes, size_t rows, unsigned kind,
                                        CudaStream stream) {
    return copy_rows(to, to_pitch, from, from_pitch, bytes, rows, kind, MOVE_ASYNC, stream);
}

/* Any pitch serves that keeps the rows aligned as CUDA's does. */
CudaStatus __ad_model_cudaMallocPitch(void **result, size_t *pitch, size_t bytes, size_t rows) {
    enum { ROW_ALIGNMENT = 512 };
    *pitch = (bytes + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;
    return allocate(result, *pitch * rows, ALLOCATE_PLAIN, 0, NULL);
}

/* cuBLAS's helpers are such copies, of columns. A vector's have one entry each. */
static inline unsigned copy_matrix(int rows, int columns, int unit, const void *from, int from_lead,
                                   void *to, int to_lead, unsigned how, CudaStream stream) {
    enum { INVALID_VALUE = 7, MAPPING_ERROR = 11 };
    if (rows < 0 || columns < 0 || unit <= 0 || from_lead <= 0 || to_lead <= 0)
        return INVALID_VALUE;
    return copy_rows(to, (size_t)to_lead * unit, from, (size_t)from_lead * unit,
                     (size_t)rows * unit, columns, CUDA_COPY_DEFAULT, how, stream)
               ? MAPPING_ERROR
               : 0;
}

#define CUBLAS_COPIES(Verb)                                                                        \
    unsigned __ad_model_cublas##Verb##Vector(int n, int unit, const void *x, int incx, void *y,    \
                                             int incy) {                                           \
        return copy_matrix(1, n, unit, x, incx, y, incy, 0, NULL);                                 \
    }                                                                                              \
    unsigned __ad_model_cublas##Verb##VectorAsync(int n, int unit, const void *x, int incx,        \
                                                  void *y, int incy, CudaStream stream) {          \
        return copy_matrix(1, n, unit, x, incx, y, incy, MOVE_ASYNC, stream);                      \
    }                                                                                              \
    unsigned __ad_model_cublas##Verb##Matrix(int rows, int columns, int unit, const void *a,       \
                                             int lda, void *b, int ldb) {                          \
        return copy_matrix(rows, columns, unit, a, lda, b, ldb, 0, NULL);                          \
    }                                                                                              \
    unsigned __ad_model_cublas##Verb##MatrixAsync(int rows, int columns, int unit, const void *a,  \
                                                  int lda, void *b, int ldb, CudaStream stream) {  \
        return copy_matrix(rows, columns, unit, a, lda, b, ldb, MOVE_ASYNC, stream);               \
    }

CUBLAS_COPIES(Set)
CUBLAS_COPIES(Get)

CudaStatus __ad_model_cudaMemset(void *to, int byte, size_t bytes) {
    return __ad_cuda_fill(to, byte, bytes, 0, NULL);
}

CudaStatus __ad_model_cudaMemsetAsync(void *to, int byte, size_t bytes, CudaStream stream) {
    return __ad_cuda_fill(to, byte, bytes, MOVE_ASYNC, stream);
}

/* A stream is like memory that the reverse sweep reads: its release waits for the tape's. */
static inline CudaStatus create_stream(CudaStream *result, unsigned flags, int priority) {
    CudaStream stream = __ad_cuda_create_stream(flags, priority);
    *result = stream;
    return stream ? 0 : cudaPeekAtLastError();
}

CudaStatus __ad_model_cudaStreamCreate(CudaStream *result) { return create_stream(result, 0, 0); }

CudaStatus __ad_model_cudaStreamCreateWithFlags(CudaStream *result, unsigned flags) {
    return create_stream(result, flags, 0);
}

CudaStatus __ad_model_cudaStreamCreateWithPriority(CudaStream *result, unsigned flags,
                                                   int priority) {
    return create_stream(result, flags, priority);
}

CudaStatus __ad_model_cudaStreamDestroy(CudaStream stream) {
    __ad_cuda_release_stream(stream);
    return 0;
}

/* So are the handles of cuBLAS and cuDNN, whose release also waits for the device. */

unsigned __ad_model_cublasDestroy_v2(void *handle) {
    cudaDeviceSynchronize();
    __ad_cuda_release_cublas(handle);
    return 0;
}

unsigned __ad_model_cudnnDestroy(void *handle) {
    cudaDeviceSynchronize();
    __ad_cuda_release_cudnn(handle);
    return 0;
}

unsigned __ad_model_cublasCreate_v2(void **handle) {
    unsigned status = 0;
    *handle = __ad_cuda_create_cublas(&status);
    return status;
}

unsigned __ad_model_cudnnCreate(void **handle) {
    unsigned status = 0;
    *handle = __ad_cuda_create_cudnn(&status);
    return status;
}

/* A variable of the device is constant memory. */

CudaStatus __ad_model_cudaGetSymbolAddress(void **result, const void *symbol) {
    void *address = __ad_cuda_symbol(symbol);
    *result = address;
    return address ? 0 : cudaPeekAtLastError();
}

CudaStatus __ad_model_cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes,
                                         size_t offset, unsigned kind) {
    char *to = __ad_cuda_symbol(symbol);
    return to ? __ad_cuda_copy(to + offset, from, bytes, kind, 0, NULL) : cudaPeekAtLastError();
}

CudaStatus __ad_model_cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes,
                                              size_t offset, unsigned kind, CudaStream stream) {
    char *to = __ad_cuda_symbol(symbol);
    return to ? __ad_cuda_copy(to + offset, from, bytes, kind, MOVE_ASYNC, stream)
              : cudaPeekAtLastError();
}

CudaStatus __ad_model_cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes,
                                           size_t offset, unsigned kind) {
    const char *from = __ad_cuda_symbol(symbol);
    return from ? __ad_cuda_copy(to, from + offset, bytes, kind, 0, NULL) : cudaPeekAtLastError();
}
