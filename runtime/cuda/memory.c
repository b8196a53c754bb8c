/* The program's allocations, copies and fills, and the pool that rules take their memory from. */
#include "runtime/cuda/memory.h"

#include "runtime/budget/outside.h"
#include "runtime/failure.h"
#include "runtime/tape.h"

#include <stdio.h>

static const char *way_out_of(CudaStatus status) {
    if (status == CUDA_OUT_OF_MEMORY)
        return "give the entry call an ad_budget, or differentiate fewer steps at a time";
    if (status >= CUDA_FIRST_CAPTURE_ERROR && status <= CUDA_LAST_CAPTURE_ERROR)
        return "to capture a graph, keep all active numbers in device memory, and allocate with "
               "cudaMallocAsync";
    return "check the plain call, and that each shadow is in memory of its primal's kind";
}

void __ad_cuda_check(CudaStatus status) {
    if (!status)
        return;
    char message[320];
    snprintf(message, sizeof message,
             "libad: error: a CUDA call of the derivative failed: %s\n  way out: %s",
             cudaGetErrorString(status), way_out_of(status));
    __ad_fail(message);
}

Residence __ad_cuda_residence(const void *pointer) {
    struct cudaPointerAttributes attributes;
    __ad_cuda_check(cudaPointerGetAttributes(&attributes, pointer));
    return (Residence){(MemoryKind)attributes.type, attributes.device};
}

void *__ad_cuda_allocate(size_t bytes, Allocator allocator, unsigned flags, CudaStream stream) {
    void *memory = NULL;
    if (allocator == ALLOCATE_ASYNC)
        __ad_cuda_forward_on(stream);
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
    Residence residence = __ad_cuda_residence(memory);
    if (residence.kind != MEMORY_PAGEABLE && __ad_cuda_free_in_graph(memory, residence.device))
        return;
    (residence.kind == MEMORY_PINNED ? cudaFreeHost : cudaFree)(memory);
}

/* At each wait, a pool gives back all that it has reserved beyond its threshold, which is 0 at first.
 * The next tape would pay for mapping it again. */
static void keep_spare_memory(void) {
    static _Atomic uint64_t settled;
    int device = 0;
    __ad_cuda_check(cudaGetDevice(&device));
    uint64_t own = (uint64_t)1 << device % MOST_DEVICES, kept = 0;
    if (__c11_atomic_fetch_or(&settled, own, __ATOMIC_RELAXED) & own)
        return;
    CudaPool pool = NULL;
    unsigned mode = CUDA_CAPTURE_RELAXED;
    __ad_cuda_check(cudaThreadExchangeStreamCaptureMode(&mode));
    __ad_cuda_check(cudaDeviceGetDefaultMemPool(&pool, device));
    __ad_cuda_check(cudaMemPoolGetAttribute(pool, CUDA_RELEASE_THRESHOLD, &kept));
    if (!kept)
        __ad_cuda_check(
            cudaMemPoolSetAttribute(pool, CUDA_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX}));
    __ad_cuda_check(cudaThreadExchangeStreamCaptureMode(&mode));
}

void *__ad_cuda_try_workspace(size_t bytes, CudaStream stream) {
    void *memory = NULL;
    keep_spare_memory();
    CudaStatus status = cudaMallocAsync(&memory, bytes ? bytes : 1, stream);
    if (status == CUDA_OUT_OF_MEMORY) {
        cudaGetLastError(); /* which the program must not find */
        return NULL;
    }
    __ad_cuda_check(status);
    return memory;
}

void *__ad_cuda_workspace(size_t bytes, CudaStream stream) {
    void *memory = __ad_cuda_try_workspace(bytes, stream);
    __ad_cuda_check(memory ? 0 : CUDA_OUT_OF_MEMORY);
    return memory;
}

typedef struct {
    void *memory;
    size_t bytes;
    Queue queue;
    void *account; /* of a budget that pays for it, or null */
} Taped;

static void release_taped(void *record) {
    const Taped *taped = record;
    __ad_cuda_free_after(taped->memory, taped->queue);
    __ad_budget_refund(taped->account, taped->bytes);
}

void *__ad_cuda_tape_allocate(void *tape, size_t bytes, CudaStream stream) {
    Taped *taped = __ad_tape_allocate(tape, 1, sizeof *taped);
    void *account = __ad_budget_charge(tape, bytes);
    *taped =
        (Taped){__ad_cuda_workspace(bytes, stream), bytes, __ad_cuda_queue_of(stream), account};
    __ad_tape_free_with(tape, taped, release_taped);
    return taped->memory;
}

CudaStatus __ad_cuda_copy(void *to, const void *from, size_t bytes, unsigned kind, unsigned how,
                          CudaStream stream) {
    if (how & MOVE_NOTHING)
        return 0;
    __ad_cuda_forward_on(stream);
    if (!(how & MOVE_BETWEEN_PEERS) || !bytes)
        return how & MOVE_ASYNC ? cudaMemcpyAsync(to, from, bytes, kind, stream)
                                : cudaMemcpy(to, from, bytes, kind);
    int receiver = __ad_cuda_residence(to).device, sender = __ad_cuda_residence(from).device;
    return how & MOVE_ASYNC ? cudaMemcpyPeerAsync(to, receiver, from, sender, bytes, stream)
                            : cudaMemcpyPeer(to, receiver, from, sender, bytes);
}

CudaStatus __ad_cuda_copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                               size_t bytes, size_t rows, unsigned kind, unsigned how,
                               CudaStream stream) {
    __ad_cuda_forward_on(stream);
    return how & MOVE_ASYNC
               ? cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, rows, kind, stream)
               : cudaMemcpy2D(to, to_pitch, from, from_pitch, bytes, rows, kind);
}

CudaStatus __ad_cuda_fill(void *to, int byte, size_t bytes, unsigned how, CudaStream stream) {
    __ad_cuda_forward_on(stream);
    return how & MOVE_ASYNC ? cudaMemsetAsync(to, byte, bytes, stream)
                            : cudaMemset(to, byte, bytes);
}

CudaStream __ad_cuda_create_stream(unsigned flags, int priority) {
    CudaStream stream = NULL;
    return cudaStreamCreateWithPriority(&stream, flags, priority) ? NULL : stream;
}

void __ad_cuda_release_stream(void *stream) {
    __ad_cuda_forget_stream(stream);
    cudaStreamDestroy(stream);
}

char *__ad_cuda_symbol(const void *symbol) {
    void *address = NULL;
    return cudaGetSymbolAddress(&address, symbol) ? NULL : address;
}
