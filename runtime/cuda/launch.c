/* The adjoint kernel runs both sweeps of the plain one, so that a thread's tape never leaves it. It
 * needs the memory as the launch found it, and must not change what has been computed since. So it
 * works on copies of what the kernel touches, and these are the tape. */
#include "runtime/budget/outside.h"
#include "runtime/cuda/plan.h"

#include <ad/rules.h>
#include <string.h>

static struct dim3 shape_at(const Cell *cells) {
    return (struct dim3){cells[0].halves[0], cells[0].halves[1], cells[1].halves[0]};
}

static Launch open_launch(const Kernel *kernel, const Cell *cells) {
    size_t count = strlen(kernel->leaves);
    const Cell *configuration = cells + count;
    return (Launch){kernel,
                    cells,
                    configuration,
                    count,
                    configuration[STREAM].stream,
                    shape_at(configuration + GRID_XY),
                    shape_at(configuration + BLOCK_XY),
                    false};
}

static bool is_active_number(const Launch *launch, const Cell *companions, size_t index) {
    char leaf = launch->kernel->leaves[index];
    return (leaf == LEAF_FLOAT || leaf == LEAF_DOUBLE) && companions[index].pointer;
}

/* A launch without threads is an error that programs ignore. */
static bool is_empty(const Launch *launch) {
    return !volume_of(launch->grid) || !volume_of(launch->block);
}

static void save_for_budget(const Launch *launch, const Buffers *buffers) {
    void *tape = __ad_running_step();
    for (const Buffer *own = buffers->at; tape && own < buffers->at + buffers->count; own++)
        for (int is_written = 0; is_written < 2; is_written++) {
            Interval range = is_written ? own->written : own->read;
            if (!is_nothing(range))
                __ad_cuda_budget_save(tape, (char *)range.low, // NOLINT(*-int-to-ptr)
                                      (size_t)(range.high - range.low) + 1, is_written);
        }
    __ad_cuda_forward_on(launch->stream);
}

static CudaStatus start_plain(const Launch *launch) {
    return cudaLaunchKernel(launch->kernel->plain, launch->grid, launch->block,
                            launch->configuration[PLAIN_ARGUMENTS].list,
                            launch->configuration[SHARED_BYTES].size, launch->stream);
}

CudaStatus __ad_cuda_launch(const Kernel *kernel, const Cell *cells) {
    Launch launch = open_launch(kernel, cells);
    Cell room[__ad_cuda_room_for_buffers(&launch) / sizeof(Cell)];
    Buffers *buffers = (Buffers *)room;
    buffers->count = 0;
    if (__ad_running_step() && !is_empty(&launch))
        __ad_cuda_find_buffers(&launch, kernel->adjoint, NULL, buffers);
    save_for_budget(&launch, buffers);
    return start_plain(&launch);
}

/* Derivative kernels. */

static void start_derivative(const Launch *launch, const Choice *choice, const Cell *leaves,
                             const Cell *companions) {
    const Cell *arguments[2 * MOST_LEAVES + TAPE_PARAMETERS];
    size_t count = 0;
    for (size_t i = 0; i < launch->leaf_count; i++) {
        char leaf = launch->kernel->leaves[i];
        arguments[count++] = &leaves[i];
        if (leaf != LEAF_INTEGER) /* constant memory is its own shadow */
            arguments[count++] =
                is_pointer(leaf) && !companions[i].pointer ? &leaves[i] : &companions[i];
    }
    for (size_t i = 0; i < TAPE_PARAMETERS; i++)
        arguments[count++] = &choice->tape[i];
    __ad_cuda_check(cudaLaunchKernel(choice->kernel, launch->grid, launch->block,
                                     (void **)arguments, choice->shared_bytes, launch->stream));
    if (choice->tape[TAPE_MEMORY].pointer)
        release_workspace(launch->stream, choice->tape[TAPE_MEMORY].pointer);
}

static void start_on_copies(const Launch *launch, const Choice *choice, const Cell *companions,
                            const Buffers *buffers, bool is_last_use) {
    char *workspaces[buffers->count + 1];
    Cell leaves[MOST_LEAVES];
    __ad_cuda_open_copies(launch, buffers, companions, is_last_use, leaves, workspaces);
    start_derivative(launch, choice, leaves, companions);
    __ad_cuda_close_copies(launch, buffers, workspaces);
}

/* Forward mode. */

static void load_tangents(const Launch *launch, const Cell *companions, Cell *tangents) {
    for (size_t i = 0; i < launch->leaf_count; i++) {
        char leaf = launch->kernel->leaves[i];
        tangents[i] = is_pointer(leaf) ? companions[i] : (Cell){0};
        if (is_active_number(launch, companions, i))
            memcpy(&tangents[i], companions[i].pointer,
                   leaf == LEAF_FLOAT ? sizeof(float) : sizeof(double));
    }
}

/* For one direction: in the place of the plain launch. The tangents of numbers come by value. */
CudaStatus __ad_cuda_launch_tangent(const Kernel *kernel, const Cell *cells, const Cell *tangents) {
    Launch launch = open_launch(kernel, cells);
    if (is_empty(&launch))
        return start_plain(&launch);
    __ad_cuda_forward_on(launch.stream);
    Choice choice = __ad_cuda_choose_kernel(&launch, kernel->tangent);
    start_derivative(&launch, &choice, cells, tangents);
    return 0;
}

/* For each of several directions: before the plain launch. */
void __ad_cuda_launch_before(const Kernel *kernel, const Cell *cells, const Cell *companions) {
    Launch launch = open_launch(kernel, cells);
    if (is_empty(&launch))
        return;
    Cell tangents[MOST_LEAVES], room[__ad_cuda_room_for_buffers(&launch) / sizeof(Cell)];
    load_tangents(&launch, companions, tangents);
    launch.is_apart = true;
    __ad_cuda_forward_on(launch.stream);
    __ad_cuda_find_buffers(&launch, kernel->tangent, NULL, (Buffers *)room);
    Choice choice = __ad_cuda_choose_kernel(&launch, kernel->tangent);
    start_on_copies(&launch, &choice, tangents, (Buffers *)room, false);
}

/* Reverse mode. */

CudaStatus __ad_cuda_launch_augment(const Kernel *kernel, const Cell *cells, const Cell *states,
                                    ad_tape *tape, Buffers **saved) {
    Launch launch = open_launch(kernel, cells);
    if (is_empty(&launch))
        return start_plain(&launch);
    Buffers *buffers = ad_allocate(tape, __ad_cuda_room_for_buffers(&launch));
    __ad_cuda_find_buffers(&launch, kernel->adjoint, states, buffers);
    save_for_budget(&launch, buffers);
    __ad_cuda_save_buffers(&launch, buffers, tape);
    CudaStatus status = start_plain(&launch);
    *saved = status ? NULL : buffers;
    return status;
}

static bool needs_own_sum(const Launch *launch, const Cell *companions, size_t index) {
    return is_active_number(launch, companions, index) && !(companions[index].size & 1);
}

void __ad_cuda_launch_reverse(const Kernel *kernel, const Cell *cells, const Cell *companions,
                              const Buffers *saved, int is_last_use) {
    if (!saved)
        return;
    Launch launch = open_launch(kernel, cells);
    size_t count = launch.leaf_count, groups = count / MOST_SUMS + 1;
    void *shadows[MOST_LEAVES];
    Cell on_device[MOST_LEAVES], sums[groups][SUMS_WORDS];
    for (size_t i = 0; i < count; i++)
        shadows[i] = __ad_cuda_shadow_in_use(&launch, saved, i, companions);
    for (size_t i = 0; i < groups; i++)
        __ad_cuda_open_sums((Sums *)sums[i]);

    ReverseStep step = __ad_cuda_begin_step(saved->queue, shadows, count);
    for (size_t i = 0; i < count; i++) {
        on_device[i] = companions[i];
        if (needs_own_sum(&launch, companions, i))
            on_device[i].pointer = __ad_cuda_name_sum((Sums *)sums[i / MOST_SUMS], i % MOST_SUMS);
        if (is_active_number(&launch, companions, i))
            on_device[i].pointer = __ad_cuda_place_sum(on_device[i].pointer,
                                                       kernel->leaves[i] == LEAF_FLOAT, step.queue);
    }
    Choice choice = __ad_cuda_choose_kernel(&launch, kernel->adjoint);
    __ad_cuda_provide_tapes(&launch, &choice, saved->tape_bytes);
    start_on_copies(&launch, &choice, on_device, saved, is_last_use);
    __ad_cuda_end_step(&step);

    for (size_t i = 0; i < groups; i++)
        __ad_cuda_close_sums((Sums *)sums[i]);
    for (size_t i = 0; i < count; i++) {
        if (!needs_own_sum(&launch, companions, i))
            continue;
        double sum = __ad_cuda_value_of_sum((Sums *)sums[i / MOST_SUMS], i % MOST_SUMS);
        if (kernel->leaves[i] == LEAF_FLOAT)
            *(float *)companions[i].pointer += (float)sum;
        else
            *(double *)companions[i].pointer += sum;
    }
}
