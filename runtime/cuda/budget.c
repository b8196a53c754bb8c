/* The device under ad_budget. Its memory is *far* to a journal: checkpoints of it are copies on the device.
 * Managed and pinned memory is the host's, once the device has finished with it. */
#include "runtime/budget/outside.h"
#include "runtime/cuda/streams.h"
#include "runtime/failure.h"

/* Copies run on the null stream of their device. */
static void transfer(void **copy, char *start, size_t bytes, bool is_kept) {
    __ad_cuda_fence();
    int own = __ad_cuda_switch_to(__ad_cuda_residence(start).device);
    __ad_cuda_forward_on(NULL);
    *copy = is_kept ? __ad_cuda_workspace(bytes, NULL) : *copy;
    copy_on(NULL, is_kept ? *copy : start, is_kept ? start : *copy, bytes);
    __ad_cuda_switch_to(own);
    __ad_cuda_fence();
}

static void *keep_memory(char *start, size_t bytes) {
    void *copy = NULL;
    transfer(&copy, start, bytes, true);
    return copy;
}

static void put_memory_back(char *start, void *copy, size_t bytes) {
    transfer(&copy, start, bytes, false);
}

static void release_memory(void *copy) {
    __ad_cuda_free_after(copy, (Queue){__ad_cuda_residence(copy).device, NULL});
}

void __ad_cuda_budget_save(void *tape, char *start, size_t bytes, bool is_written) {
    static const FarMemory device = {keep_memory, put_memory_back, release_memory};
    __ad_budget_share_with(tape, __ad_cuda_drain);
    if (!start || !bytes || !(is_written || __ad_budget_saves_reads(tape)))
        return;
    MemoryKind kind = __ad_cuda_residence(start).kind;
    if (kind == MEMORY_PINNED || kind == MEMORY_MANAGED)
        __ad_cuda_drain();
    if (kind == MEMORY_DEVICE)
        __ad_budget_save_far(tape, &device, start, bytes, is_written);
    else
        (is_written ? __ad_budget_writes : __ad_budget_reads)(tape, start, 1, 0, bytes);
}

/* The plugin calls these two for the operands of copies and of libraries, which are one piece each. */

void __ad_cuda_budget_reads(void *tape, char *start, size_t count, size_t stride, size_t bytes) {
    __ad_cuda_budget_save(tape, start, (count - 1) * stride + bytes, false);
}

void __ad_cuda_budget_writes(void *tape, char *start, size_t count, size_t stride, size_t bytes) {
    __ad_cuda_budget_save(tape, start, (count - 1) * stride + bytes, true);
}

void *__ad_cuda_budget_shadow(void *tape, const void *primal, size_t bytes, int is_callers,
                              Allocator allocator, unsigned flags, CudaStream stream) {
    void *shadow = primal ? __ad_budget_parked(tape) : NULL;
    if (shadow || !primal)
        return shadow;
    shadow = __ad_cuda_allocate(bytes, allocator, flags, stream);
    __ad_cuda_check(shadow ? 0 : CUDA_OUT_OF_MEMORY);
    __ad_cuda_clear_new(shadow, bytes, stream);
    __ad_budget_add_shadow(tape, shadow, bytes, __ad_cuda_release, is_callers);
    return shadow;
}

/* The current device is state too. It passes for one byte of far memory, whose copy is an offset. */

char __ad_cuda_devices[MOST_DEVICES];

static void *keep_device(char *start, size_t bytes) {
    return (void)bytes, start + __ad_cuda_queue_of(NULL).device;
}

static void put_device_back(char *start, void *copy, size_t bytes) {
    (void)bytes, __ad_cuda_switch_to((int)((char *)copy - start));
}

static void release_device(void *copy) { (void)copy; }

CudaStatus __ad_cuda_set_device(int device) {
    static const FarMemory current = {keep_device, put_device_back, release_device};
    if (__ad_running_step())
        __ad_budget_save_far(__ad_running_step(), &current, __ad_cuda_devices, 1, true);
    return cudaSetDevice(device);
}
