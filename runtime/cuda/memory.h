/* CUDA's memory as the host sees it. rules/cuda.c tells the analyses what these functions do. */
#ifndef AD_RUNTIME_CUDA_MEMORY_H
#define AD_RUNTIME_CUDA_MEMORY_H

#include "runtime/cuda/order.h"

typedef enum { ALLOCATE_PLAIN, ALLOCATE_ASYNC, ALLOCATE_MANAGED, ALLOCATE_PINNED } Allocator;

/* How a copy or a fill is made. A set. */
enum {
    MOVE_ASYNC = 1,
    MOVE_BETWEEN_PEERS = 2,
    MOVE_NOTHING = 4 /* it stands for one row of a later call, so only its derivatives are moved */
};

typedef struct {
    MemoryKind kind;
    int device;
} Residence;

/* memory.c: what the models call in the place of CUDA's functions. A stream is the last argument. */

void *__ad_cuda_allocate(size_t bytes, Allocator allocator, unsigned flags, CudaStream stream);
void __ad_cuda_release(void *memory);
CudaStatus __ad_cuda_copy(void *to, const void *from, size_t bytes, unsigned kind, unsigned how,
                          CudaStream stream);
CudaStatus __ad_cuda_copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                               size_t bytes, size_t rows, unsigned kind, unsigned how,
                               CudaStream stream);
CudaStatus __ad_cuda_fill(void *to, int byte, size_t bytes, unsigned how, CudaStream stream);
char *__ad_cuda_symbol(const void *symbol);
CudaStream __ad_cuda_create_stream(unsigned flags, int priority);
void __ad_cuda_release_stream(void *stream);

/* For rules. */

/* Fails with CUDA's words for any status but success. */
void __ad_cuda_check(CudaStatus status);
Residence __ad_cuda_residence(const void *pointer);
/* Memory of the current device, from this point of the stream on, for cudaFreeAsync. */
void *__ad_cuda_workspace(size_t bytes, CudaStream stream);
/* The same, or null if the device is full. */
void *__ad_cuda_try_workspace(size_t bytes, CudaStream stream);
/* A workspace that is released with an `ad_tape`. */
void *__ad_cuda_tape_allocate(void *tape, size_t bytes, CudaStream stream);

/* shadows.c: in memory of any kind. */

/* In the forward sweep: as a fill on that stream would; and for any stream, after an allocation. */
void __ad_cuda_clear(void *to, size_t bytes, CudaStream stream);
void __ad_cuda_clear_new(void *to, size_t bytes, CudaStream stream);
/* A zeroed shadow of the same kind as `memory`, which is released with the tape. */
void *__ad_cuda_scratch(void *tape, const void *memory, size_t bytes, int is_reverse);

/* In the reverse sweep: `to = 0`. */
void __ad_cuda_clear_adjoints(void *to, size_t bytes, CudaStream stream);
/* `from += to; to = 0` for `count` floats of `unit` bytes, `step` bytes apart. */
void __ad_cuda_return(char *to, char *from, size_t count, size_t step, size_t unit,
                      CudaStream stream);

/* budget.c */

/* Comes before a step of a budget touches these bytes. */
void __ad_cuda_budget_save(void *tape, char *start, size_t bytes, bool is_written);
CudaStatus __ad_cuda_set_device(int device);

#endif
