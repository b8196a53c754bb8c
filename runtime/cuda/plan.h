/* What the files about launches share. */
#ifndef AD_RUNTIME_CUDA_PLAN_H
#define AD_RUNTIME_CUDA_PLAN_H

#include "runtime/cuda/demands.h"
#include "runtime/cuda/launch.h"
#include "runtime/cuda/streams.h"

typedef union {
    char *pointer;
    void **list;
    CudaStream stream;
    size_t size;
    unsigned halves[2];
    float single;
    double number;
} Cell;

typedef struct {
    const Kernel *kernel;
    const Cell *cells, *configuration;
    size_t leaf_count;
    CudaStream stream;
    struct dim3 grid, block;
    bool is_apart; /* the tangent kernel runs beside the plain one */
} Launch;

static inline bool is_pointer(char leaf) {
    return leaf == LEAF_READ || leaf == LEAF_WRITTEN || leaf == LEAF_UPDATED;
}

static inline size_t volume_of(struct dim3 shape) { return (size_t)shape.x * shape.y * shape.z; }

/* From `low` to `high`, both included. */
typedef struct {
    int64_t low, high;
} Interval;

#define NOTHING ((Interval){INT64_MAX, INT64_MIN})
#define EVERYTHING ((Interval){INT64_MIN, INT64_MAX})

static inline bool is_nothing(Interval a) { return a.low > a.high; }

static inline Interval hull_of(Interval a, Interval b) {
    if (is_nothing(a) || is_nothing(b))
        return is_nothing(a) ? b : a;
    return (Interval){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

static inline Interval meet_of(Interval a, Interval b) {
    return (Interval){a.low > b.low ? a.low : b.low, a.high < b.high ? a.high : b.high};
}

/* fit.c */

/* A derivative on one device. */
struct Fit {
    Fit *next;
    int device, roomy_threads, processors;
    int shared_bytes; /* the most of the dynamic kind that a block can get */
    size_t device_bytes;
    Term terms[MOST_TERMS];
};

typedef struct {
    const void *kernel;
    size_t shared_bytes;
    Cell tape[TAPE_PARAMETERS]; /* which a tangent ignores */
} Choice;

/* For the current device. The first call waits for a copy from there. */
const Fit *__ad_cuda_fit(Derivative *derivative);
Choice __ad_cuda_choose_kernel(const Launch *launch, Derivative *derivative);
/* For an adjoint whose threads need that many bytes each. Whoever launches it releases the memory. */
void __ad_cuda_provide_tapes(const Launch *launch, Choice *choice, size_t bytes);

/* demands.c */

typedef struct {
    struct {
        Interval read, written;
    } leaves[MOST_LEAVES];
    size_t tape_bytes; /* of a thread; huge if nothing bounds them */
} Demands;

/* Without a derivative, each pointer may touch all that its kind allows. */
void __ad_cuda_find_demands(const Launch *launch, Derivative *derivative, Demands *demands);

/* buffers.c */

/* Memory that a kernel touches, and that moves as one piece. */
typedef struct {
    Interval all, read, written;
    bool is_overwritten, is_variable;
    /* A copy of `all`, with `read` as the launch found it. Null if it still is so, or is not read. */
    char *saved;
} Buffer;

enum { NO_BUFFER = UINT16_MAX };

typedef struct {
    Queue queue;
    size_t tape_bytes, count;
    uint16_t *of_leaf;
    Buffer at[];
} Buffers;

size_t __ad_cuda_room_for_buffers(const Launch *launch);
/* `states` may be null. */
void __ad_cuda_find_buffers(const Launch *launch, Derivative *derivative, const Cell *states,
                            Buffers *buffers);
/* An address in the part of a leaf's shadow that the kernel uses, or null. */
void *__ad_cuda_shadow_in_use(const Launch *launch, const Buffers *buffers, size_t leaf,
                              const Cell *companions);
/* Copies what would be lost by the reverse sweep to the tape. */
void __ad_cuda_save_buffers(const Launch *launch, Buffers *buffers, void *tape);
/* Gives each leaf its place for a rerun that must leave no trace, and each buffer a workspace or null. */
void __ad_cuda_open_copies(const Launch *launch, const Buffers *buffers, const Cell *companions,
                           bool is_last_use, Cell *leaves, char **workspaces);
void __ad_cuda_close_copies(const Launch *launch, const Buffers *buffers, char *const *workspaces);

/* sums.c: the adjoints of a kernel's numbers. */

typedef struct Sums Sums;

void __ad_cuda_open_sums(Sums *sums);
/* Stands for the address of one adjoint on the host. It is odd, which no such address is. */
void *__ad_cuda_name_sum(Sums *sums, size_t index);
/* Where the current device adds to a sum that has that name. */
void *__ad_cuda_place_sum(void *name, bool is_single, Queue queue);
/* Waits for them. */
void __ad_cuda_close_sums(Sums *sums);
double __ad_cuda_value_of_sum(const Sums *sums, size_t index);

#endif
