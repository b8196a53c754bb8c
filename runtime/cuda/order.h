/* The order of a derivative's work on the devices. order.c has the algorithm. */
#ifndef AD_RUNTIME_CUDA_ORDER_H
#define AD_RUNTIME_CUDA_ORDER_H

#include "runtime/cuda/api.h"

#include <stdbool.h>
#include <stdint.h>

enum { MOST_DEVICES = 64 };

/* What the plugin knows of an entry call. A set. */
enum {
    CALL_IS_REVERSE = 1,
    CALL_IS_SPLIT = 2,
    CALL_SHARES_MEMORY = 4 /* the host's own code may touch a shadow that the device reaches too */
};

/* Each device has a null stream of its own. */
typedef struct {
    int device;
    CudaStream stream;
} Queue;

/* The reverse of one launch, copy or call of a library. */
typedef struct {
    Queue queue;
    int callers_device;
    uint64_t devices; /* whose memory it touches, a bit each */
    bool waits;       /* for its stream at its end; its owner may set this */
} ReverseStep;

/* The plugin puts these around a derivative. Its tape is released between the last two. */
void __ad_cuda_enter(unsigned facts);
void __ad_cuda_leave(void);
void __ad_cuda_close(void);
/* Comes before a reverse rule that takes no steps, but may touch the device's memory. */
void __ad_cuda_yield(void);

/* Comes before any work of the forward sweep on that stream. */
Queue __ad_cuda_forward_on(CudaStream stream);
/* Comes before a stream is destroyed. */
void __ad_cuda_forget_stream(CudaStream stream);
/* Comes before the entry call, for work that a graph would lack. */
void __ad_cuda_note_preparation(void);

/* Makes the queue's device the current one until the step ends. Shadows may be null. */
ReverseStep __ad_cuda_begin_step(Queue queue, void *const *shadows, size_t count);
void __ad_cuda_end_step(const ReverseStep *step);

/* Waits for all the work of the entry call. */
void __ad_cuda_drain(void);
/* Orders that work with the null streams, by waiting unless it all runs on one of them. */
void __ad_cuda_fence(void);
/* Frees memory of the pool that only this queue has used, unless the entry call has returned. */
void __ad_cuda_free_after(void *memory, Queue queue);
/* Frees memory that any work may have used. False if it has only waited, and left that to do. */
bool __ad_cuda_free_in_graph(void *memory, int device);

/* Returns the device that was the current one. */
int __ad_cuda_switch_to(int device);
Queue __ad_cuda_queue_of(CudaStream stream);
bool __ad_cuda_is_capturing(CudaStream stream);
bool __ad_cuda_has_peers(void);
bool __ad_cuda_is_reverse(void);

#endif
