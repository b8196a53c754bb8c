#include "runtime/cuda/memory.h"

#include "runtime/cuda/streams.h"
#include "runtime/failure.h"
#include "runtime/tape.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_SPARE_BYTES = 1 << 30 };

/* A kernel that does __ad_cuda_return's work. A program has it if one of its files is CUDA. */
__attribute__((weak)) extern const char __ad_cuda_returner;

void __ad_cuda_check(CudaStatus status) {
    if (!status)
        return;
    char message[256];
    snprintf(message, sizeof message,
             "libad: error: a CUDA call of the derivative failed: %s\n  way out: %s",
             cudaGetErrorString(status),
             status == CUDA_OUT_OF_MEMORY
                 ? "differentiate fewer steps at a time"
                 : "check the plain call, and that each shadow is in memory of its primal's kind");
    __ad_fail(message);
}

MemoryKind __ad_cuda_memory_kind(const void *pointer) {
    struct cudaPointerAttributes attributes;
    __ad_cuda_check(cudaPointerGetAttributes(&attributes, pointer));
    return (MemoryKind)attributes.type;
}

static bool is_on_device(const void *pointer) {
    return __ad_cuda_memory_kind(pointer) >= MEMORY_DEVICE;
}

void *__ad_cuda_allocate(size_t bytes, Allocator allocator, unsigned flags, CudaStream stream) {
    void *memory = NULL;
    CudaStatus status = allocator == ALLOCATE_ASYNC     ? cudaMallocAsync(&memory, bytes, stream)
                        : allocator == ALLOCATE_MANAGED ? cudaMallocManaged(&memory, bytes, flags)
                        : allocator == ALLOCATE_PINNED  ? cudaHostAlloc(&memory, bytes, flags)
                                                        : cudaMalloc(&memory, bytes);
    return status ? NULL : memory;
}

/* cudaFree does not wait for the users of what cudaMallocAsync gave. */
void __ad_cuda_release(void *memory) {
    if (!memory)
        return;
    cudaDeviceSynchronize();
    (__ad_cuda_memory_kind(memory) == MEMORY_PINNED ? cudaFreeHost : cudaFree)(memory);
}

/* By default the pool gives its free memory back at each synchronisation, and so at each step of a
 * reverse sweep. */
static void keep_spare_memory(void) {
    int device = 0;
    CudaPool pool = NULL;
    uint64_t kept = 0;
    __ad_cuda_check(cudaGetDevice(&device));
    __ad_cuda_check(cudaDeviceGetDefaultMemPool(&pool, device));
    __ad_cuda_check(cudaMemPoolGetAttribute(pool, CUDA_RELEASE_THRESHOLD, &kept));
    if (!kept)
        __ad_cuda_check(
            cudaMemPoolSetAttribute(pool, CUDA_RELEASE_THRESHOLD, &(uint64_t){MOST_SPARE_BYTES}));
}

void *__ad_cuda_workspace(size_t bytes, CudaStream stream) {
    void *memory = NULL;
    keep_spare_memory();
    __ad_cuda_check(cudaMallocAsync(&memory, bytes ? bytes : 1, stream));
    return memory;
}

void *__ad_cuda_tape_allocate(void *tape, size_t bytes, CudaStream stream) {
    void *memory = __ad_cuda_workspace(bytes, stream);
    __ad_tape_free_with(tape, memory, __ad_cuda_release);
    return memory;
}

CudaStatus __ad_cuda_copy(void *to, const void *from, size_t bytes, unsigned kind, int is_async,
                          CudaStream stream) {
    return is_async ? cudaMemcpyAsync(to, from, bytes, kind, stream)
                    : cudaMemcpy(to, from, bytes, kind);
}

CudaStatus __ad_cuda_fill(void *to, int byte, size_t bytes, int is_async, CudaStream stream) {
    return is_async ? cudaMemsetAsync(to, byte, bytes, stream) : cudaMemset(to, byte, bytes);
}

CudaStream __ad_cuda_create_stream(unsigned flags, int priority) {
    CudaStream stream = NULL;
    return cudaStreamCreateWithPriority(&stream, flags, priority) ? NULL : stream;
}

void __ad_cuda_release_stream(void *stream) { cudaStreamDestroy(stream); }

void __ad_cuda_clear(void *to, size_t bytes, CudaStream stream) {
    if (!bytes)
        return;
    __ad_cuda_check(cudaDeviceSynchronize());
    if (!is_on_device(to)) {
        __builtin_memset(to, 0, bytes);
        return;
    }
    __ad_cuda_check(cudaMemsetAsync(to, 0, bytes, stream));
    wait_for(stream);
}

void *__ad_cuda_scratch(void *tape, const void *memory, size_t bytes) {
    MemoryKind kind = __ad_cuda_memory_kind(memory);
    void *shadow = NULL;
    if (kind == MEMORY_PAGEABLE || !bytes) {
        shadow = __ad_tape_allocate(tape, 1, bytes);
    } else if (kind == MEMORY_DEVICE) {
        shadow = __ad_cuda_tape_allocate(tape, bytes, NULL);
    } else {
        __ad_cuda_check(cudaMallocManaged(&shadow, bytes, CUDA_ATTACH_GLOBAL));
        __ad_tape_free_with(tape, shadow, __ad_cuda_release);
    }
    __ad_cuda_clear(shadow, bytes, NULL);
    return shadow;
}

static char *fetch(char *memory, size_t bytes, CudaStream stream) {
    if (!is_on_device(memory))
        return memory;
    char *fetched = malloc(bytes);
    if (!fetched)
        __ad_fail(NO_MEMORY);
    copy_now(stream, fetched, memory, bytes);
    return fetched;
}

static void put_back(char *memory, char *fetched, size_t bytes, CudaStream stream) {
    if (fetched == memory)
        return;
    copy_now(stream, memory, fetched, bytes);
    free(fetched);
}

static void return_on_host(char *to, char *from, size_t count, size_t step, size_t unit,
                           CudaStream stream) {
    size_t bytes = (count - 1) * step + unit;
    char *near_to = fetch(to, bytes, stream), *near_from = fetch(from, bytes, stream);
    for (size_t at = 0; at < bytes; at += step) {
        if (unit == sizeof(float))
            *(float *)(near_from + at) += *(float *)(near_to + at);
        else
            *(double *)(near_from + at) += *(double *)(near_to + at);
        __builtin_memset(near_to + at, 0, unit);
    }
    put_back(to, near_to, bytes, stream);
    put_back(from, near_from, bytes, stream);
}

static void return_on_device(char *to, char *from, size_t count, size_t step, size_t unit,
                             CudaStream stream) {
    enum { THREADS = 256, MOST_BLOCKS = 1 << 16 };
    size_t blocks = (count + THREADS - 1) / THREADS;
    struct dim3 grid = {blocks < MOST_BLOCKS ? (unsigned)blocks : MOST_BLOCKS, 1, 1};
    void *arguments[] = {(void *)&to, (void *)&from, &count, &step, &unit};
    __ad_cuda_check(cudaLaunchKernel(&__ad_cuda_returner, grid, (struct dim3){THREADS, 1, 1},
                                     arguments, 0, stream));
    wait_for(stream);
}

void __ad_cuda_return(char *to, char *from, size_t count, size_t step, size_t unit,
                      CudaStream stream) {
    if (!count || to == from)
        return;
    begin_reverse_step();
    bool stays = &__ad_cuda_returner && is_on_device(to) && is_on_device(from);
    (stays ? return_on_device : return_on_host)(to, from, count, step, unit, stream);
}

char *__ad_cuda_symbol(const void *symbol) {
    void *address = NULL;
    return cudaGetSymbolAddress(&address, symbol) ? NULL : address;
}
