/* The forward sweep keeps the program's own order. The reverse sweep needs more: two kernels that only
 * read one array may run side by side, but their adjoints both add to its shadow. So the reverse steps
 * that touch a device's memory form a *chain*. Each runs on the stream of its primal, behind an event of
 * the step before if that ran elsewhere. Devices run side by side until a step touches two of them.
 *
 * The host waits for a device before its first step, since seeds and the forward sweep may be under way
 * on any stream. It need not while all work is on one null stream. It waits again at the end, and after
 * a step whose results it may read itself.
 *
 * A capture forbids waits. There the forward sweep is part of the chain, which ends on the stream where
 * it began.
 *
 * The state is the thread's. A thread outside an entry call, as in a team, waits around each step. */
#include "runtime/cuda/order.h"

#include "runtime/cuda/memory.h"
#include "runtime/failure.h"

typedef enum { OUTSIDE, RUNNING, LEFT } Phase;

/* The end of a chain. */
typedef struct {
    bool is_set;
    Queue queue;
    CudaEvent event; /* null if it is still the end of that queue */
} Link;

typedef struct {
    Phase phase;
    unsigned facts;
    bool is_prepared, is_captured;
    bool has_home, has_strayed; /* from it, or it is no null stream */
    Queue home;                 /* of the first work */
    uint64_t busy, joined; /* devices: with work under way; and with none outside their chain */
    Link chains[MOST_DEVICES];
} Order;

_Thread_local Order __ad_cuda_order;

#define each_device(name, set)                                                                     \
    for (uint64_t name##_rest = (set), name = 0;                                                   \
         name##_rest && (name = (uint64_t)__builtin_ctzll(name##_rest), true);                     \
         name##_rest &= name##_rest - 1)

static uint64_t only(int device) {
    if (device >= MOST_DEVICES)
        __ad_fail("libad: error: a derivative runs on a device after the "
                  "64th\n  way out: set CUDA_VISIBLE_DEVICES");
    return (uint64_t)1 << device;
}

int __ad_cuda_switch_to(int device) {
    int old = 0;
    __ad_cuda_check(cudaGetDevice(&old));
    if (old != device)
        __ad_cuda_check(cudaSetDevice(device));
    return old;
}

bool __ad_cuda_has_peers(void) {
    int count = 0;
    return !cudaGetDeviceCount(&count) && count > 1;
}

bool __ad_cuda_is_reverse(void) {
    return __ad_cuda_order.phase == RUNNING && __ad_cuda_order.facts & CALL_IS_REVERSE;
}

bool __ad_cuda_is_capturing(CudaStream stream) {
    unsigned status = 0;
    return stream && !cudaStreamIsCapturing(stream, &status) && status;
}

/* A call that fails here fails again in the program's own work, which reports it. */
Queue __ad_cuda_queue_of(CudaStream stream) {
    Queue queue = {0, stream};
    cudaGetDevice(&queue.device);
    if (stream && __ad_cuda_has_peers() && !__ad_cuda_is_capturing(stream))
        cudaStreamGetDevice(stream, &queue.device);
    return queue;
}

static bool is_same(Queue a, Queue b) { return a.device == b.device && a.stream == b.stream; }

/* Chains. */

static void cut(Link *link) {
    if (link->event)
        __ad_cuda_check(cudaEventDestroy(link->event));
    *link = (Link){0};
}

static void record(Link *link) {
    int own = __ad_cuda_switch_to(link->queue.device);
    __ad_cuda_check(cudaEventCreateWithFlags(&link->event, CUDA_EVENT_WITHOUT_TIMING));
    __ad_cuda_check(cudaEventRecord(link->event, link->queue.stream));
    __ad_cuda_switch_to(own);
}

/* The queue's device is the current one, or its stream is not null. */
static void extend(Link *link, Queue queue) {
    if (link->event || (link->is_set && !is_same(link->queue, queue))) {
        if (!link->event)
            record(link);
        __ad_cuda_check(cudaStreamWaitEvent(queue.stream, link->event, 0));
    }
    cut(link);
    *link = (Link){true, queue, NULL};
}

void __ad_cuda_forget_stream(CudaStream stream) {
    Order *order = &__ad_cuda_order;
    for (Link *link = order->chains; link < order->chains + MOST_DEVICES; link++)
        if (order->phase == RUNNING && link->is_set && !link->event && link->queue.stream == stream)
            record(link);
}

/* A graph has one chain for all devices. */
static void extend_graph(Queue queue) { extend(__ad_cuda_order.chains, queue); }

static void wait_for_devices(uint64_t devices) {
    each_device (device, devices) {
        int own = __ad_cuda_switch_to((int)device);
        __ad_cuda_check(cudaDeviceSynchronize());
        __ad_cuda_switch_to(own);
    }
    __ad_cuda_order.busy &= ~devices;
}

static void note_queue(Queue queue) {
    Order *order = &__ad_cuda_order;
    if (!order->is_captured && __ad_cuda_is_capturing(queue.stream)) {
        __ad_fail_if(
            order->is_prepared || order->has_home || order->facts & CALL_IS_SPLIT,
            "libad: error: a graph is being captured, and this derivative has work that "
            "would be left out of it\n  way out: use __ad_autodiff or __ad_fwddiff, with "
            "ad_dup in the place of ad_scratch, and queue all work on the captured stream");
        order->is_captured = true;
    }
    order->home = order->has_home ? order->home : queue;
    order->has_home = true;
    order->has_strayed |= queue.stream || !is_same(queue, order->home);
    order->busy |= only(queue.device);
    if (order->is_captured)
        extend_graph(queue);
}

Queue __ad_cuda_forward_on(CudaStream stream) {
    Queue queue = __ad_cuda_queue_of(stream);
    if (__ad_cuda_order.phase == RUNNING) {
        note_queue(queue);
        __ad_cuda_order.joined = 0;
    }
    return queue;
}

/* Steps. */

static void add_shadow(ReverseStep *step, const void *shadow) {
    Residence residence = __ad_cuda_residence(shadow);
    if (residence.kind == MEMORY_DEVICE)
        step->devices |= only(residence.device);
    else if (residence.kind != MEMORY_PAGEABLE) /* which has no one device to keep its chain */
        step->waits |= __ad_cuda_order.facts & CALL_SHARES_MEMORY || __ad_cuda_has_peers();
}

ReverseStep __ad_cuda_begin_step(Queue queue, void *const *shadows, size_t count) {
    Order *order = &__ad_cuda_order;
    ReverseStep step = {queue, __ad_cuda_switch_to(queue.device), only(queue.device),
                        order->phase != RUNNING};
    for (size_t i = 0; i < count; i++)
        if (shadows[i])
            add_shadow(&step, shadows[i]);
    if (order->phase != RUNNING) {
        wait_for_devices(step.devices);
        return step;
    }
    order->has_strayed |= step.devices != only(queue.device);
    note_queue(queue);
    if (order->is_captured)
        return step;
    if (order->has_strayed) {
        wait_for_devices(step.devices & ~order->joined);
        order->joined |= step.devices;
        order->busy |= only(queue.device);
    }
    each_device (device, step.devices)
        extend(&order->chains[device], queue);
    return step;
}

void __ad_cuda_end_step(const ReverseStep *step) {
    Order *order = &__ad_cuda_order;
    uint64_t own = only(step->queue.device);
    if (step->waits) {
        __ad_cuda_check(cudaStreamSynchronize(step->queue.stream));
        order->busy &= ~own;
    }
    /* Another device must not wait for what this queue does next. */
    if (order->phase == RUNNING && !order->is_captured)
        each_device (device, step->devices & ~own)
            record(&order->chains[device]);
    __ad_cuda_switch_to(step->callers_device);
}

/* The entry call. */

void __ad_cuda_drain(void) {
    Order *order = &__ad_cuda_order;
    if (order->phase != RUNNING) {
        __ad_cuda_check(cudaDeviceSynchronize());
    } else if (order->is_captured) {
        extend_graph(order->home);
    } else {
        wait_for_devices(order->busy);
        for (int device = 0; device < MOST_DEVICES; device++)
            cut(&order->chains[device]);
    }
}

void __ad_cuda_fence(void) {
    if (__ad_cuda_order.phase != RUNNING || __ad_cuda_order.has_strayed)
        __ad_cuda_drain();
}

void __ad_cuda_yield(void) {
    __ad_cuda_drain();
    __ad_cuda_order.has_strayed = true;
    __ad_cuda_order.joined = 0;
}

void __ad_cuda_note_preparation(void) { __ad_cuda_order.is_prepared = true; }

/* An entry call inside another one leaves the rest of that outside. */
void __ad_cuda_enter(unsigned facts) {
    Order *order = &__ad_cuda_order;
    if (order->phase == RUNNING && order->facts & CALL_IS_REVERSE && !order->is_captured)
        __ad_cuda_drain();
    bool is_prepared = order->is_prepared;
    *order = (Order){RUNNING, facts, is_prepared, .has_strayed = facts & CALL_IS_SPLIT};
}

void __ad_cuda_leave(void) {
    Order *order = &__ad_cuda_order;
    if (order->phase != RUNNING)
        return;
    bool is_finished = order->is_captured || order->facts & CALL_IS_REVERSE;
    if (is_finished)
        __ad_cuda_drain();
    order->phase = is_finished ? LEFT : OUTSIDE;
}

void __ad_cuda_close(void) {
    Order *order = &__ad_cuda_order;
    order->phase = OUTSIDE;
    order->is_prepared = order->is_captured = false;
}

/* Releases. */

bool __ad_cuda_free_in_graph(void *memory, int device) {
    Order *order = &__ad_cuda_order;
    if (!order->is_captured) {
        wait_for_devices(only(device) | (order->phase == RUNNING ? order->busy : 0));
        return false;
    }
    extend_graph(order->home);
    __ad_cuda_check(cudaFreeAsync(memory, order->home.stream));
    return true;
}

/* By the end of the entry call, the function may have destroyed the stream. */
void __ad_cuda_free_after(void *memory, Queue queue) {
    const Order *order = &__ad_cuda_order;
    if ((order->is_captured || order->phase == OUTSIDE) &&
        __ad_cuda_free_in_graph(memory, queue.device))
        return;
    int own = __ad_cuda_switch_to(queue.device);
    __ad_cuda_check(cudaFreeAsync(memory, order->phase == RUNNING ? queue.stream : NULL));
    __ad_cuda_switch_to(own);
}
