/* The adjoint kernel runs both sweeps of the plain one, so that a thread's tape never leaves it. It
 * needs the memory as the launch found it, and must not change what has been computed since. So it
 * works on copies of the allocations that the arguments point into, and these are the tape. */
#include "runtime/cuda/launch.h"

#include "runtime/cuda/streams.h"
#include "runtime/failure.h"

#include <ad/rules.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { SHARED_ALIGNMENT = 16 };

typedef union {
    char *pointer;
    void **list;
    CudaStream stream;
    size_t size;
    unsigned halves[2];
    float single;
    double number;
} Cell;

/* An allocation, or a variable of the device. */
typedef struct {
    char *start;
    size_t bytes;
    bool is_read, is_written, is_overwritten, is_variable;
    bool is_joined; /* of several allocations, each of which starts where the last ends */
    char *saved;    /* as the launch found it; null if it still is so, or is not read */
} Buffer;

typedef struct {
    size_t count;
    Buffer at[];
} Buffers;

typedef struct {
    const Kernel *kernel;
    const Cell *cells, *configuration;
    size_t leaf_count;
    CudaStream stream;
    bool is_apart; /* the tangent kernel runs beside the plain one */
} Launch;

static Launch open_launch(const Kernel *kernel, const Cell *cells) {
    size_t count = strlen(kernel->leaves);
    return (Launch){kernel, cells, cells + count, count, cells[count + STREAM].stream, false};
}

static bool is_pointer(char leaf) {
    return leaf == LEAF_READ || leaf == LEAF_WRITTEN || leaf == LEAF_UPDATED;
}

static bool is_active_number(const Launch *launch, const Cell *companions, size_t index) {
    char leaf = launch->kernel->leaves[index];
    return (leaf == LEAF_FLOAT || leaf == LEAF_DOUBLE) && companions[index].pointer;
}

static CudaStatus start(const Launch *launch, const void *kernel, void **arguments,
                        size_t shared_bytes) {
    const Cell *shape = launch->configuration;
    struct dim3 grid = {shape[GRID_XY].halves[0], shape[GRID_XY].halves[1],
                        shape[GRID_Z].halves[0]};
    struct dim3 block = {shape[BLOCK_XY].halves[0], shape[BLOCK_XY].halves[1],
                         shape[BLOCK_Z].halves[0]};
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, launch->stream);
}

CudaStatus __ad_cuda_launch(const Kernel *kernel, const Cell *cells) {
    Launch launch = open_launch(kernel, cells);
    return start(&launch, kernel->plain, launch.configuration[PLAIN_ARGUMENTS].list,
                 launch.configuration[SHARED_BYTES].size);
}

/* A grid without blocks is an error that programs ignore. */
static bool is_empty(const Launch *launch) {
    const Cell *shape = launch->configuration;
    return !shape[GRID_XY].halves[0] || !shape[GRID_XY].halves[1] || !shape[GRID_Z].halves[0];
}

/* The shadow of dynamic shared memory is a second half, and an odd byte says `is_apart`. */
static CudaStatus start_derivative(const Launch *launch, const void *kernel, const Cell *leaves,
                                   const Cell *companions) {
    const Cell *arguments[2 * MOST_LEAVES];
    size_t count = 0, shared = launch->configuration[SHARED_BYTES].size;
    for (size_t i = 0; i < launch->leaf_count; i++) {
        char leaf = launch->kernel->leaves[i];
        arguments[count++] = &leaves[i];
        if (leaf != LEAF_INTEGER) /* constant memory is its own shadow */
            arguments[count++] =
                is_pointer(leaf) && !companions[i].pointer ? &leaves[i] : &companions[i];
    }
    shared = 2 * (shared + -shared % SHARED_ALIGNMENT) + launch->is_apart;
    if (shared)
        __ad_cuda_check(cudaFuncSetAttribute(kernel, CUDA_MOST_DYNAMIC_SHARED_BYTES, (int)shared));
    return start(launch, kernel, (void **)arguments, shared);
}

/* Buffers. */

/* Empty if there is none. */
static Buffer allocation_around(const char *pointer) {
    enum { DRIVER_VERSION = 12000 };
    typedef int AddressRange(char **start, size_t *bytes, const char *pointer);
    static AddressRange *_Atomic address_range;
    if (!address_range) {
        void *found = NULL;
        __ad_cuda_check(cudaGetDriverEntryPointByVersion("cuMemGetAddressRange", &found,
                                                         DRIVER_VERSION, 0, NULL));
        address_range = (AddressRange *)found;
    }
    AddressRange *ask = address_range;
    Buffer buffer = {0};
    if (ask && !ask(&buffer.start, &buffer.bytes, pointer))
        return buffer;
    /* The driver needs the thread to have a context, which this idle call gives it. */
    __ad_cuda_check(cudaFree(NULL));
    return ask && !ask(&buffer.start, &buffer.bytes, pointer) ? buffer : (Buffer){0};
}

static bool holds(const Buffer *buffer, const char *pointer) {
    return (uintptr_t)pointer - (uintptr_t)buffer->start < buffer->bytes;
}

/* Or else the one that ends there. */
static Buffer *buffer_around(Buffers *buffers, const char *pointer) {
    Buffer *ending = NULL;
    for (Buffer *buffer = buffers->at; buffer < buffers->at + buffers->count; buffer++)
        if (!buffer->is_variable && holds(buffer, pointer))
            return buffer;
        else if (!buffer->is_variable && pointer == buffer->start + buffer->bytes)
            ending = buffer;
    return ending;
}

/* Whether the kernel uses a pointer to the buffer's end as it uses one into it. */
static bool is_passed_as_range(const Launch *launch, const Buffer *buffer) {
    const char *leaves = launch->kernel->leaves;
    for (size_t end = 0; end < launch->leaf_count; end++)
        for (size_t i = 0; i < launch->leaf_count; i++)
            if (is_pointer(leaves[end]) && leaves[i] == leaves[end] &&
                launch->cells[end].pointer == buffer->start + buffer->bytes &&
                holds(buffer, launch->cells[i].pointer))
                return true;
    return false;
}

/* The end of a range may also be the start of the next allocation. The two are then joined, so that
 * it stays both in a copy. Pointers come in ascending order. */
static Buffer *buffer_for(const Launch *launch, Buffers *buffers, const char *pointer) {
    Buffer *known = buffer_around(buffers, pointer);
    if (known && holds(known, pointer))
        return known;
    Buffer own = allocation_around(pointer);
    if (known && (!own.bytes || is_passed_as_range(launch, known))) {
        known->is_joined |= own.bytes > 0;
        known->bytes += own.bytes;
        return known;
    }
    if (!own.bytes)
        __ad_fail("libad: error: an argument of a kernel points into no allocation of CUDA's\n"
                  "  way out: allocate it with cudaMalloc, or pass null");
    buffers->at[buffers->count] = own;
    return &buffers->at[buffers->count++];
}

/* Lists the leaves that point somewhere, by their addresses, and returns how many they are. */
static size_t sort_pointers(const Launch *launch, size_t *sorted) {
    size_t count = 0;
    for (size_t i = 0; i < launch->leaf_count; i++) {
        if (!is_pointer(launch->kernel->leaves[i]) || !launch->cells[i].pointer)
            continue;
        size_t at = count++;
        for (; at && launch->cells[sorted[at - 1]].size > launch->cells[i].size; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = i;
    }
    return count;
}

static size_t room_for_buffers(const Launch *launch) {
    size_t count = launch->leaf_count;
    for (const void *const *variable = launch->kernel->variables; *variable; variable++)
        count++;
    return sizeof(Buffers) + count * sizeof(Buffer);
}

/* `states` is null in forward mode. */
static Buffers *find_buffers(const Launch *launch, const Cell *states, Buffers *buffers) {
    buffers->count = 0;
    size_t sorted[MOST_LEAVES], count = sort_pointers(launch, sorted);
    for (const size_t *i = sorted; i < sorted + count; i++) {
        Buffer *buffer = buffer_for(launch, buffers, launch->cells[*i].pointer);
        buffer->is_read |= launch->kernel->leaves[*i] != LEAF_WRITTEN;
        buffer->is_written |= launch->kernel->leaves[*i] != LEAF_READ;
        buffer->is_overwritten |= states && states[*i].halves[0] & AD_OVERWRITTEN;
    }
    for (const void *const *symbol = launch->kernel->variables; *symbol; symbol++) {
        Buffer *buffer = &buffers->at[buffers->count++];
        *buffer = (Buffer){.is_read = true, .is_written = true, .is_variable = true};
        __ad_cuda_check(cudaGetSymbolAddress((void **)&buffer->start, *symbol));
        __ad_cuda_check(cudaGetSymbolSize(&buffer->bytes, *symbol));
    }
    return buffers;
}

/* CUDA copies from one allocation at a time. */
static void copy_contents(const Launch *launch, char *to, const Buffer *buffer) {
    for (size_t at = 0, piece = 1; piece && at < buffer->bytes; at += piece) {
        piece = buffer->is_joined ? allocation_around(buffer->start + at).bytes : buffer->bytes;
        copy_on(launch->stream, to + at, buffer->start + at, piece);
    }
}

/* Gives memory that the kernel may write, or null if it needs none. A variable cannot move, so there
 * it is the present contents that are set aside. */
static char *open_workspace(const Launch *launch, const Buffer *buffer, bool is_last_use) {
    if (!buffer->is_written || (is_last_use && buffer->saved && !buffer->is_variable))
        return NULL;
    char *workspace = __ad_cuda_workspace(buffer->bytes, launch->stream);
    if (buffer->saved && !buffer->is_variable)
        copy_on(launch->stream, workspace, buffer->saved, buffer->bytes);
    else if (buffer->is_read)
        copy_contents(launch, workspace, buffer);
    if (buffer->is_variable && buffer->saved)
        copy_on(launch->stream, buffer->start, buffer->saved, buffer->bytes);
    return workspace;
}

static void close_workspace(const Launch *launch, const Buffer *buffer, char *workspace) {
    if (buffer->is_variable)
        copy_on(launch->stream, buffer->start, workspace, buffer->bytes);
    if (workspace)
        release_workspace(launch->stream, workspace);
}

static void start_on_copies(const Launch *launch, const void *kernel, const Cell *companions,
                            Buffers *buffers, bool is_last_use) {
    char *workspaces[buffers->count + 1];
    for (size_t i = 0; i < buffers->count; i++)
        workspaces[i] = open_workspace(launch, &buffers->at[i], is_last_use);
    Cell leaves[MOST_LEAVES];
    for (size_t i = 0; i < launch->leaf_count; i++) {
        leaves[i] = launch->cells[i];
        if (!is_pointer(launch->kernel->leaves[i]) || !leaves[i].pointer)
            continue;
        const Buffer *buffer = buffer_around(buffers, leaves[i].pointer);
        char *moved = workspaces[buffer - buffers->at];
        moved = moved ? moved : buffer->saved ? buffer->saved : buffer->start;
        leaves[i].pointer = moved + (leaves[i].pointer - buffer->start);
    }
    __ad_cuda_check(start_derivative(launch, kernel, leaves, companions));
    for (size_t i = 0; i < buffers->count; i++)
        close_workspace(launch, &buffers->at[i], workspaces[i]);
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
        return __ad_cuda_launch(kernel, cells);
    __ad_cuda_check(start_derivative(&launch, kernel->tangent, cells, tangents));
    return 0;
}

/* For each of several directions: before the plain launch. */
void __ad_cuda_launch_before(const Kernel *kernel, const Cell *cells, const Cell *companions) {
    Launch launch = open_launch(kernel, cells);
    if (is_empty(&launch))
        return;
    Cell tangents[MOST_LEAVES], room[room_for_buffers(&launch) / sizeof(Cell)];
    load_tangents(&launch, companions, tangents);
    launch.is_apart = true;
    start_on_copies(&launch, kernel->tangent, tangents,
                    find_buffers(&launch, NULL, (Buffers *)room), false);
}

/* Reverse mode. */

CudaStatus __ad_cuda_launch_augment(const Kernel *kernel, const Cell *cells, const Cell *states,
                                    ad_tape *tape, Buffers **saved) {
    Launch launch = open_launch(kernel, cells);
    if (is_empty(&launch))
        return __ad_cuda_launch(kernel, cells);
    Buffers *buffers = find_buffers(&launch, states, ad_allocate(tape, room_for_buffers(&launch)));
    for (Buffer *buffer = buffers->at; buffer < buffers->at + buffers->count; buffer++)
        if (buffer->is_read && (buffer->is_written || buffer->is_overwritten)) {
            buffer->saved = __ad_cuda_tape_allocate(tape, buffer->bytes, launch.stream);
            copy_contents(&launch, buffer->saved, buffer);
        }
    CudaStatus status = __ad_cuda_launch(kernel, cells);
    *saved = status ? NULL : buffers;
    return status;
}

/* Points each active number at a zero on the device. Returns the zeros, or null if there is none. */
static Cell *open_sums(const Launch *launch, const Cell *companions, Cell *on_device) {
    Cell *sums = NULL;
    for (size_t i = 0; i < launch->leaf_count; i++) {
        on_device[i] = companions[i];
        if (!is_active_number(launch, companions, i))
            continue;
        sums = sums ? sums : __ad_cuda_workspace(launch->leaf_count * sizeof *sums, launch->stream);
        on_device[i].pointer = (char *)&sums[i];
    }
    if (sums)
        __ad_cuda_check(
            cudaMemsetAsync(sums, 0, launch->leaf_count * sizeof *sums, launch->stream));
    return sums;
}

static void close_sums(const Launch *launch, const Cell *companions, Cell *sums) {
    Cell fetched[MOST_LEAVES];
    if (sums) {
        copy_on(launch->stream, fetched, sums, launch->leaf_count * sizeof *sums);
        release_workspace(launch->stream, sums);
    }
    wait_for(launch->stream);
    for (size_t i = 0; sums && i < launch->leaf_count; i++)
        if (is_active_number(launch, companions, i) && launch->kernel->leaves[i] == LEAF_FLOAT)
            *(float *)companions[i].pointer += fetched[i].single;
        else if (is_active_number(launch, companions, i))
            *(double *)companions[i].pointer += fetched[i].number;
}

void __ad_cuda_launch_reverse(const Kernel *kernel, const Cell *cells, const Cell *companions,
                              Buffers *saved, int is_last_use) {
    if (!saved)
        return;
    Launch launch = open_launch(kernel, cells);
    Cell on_device[MOST_LEAVES];
    begin_reverse_step();
    Cell *sums = open_sums(&launch, companions, on_device);
    start_on_copies(&launch, kernel->adjoint, on_device, saved, is_last_use);
    close_sums(&launch, companions, sums);
}
