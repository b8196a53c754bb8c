/* Fits a derivative kernel to a launch. What the device knows of the kernel is read once. With that, each launch
 * gets the form whose registers fit its block, shared memory for its shadows, and room for its threads' tapes. */
#include "runtime/cuda/plan.h"
#include "runtime/failure.h"

#include <stdlib.h>

/* The copy has a stream of its own, so it waits for no other work, and is no part of a capture. */
static void read_fit(const Derivative *derivative, Fit *fit) {
    unsigned mode = CUDA_CAPTURE_RELAXED;
    struct cudaFuncAttributes attributes;
    CudaStream stream = NULL;
    void *terms = NULL;
    size_t free_bytes = 0;
    __ad_cuda_check(cudaThreadExchangeStreamCaptureMode(&mode));
    __ad_cuda_check(cudaFuncGetAttributes(&attributes, derivative->roomy));
    fit->roomy_threads = attributes.maxThreadsPerBlock;
    __ad_cuda_check(cudaDeviceGetAttribute(&fit->processors, CUDA_PROCESSOR_COUNT, fit->device));
    __ad_cuda_check(
        cudaDeviceGetAttribute(&fit->shared_bytes, CUDA_BLOCK_SHARED_BYTES, fit->device));
    fit->shared_bytes -= (int)attributes.sharedSizeBytes;
    __ad_cuda_check(cudaMemGetInfo(&free_bytes, &fit->device_bytes));
    __ad_cuda_check(cudaGetSymbolAddress(&terms, derivative->demands));
    __ad_cuda_check(cudaStreamCreateWithPriority(&stream, CUDA_NON_BLOCKING, 0));
    copy_now(stream, fit->terms, terms, sizeof fit->terms);
    __ad_cuda_check(cudaStreamDestroy(stream));
    __ad_cuda_check(cudaThreadExchangeStreamCaptureMode(&mode));
}

/* Fits are only ever added. Two threads may add the same, and both serve. */
const Fit *__ad_cuda_fit(Derivative *derivative) {
    int device = __ad_cuda_queue_of(NULL).device;
    Fit *first = __atomic_load_n(&derivative->fits, __ATOMIC_ACQUIRE);
    for (const Fit *fit = first; fit; fit = fit->next)
        if (fit->device == device)
            return fit;
    Fit *fit = malloc(sizeof *fit);
    if (!fit)
        __ad_fail(NO_MEMORY);
    fit->next = first;
    fit->device = device;
    read_fit(derivative, fit);
    while (!__atomic_compare_exchange_n(&derivative->fits, &fit->next, fit, true, __ATOMIC_RELEASE,
                                        __ATOMIC_ACQUIRE))
        ;
    return fit;
}

/* The shadow of dynamic shared memory is a second half, and an odd byte says `is_apart`. */
Choice __ad_cuda_choose_kernel(const Launch *launch, Derivative *derivative) {
    enum { SHARED_ALIGNMENT = 16 };
    size_t threads = volume_of(launch->block), shared = launch->configuration[SHARED_BYTES].size;
    bool is_roomy =
        threads <= ROOMY_THREADS || threads <= (size_t)__ad_cuda_fit(derivative)->roomy_threads;
    Choice choice = {.kernel = is_roomy ? derivative->roomy : derivative->bounded,
                     .shared_bytes = 2 * (shared + -shared % SHARED_ALIGNMENT) + launch->is_apart};
    __ad_fail_if(
        !choice.kernel,
        "libad: error: a block is too large for the registers of its kernel's derivative\n"
        "  way out: write AD_KERNEL(name); after the kernel, or launch at most 256 threads");
    if (!choice.shared_bytes)
        return choice;
    /* Other threads and graphs launch the same kernel, so its limit must never fall. */
    int most = __ad_cuda_fit(derivative)->shared_bytes;
    __ad_fail_if(
        choice.shared_bytes > (size_t)most,
        "libad: error: a block has no room for the shadow of its dynamic shared memory\n"
        "  way out: launch it with at most half of the shared memory that a block may have");
    __ad_cuda_check(cudaFuncSetAttribute(choice.kernel, CUDA_MOST_DYNAMIC_SHARED_BYTES, most));
    return choice;
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* The threads' tapes lie in *slots*, one for each block that may be resident. Where a part of the device's
 * memory, or what is left of it, has room for fewer, blocks wait for theirs. Without a bound, the threads share
 * a smaller part. */
void __ad_cuda_provide_tapes(const Launch *launch, Choice *choice, size_t bytes) {
    enum { BOUNDED_PART = 4, UNBOUNDED_PART = 32, UNIT = 16 };
    if (bytes < LOCAL_TAPE_BYTES)
        return;
    const Fit *fit = __ad_cuda_fit(launch->kernel->adjoint);
    size_t threads = volume_of(launch->block), most = fit->device_bytes / BOUNDED_PART / threads;
    int resident = 0;
    __ad_cuda_check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &resident, choice->kernel, (int)threads, choice->shared_bytes));
    size_t slots =
        smaller(volume_of(launch->grid), (size_t)(resident ? resident : 1) * fit->processors);
    if (bytes <= most) {
        slots = smaller(slots, most / bytes);
    } else {
        size_t heap = 0, part = fit->device_bytes / UNBOUNDED_PART;
        __ad_cuda_check(cudaDeviceGetLimit(&heap, CUDA_HEAP_LIMIT));
        bytes = smaller((part > heap ? part : heap) / slots / threads, heap);
    }
    bytes = (bytes / UNIT + 1) * UNIT;
    char *memory = NULL;
    while (!(memory = __ad_cuda_try_workspace(slots * (SLOT_LOCK_BYTES + threads * bytes),
                                              launch->stream)))
        __ad_cuda_check((slots /= 2) ? 0 : CUDA_OUT_OF_MEMORY);
    __ad_cuda_check(cudaMemsetAsync(memory, 0, slots * SLOT_LOCK_BYTES, launch->stream));
    choice->tape[TAPE_MEMORY].pointer = memory;
    choice->tape[TAPE_THREAD_BYTES].size = bytes;
    choice->tape[TAPE_SLOTS].size = slots;
}
