/* The part of CUDA's runtime that libad calls, so that the plugin builds without the toolkit. The
 * tests compile these declarations after NVIDIA's own, which checks them. */
#ifndef AD_RUNTIME_CUDA_API_H
#define AD_RUNTIME_CUDA_API_H

#include <stddef.h>

typedef unsigned CudaStatus;
typedef struct CUstream_st *CudaStream;
typedef struct CUevent_st *CudaEvent;
typedef struct CUmemPoolHandle_st *CudaPool;

enum {
    CUDA_COPY_DEFAULT = 4,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_ATTACH_GLOBAL = 1,
    CUDA_RELEASE_THRESHOLD = 4,
    CUDA_MOST_DYNAMIC_SHARED_BYTES = 8,
    CUDA_NON_BLOCKING = 1,
    CUDA_EVENT_WITHOUT_TIMING = 2,
    CUDA_CAPTURE_RELAXED = 2,
    CUDA_FIRST_CAPTURE_ERROR = 900,
    CUDA_LAST_CAPTURE_ERROR = 908,
    CUDA_HEAP_LIMIT = 2,
    CUDA_PROCESSOR_COUNT = 16,
    CUDA_BLOCK_SHARED_BYTES = 97,
    CUDA_RANGE_START = 11,
    CUDA_RANGE_BYTES = 12
};
typedef enum { MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_MANAGED } MemoryKind;

#ifndef __DRIVER_TYPES_H__
struct dim3 {
    unsigned x, y, z;
};

struct cudaPointerAttributes {
    unsigned type;
    int device;
    void *devicePointer, *hostPointer;
    long reserved[8];
};

struct cudaFuncAttributes {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, others[28];
};
#endif

CudaStatus cudaMalloc(void **result, size_t bytes);
CudaStatus cudaMallocAsync(void **result, size_t bytes, CudaStream stream);
CudaStatus cudaMallocManaged(void **result, size_t bytes, unsigned flags);
CudaStatus cudaHostAlloc(void **result, size_t bytes, unsigned flags);
CudaStatus cudaFree(void *memory);
CudaStatus cudaFreeAsync(void *memory, CudaStream stream);
CudaStatus cudaFreeHost(void *memory);
CudaStatus cudaGetDevice(int *result);
CudaStatus cudaSetDevice(int device);
CudaStatus cudaGetDeviceCount(int *result);
CudaStatus cudaDeviceGetAttribute(int *result, unsigned attribute, int device);
CudaStatus cudaDeviceGetLimit(size_t *result, unsigned limit);
CudaStatus cudaMemGetInfo(size_t *free, size_t *total);
CudaStatus cudaDeviceGetDefaultMemPool(CudaPool *result, int device);
CudaStatus cudaMemPoolGetAttribute(CudaPool pool, unsigned attribute, void *result);
CudaStatus cudaMemPoolSetAttribute(CudaPool pool, unsigned attribute, void *value);
CudaStatus cudaMemcpy(void *to, const void *from, size_t bytes, unsigned kind);
CudaStatus cudaMemcpyAsync(void *to, const void *from, size_t bytes, unsigned kind,
                           CudaStream stream);
CudaStatus cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t bytes);
CudaStatus cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                               size_t bytes, CudaStream stream);
CudaStatus cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t bytes, size_t rows, unsigned kind);
CudaStatus cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                             size_t bytes, size_t rows, unsigned kind, CudaStream stream);
CudaStatus cudaMemset(void *to, int byte, size_t bytes);
CudaStatus cudaMemsetAsync(void *to, int byte, size_t bytes, CudaStream stream);
CudaStatus cudaPointerGetAttributes(struct cudaPointerAttributes *result, const void *pointer);
CudaStatus cudaGetSymbolAddress(void **result, const void *symbol);
CudaStatus cudaGetSymbolSize(size_t *result, const void *symbol);
CudaStatus cudaStreamCreateWithPriority(CudaStream *result, unsigned flags, int priority);
CudaStatus cudaStreamDestroy(CudaStream stream);
CudaStatus cudaStreamSynchronize(CudaStream stream);
CudaStatus cudaStreamGetDevice(CudaStream stream, int *result);
CudaStatus cudaStreamIsCapturing(CudaStream stream, unsigned *result);
CudaStatus cudaThreadExchangeStreamCaptureMode(unsigned *mode);
CudaStatus cudaStreamWaitEvent(CudaStream stream, CudaEvent event, unsigned flags);
CudaStatus cudaEventCreateWithFlags(CudaEvent *result, unsigned flags);
CudaStatus cudaEventRecord(CudaEvent event, CudaStream stream);
CudaStatus cudaEventDestroy(CudaEvent event);
CudaStatus cudaDeviceSynchronize(void);
CudaStatus cudaPeekAtLastError(void);
CudaStatus cudaGetLastError(void);
const char *cudaGetErrorString(CudaStatus status);
CudaStatus cudaLaunchKernel(const void *kernel, struct dim3 grid, struct dim3 block,
                            void **arguments, size_t shared_bytes, CudaStream stream);
CudaStatus cudaFuncSetAttribute(const void *kernel, unsigned attribute, int value);
CudaStatus cudaFuncGetAttributes(struct cudaFuncAttributes *result, const void *kernel);
CudaStatus cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *result, const void *kernel,
                                                         int threads, size_t shared_bytes);
CudaStatus cudaGetDriverEntryPointByVersion(const char *name, void **result, unsigned version,
                                            unsigned long long flags, unsigned *outcome);

#endif
