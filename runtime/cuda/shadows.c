/* Clearing shadows, and the reverse of a copy. Work on a device's memory runs on that device. */
#include "runtime/cuda/streams.h"
#include "runtime/failure.h"
#include "runtime/tape.h"

#include <stdlib.h>

/* A kernel that does __ad_cuda_return's work. A program has it if one of its files is CUDA. */
__attribute__((weak)) extern const char __ad_cuda_returner;

static bool is_on_device(const void *pointer) {
    return __ad_cuda_residence(pointer).kind >= MEMORY_DEVICE;
}

/* That of the stream, unless the memory is another device's. */
static Queue queue_for(const void *memory, CudaStream stream) {
    Residence residence = __ad_cuda_residence(memory);
    Queue queue = __ad_cuda_queue_of(stream);
    bool is_apart = residence.kind == MEMORY_DEVICE && residence.device != queue.device;
    return is_apart ? (Queue){residence.device, NULL} : queue;
}

static void clear_on(CudaStream stream, void *to, size_t bytes) {
    __ad_cuda_check(cudaMemsetAsync(to, 0, bytes, stream));
}

/* The forward sweep. */

void __ad_cuda_clear(void *to, size_t bytes, CudaStream stream) {
    if (!bytes)
        return;
    Queue queue = __ad_cuda_forward_on(stream);
    Residence residence = __ad_cuda_residence(to);
    if (residence.kind == MEMORY_DEVICE && residence.device == queue.device) {
        clear_on(stream, to, bytes);
        return;
    }
    __ad_cuda_check(cudaDeviceSynchronize());
    if (residence.kind < MEMORY_DEVICE) {
        __builtin_memset(to, 0, bytes);
        return;
    }
    int own = __ad_cuda_switch_to(residence.device);
    __ad_cuda_check(cudaDeviceSynchronize());
    clear_on(NULL, to, bytes);
    wait_for(NULL);
    __ad_cuda_switch_to(own);
}

/* The first reverse step on another stream waits anyway. */
void __ad_cuda_clear_new(void *to, size_t bytes, CudaStream stream) {
    __ad_cuda_clear(to, bytes, stream);
    if (bytes && !stream && !__ad_cuda_is_reverse())
        wait_for(NULL);
}

/* Peers cannot reach what a pool gives. */
void *__ad_cuda_scratch(void *tape, const void *memory, size_t bytes, int is_reverse) {
    Residence residence = __ad_cuda_residence(memory);
    if (residence.kind == MEMORY_PAGEABLE || !bytes)
        return __builtin_memset(__ad_tape_allocate(tape, 1, bytes), 0, bytes);
    __ad_cuda_note_preparation();
    int own = __ad_cuda_switch_to(residence.device);
    void *shadow = NULL;
    if (residence.kind == MEMORY_DEVICE && !__ad_cuda_has_peers()) {
        shadow = __ad_cuda_tape_allocate(tape, bytes, NULL);
    } else {
        __ad_cuda_check(residence.kind == MEMORY_DEVICE
                            ? cudaMalloc(&shadow, bytes)
                            : cudaMallocManaged(&shadow, bytes, CUDA_ATTACH_GLOBAL));
        __ad_tape_free_with(tape, shadow, __ad_cuda_release);
    }
    __ad_cuda_clear(shadow, bytes, NULL);
    if (!is_reverse)
        wait_for(NULL);
    __ad_cuda_switch_to(own);
    return shadow;
}

/* The reverse sweep. */

void __ad_cuda_clear_adjoints(void *to, size_t bytes, CudaStream stream) {
    if (!bytes)
        return;
    if (!is_on_device(to)) {
        if (__ad_cuda_residence(to).kind == MEMORY_PINNED)
            __ad_cuda_drain();
        __builtin_memset(to, 0, bytes);
        return;
    }
    ReverseStep step = __ad_cuda_begin_step(queue_for(to, stream), &to, 1);
    clear_on(step.queue.stream, to, bytes);
    __ad_cuda_end_step(&step);
}

/* `count` floats of `unit` bytes, `step` bytes apart. */
typedef struct {
    size_t count, step, unit;
} Run;

static size_t span_of(Run run) { return (run.count - 1) * run.step + run.unit; }

static char *fetch(char *memory, size_t bytes, CudaStream stream) {
    if (!is_on_device(memory))
        return memory;
    char *fetched = malloc(bytes);
    if (!fetched)
        __ad_fail(NO_MEMORY);
    copy_on(stream, fetched, memory, bytes);
    return fetched;
}

static void put_back(char *memory, char *fetched, size_t bytes, CudaStream stream) {
    if (fetched == memory)
        return;
    upload(stream, memory, fetched, bytes);
    free(fetched);
}

static void return_on_host(char *to, char *from, Run run, CudaStream stream) {
    size_t bytes = span_of(run);
    char *near_to = fetch(to, bytes, stream), *near_from = fetch(from, bytes, stream);
    wait_for(stream);
    for (size_t at = 0; at < bytes; at += run.step) {
        if (run.unit == sizeof(float))
            *(float *)(near_from + at) += *(float *)(near_to + at);
        else
            *(double *)(near_from + at) += *(double *)(near_to + at);
        __builtin_memset(near_to + at, 0, run.unit);
    }
    if (run.step == run.unit && near_to != to &&
        __ad_cuda_residence(to).device == __ad_cuda_queue_of(stream).device) {
        clear_on(stream, to, bytes);
        free(near_to);
    } else {
        put_back(to, near_to, bytes, stream);
    }
    put_back(from, near_from, bytes, stream);
}

static void return_on_device(char *to, char *from, Run run, CudaStream stream) {
    enum { THREADS = 256, MOST_BLOCKS = 1 << 16 };
    size_t blocks = (run.count + THREADS - 1) / THREADS;
    struct dim3 grid = {blocks < MOST_BLOCKS ? (unsigned)blocks : MOST_BLOCKS, 1, 1};
    void *arguments[] = {(void *)&to, (void *)&from, &run.count, &run.step, &run.unit};
    __ad_cuda_check(cudaLaunchKernel(&__ad_cuda_returner, grid, (struct dim3){THREADS, 1, 1},
                                     arguments, 0, stream));
}

/* Kernels need not be able to reach a peer. So the adjoints are moved to a parcel, which is copied. */
static void return_to_peer(char *to, char *from, Run run, Queue sender, Queue receiver) {
    size_t bytes = span_of(run);
    void *both[] = {to, from};
    ReverseStep step = __ad_cuda_begin_step(receiver, both, 2);
    char *arrived = __ad_cuda_workspace(bytes, receiver.stream);
    __ad_cuda_end_step(&step);

    step = __ad_cuda_begin_step(sender, both, 2);
    char *parcel = __ad_cuda_workspace(bytes, sender.stream);
    clear_on(sender.stream, parcel, bytes);
    return_on_device(to, parcel, run, sender.stream);
    __ad_cuda_check(
        cudaMemcpyPeerAsync(arrived, receiver.device, parcel, sender.device, bytes, sender.stream));
    release_workspace(sender.stream, parcel);
    __ad_cuda_end_step(&step);

    step = __ad_cuda_begin_step(receiver, both + 1, 1);
    return_on_device(arrived, from, run, receiver.stream);
    release_workspace(receiver.stream, arrived);
    __ad_cuda_end_step(&step);
}

void __ad_cuda_return(char *to, char *from, size_t count, size_t step, size_t unit,
                      CudaStream stream) {
    if (!count || to == from)
        return;
    Run run = {count, step, unit};
    bool stays = &__ad_cuda_returner && is_on_device(to) && is_on_device(from);
    Queue sender = queue_for(to, stream), receiver = queue_for(from, stream);
    if (stays && sender.device != receiver.device) {
        return_to_peer(to, from, run, sender, receiver);
        return;
    }
    ReverseStep own =
        __ad_cuda_begin_step(is_on_device(to) ? sender : receiver, (void *[]){to, from}, 2);
    (stays ? return_on_device : return_on_host)(to, from, run, own.queue.stream);
    __ad_cuda_end_step(&own);
}
