/* The adjoint of a number that a kernel takes is summed on the device, and the host must wait to get it.
 * Where the number stays the same in a loop, plugin/cuda/sweeps.c lets all launches of that loop add to one
 * sum, which is fetched once. */
#include "runtime/cuda/plan.h"

typedef struct {
    Sums *sums;
    double value;
    bool is_single;
} Sum;

struct Sums {
    size_t count;
    struct {
        Cell *cells; /* on that device, or null */
        CudaStream stream;
    } parts[MOST_DEVICES];
    Sum at[MOST_SUMS];
};

_Static_assert(sizeof(Sums) <= SUMS_WORDS * sizeof(Cell), "the plugin leaves room for them");

void __ad_cuda_open_sums(Sums *sums) {
    sums->count = 0;
    __builtin_memset(sums->parts, 0, sizeof sums->parts);
}

void *__ad_cuda_name_sum(Sums *sums, size_t index) {
    for (; sums->count <= index; sums->count++)
        sums->at[sums->count] = (Sum){.sums = sums};
    return (char *)&sums->at[index] + 1;
}

void *__ad_cuda_place_sum(void *name, bool is_single, Queue queue) {
    Sum *sum = (Sum *)((char *)name - 1);
    __typeof__(*sum->sums->parts) *part = &sum->sums->parts[queue.device];
    if (!part->cells) {
        part->cells = __ad_cuda_workspace(MOST_SUMS * sizeof(Cell), queue.stream);
        __ad_cuda_check(cudaMemsetAsync(part->cells, 0, MOST_SUMS * sizeof(Cell), queue.stream));
    }
    part->stream = queue.stream;
    sum->is_single = is_single;
    return &part->cells[sum - sum->sums->at];
}

void __ad_cuda_close_sums(Sums *sums) {
    for (int device = 0; device < MOST_DEVICES; device++) {
        Cell fetched[MOST_SUMS], *cells = sums->parts[device].cells;
        if (!cells)
            continue;
        CudaStream stream = sums->parts[device].stream;
        ReverseStep step = __ad_cuda_begin_step((Queue){device, stream}, NULL, 0);
        copy_on(stream, fetched, cells, sums->count * sizeof *cells);
        step.waits = true;
        __ad_cuda_end_step(&step);
        __ad_cuda_free_after(cells, step.queue);
        for (size_t i = 0; i < sums->count; i++)
            sums->at[i].value += sums->at[i].is_single ? fetched[i].single : fetched[i].number;
    }
}

double __ad_cuda_value_of_sum(const Sums *sums, size_t index) {
    return index < sums->count ? sums->at[index].value : 0;
}
