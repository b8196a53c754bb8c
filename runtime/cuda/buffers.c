/* The memory that a kernel touches, and its copies.
 *
 * Each pointer's demands are cut to its allocation, since an index may be bounded by nothing else.
 * Those that then overlap become one buffer, so that a rerun finds its arguments aliased as they were.
 * A pointer that the kernel compares demands all of its allocation, and so keeps its distance to the
 * others in there. */
#include "runtime/cuda/plan.h"
#include "runtime/failure.h"

#include <ad/rules.h>

/* A copy has the alignment of its original, up to this. */
enum { ALIGNMENT = 256 };

static char *address_of(int64_t number) { return (char *)number; } // NOLINT(*-int-to-ptr)
static size_t bytes_in(Interval range) { return (size_t)(range.high - range.low) + 1; }
static bool holds(Interval range, int64_t at) { return at >= range.low && at <= range.high; }
static int64_t nearest_in(Interval range, int64_t at) {
    return at < range.low ? range.low : at > range.high ? range.high : at;
}

static int64_t leaf_at(const Launch *launch, size_t i) { return (int64_t)launch->cells[i].size; }

/* Allocations. */

static void *driver_function(void *_Atomic *cache, const char *name) {
    enum { DRIVER_VERSION = 12000 };
    void *found = *cache;
    if (!found)
        __ad_cuda_check(cudaGetDriverEntryPointByVersion(name, &found, DRIVER_VERSION, 0, NULL));
    __ad_cuda_check(!found);
    return *cache = found;
}

/* What one call has allocated or mapped there, or nothing. */
static Interval mapping_around(int64_t at) {
    static void *_Atomic cache;
    int (*ask)(int64_t *start, size_t *bytes, int64_t at) =
        driver_function(&cache, "cuMemGetAddressRange");
    int64_t start = 0;
    size_t bytes = 0;
    return ask(&start, &bytes, at) ? NOTHING : (Interval){start, start + (int64_t)bytes - 1};
}

static Interval reservation_around(int64_t at) {
    static void *_Atomic cache;
    int (*ask)(void *result, unsigned attribute, int64_t at) =
        driver_function(&cache, "cuPointerGetAttribute");
    int64_t start = 0;
    size_t bytes = 0;
    return ask(&start, CUDA_RANGE_START, at) || ask(&bytes, CUDA_RANGE_BYTES, at)
               ? NOTHING
               : (Interval){start, start + (int64_t)bytes - 1};
}

/* An array from cuMemMap may go on through the next mappings of its reservation. Those are followed as
 * far as they are `wanted`. */
static Interval allocation_around(int64_t at, Interval wanted) {
    Interval own = mapping_around(at);
    if (is_nothing(own)) {
        /* The driver needs the thread to have a context, which this gives it. */
        __ad_cuda_check(cudaSetDevice(__ad_cuda_queue_of(NULL).device));
        own = mapping_around(at);
    }
    if (is_nothing(own) || (wanted.low >= own.low && wanted.high <= own.high))
        return own;
    wanted = meet_of(wanted, reservation_around(at));
    for (Interval next = own; !is_nothing(next) && own.high < wanted.high;)
        own = hull_of(own, next = mapping_around(own.high + 1));
    for (Interval next = own; !is_nothing(next) && own.low > wanted.low;)
        own = hull_of(own, next = mapping_around(own.low - 1));
    return own;
}

/* Whether the kernel uses a pointer to the allocation's end as it uses one into it. */
static bool is_passed_as_range(const Launch *launch, Interval allocation) {
    const char *leaves = launch->kernel->leaves;
    for (size_t end = 0; end < launch->leaf_count; end++)
        for (size_t i = 0; i < launch->leaf_count; i++)
            if (is_pointer(leaves[end]) && leaves[i] == leaves[end] &&
                leaf_at(launch, end) == allocation.high + 1 &&
                holds(allocation, leaf_at(launch, i)))
                return true;
    return false;
}

/* The end of a range may also be the start of the next allocation. The pointer then has both, so that it
 * stays both in a copy. A pointer that is shifted out of its array, as for indices from 1, tells nothing. */
static Interval room_of(const Launch *launch, size_t leaf, Interval wanted) {
    int64_t at = leaf_at(launch, leaf);
    Interval own = allocation_around(at, wanted);
    if (wanted.low < at && !holds(own, at - 1)) {
        Interval before = allocation_around(at - 1, wanted);
        if (is_nothing(own) || is_passed_as_range(launch, before))
            own = hull_of(own, before);
    }
    int64_t ends[] = {nearest_in(wanted, at), at < wanted.low ? wanted.high : wanted.low};
    for (int i = 0; i < 2 && !holds(wanted, at) && is_nothing(meet_of(own, wanted)); i++) {
        Interval used = allocation_around(ends[i], wanted);
        own = is_nothing(used) ? own : used;
    }
    if (is_nothing(own))
        __ad_fail("libad: error: an argument of a kernel points into no allocation of CUDA's\n"
                  "  way out: allocate it with cudaMalloc, or pass null");
    return own;
}

/* Buffers. */

static size_t most_buffers(const Launch *launch) {
    size_t count = 0;
    for (size_t i = 0; i < launch->leaf_count; i++)
        count += is_pointer(launch->kernel->leaves[i]);
    for (const void *const *variable = launch->kernel->variables; *variable; variable++)
        count++;
    return count;
}

size_t __ad_cuda_room_for_buffers(const Launch *launch) {
    size_t bytes = sizeof(Buffers) + most_buffers(launch) * sizeof(Buffer) +
                   launch->leaf_count * sizeof(uint16_t);
    return bytes + -bytes % sizeof(Cell);
}

/* The new buffer takes in all that it overlaps. Those are apart from each other, so it meets no more. */
static void add_buffer(Buffers *buffers, size_t leaf, Buffer own) {
    uint16_t moved_to[MOST_LEAVES], count = 0;
    for (size_t i = 0; i < buffers->count; i++) {
        Buffer other = buffers->at[i];
        bool is_apart = is_nothing(meet_of(own.all, other.all));
        moved_to[i] = is_apart ? count : NO_BUFFER;
        if (is_apart)
            buffers->at[count++] = other;
        else
            own = (Buffer){hull_of(own.all, other.all), hull_of(own.read, other.read),
                           hull_of(own.written, other.written),
                           .is_overwritten = own.is_overwritten || other.is_overwritten};
    }
    for (uint16_t *index = buffers->of_leaf; index < buffers->of_leaf + leaf; index++)
        if (*index != NO_BUFFER)
            *index = moved_to[*index] == NO_BUFFER ? count : moved_to[*index];
    buffers->of_leaf[leaf] = count;
    buffers->at[count] = own;
    buffers->count = count + 1U;
}

static Buffer buffer_of_variable(const void *symbol) {
    void *start = NULL;
    size_t bytes = 0;
    __ad_cuda_check(cudaGetSymbolAddress(&start, symbol));
    __ad_cuda_check(cudaGetSymbolSize(&bytes, symbol));
    Interval all = {(int64_t)start, (int64_t)start + (int64_t)bytes - 1};
    return (Buffer){all, all, all, .is_variable = true};
}

void __ad_cuda_find_buffers(const Launch *launch, Derivative *derivative, const Cell *states,
                            Buffers *buffers) {
    Demands demands;
    __ad_cuda_find_demands(launch, derivative, &demands);
    *buffers = (Buffers){__ad_cuda_queue_of(launch->stream), demands.tape_bytes, 0,
                         (uint16_t *)(buffers->at + most_buffers(launch))};
    for (size_t i = 0; i < launch->leaf_count; i++) {
        Interval read = demands.leaves[i].read, written = demands.leaves[i].written;
        Interval all = hull_of(read, written);
        buffers->of_leaf[i] = NO_BUFFER;
        if (!is_nothing(all) && leaf_at(launch, i))
            all = meet_of(all, room_of(launch, i, all));
        if (!is_nothing(all) && leaf_at(launch, i))
            add_buffer(buffers, i,
                       (Buffer){all, meet_of(read, all), meet_of(written, all),
                                .is_overwritten = states && states[i].halves[0] & AD_OVERWRITTEN});
    }
    for (const void *const *symbol = launch->kernel->variables; *symbol; symbol++)
        buffers->at[buffers->count++] = buffer_of_variable(*symbol);
}

void *__ad_cuda_shadow_in_use(const Launch *launch, const Buffers *buffers, size_t leaf,
                              const Cell *companions) {
    if (buffers->of_leaf[leaf] == NO_BUFFER || !companions[leaf].pointer)
        return NULL;
    int64_t at = leaf_at(launch, leaf);
    return companions[leaf].pointer +
           (nearest_in(buffers->at[buffers->of_leaf[leaf]].all, at) - at);
}

/* Copies. Each is known by the place of its buffer's first byte. */

static char *aligned_like(const Buffer *buffer, char *memory) {
    return memory + (uint64_t)buffer->all.low % ALIGNMENT;
}

static size_t room_for_copy(const Buffer *buffer) {
    return bytes_in(buffer->all) + (uint64_t)buffer->all.low % ALIGNMENT;
}

static char *moved(const Buffer *buffer, char *copy, int64_t at) {
    return address_of((int64_t)copy + (at - buffer->all.low));
}

/* CUDA copies from one allocation at a time. */
static void copy_contents(const Launch *launch, const Buffer *buffer, char *copy) {
    for (Interval rest = buffer->read; !is_nothing(rest);) {
        Interval piece = buffer->is_variable ? rest : meet_of(rest, mapping_around(rest.low));
        piece = is_nothing(piece) ? rest : piece;
        copy_on(launch->stream, moved(buffer, copy, piece.low), address_of(piece.low),
                bytes_in(piece));
        rest.low = piece.high + 1;
    }
}

void __ad_cuda_save_buffers(const Launch *launch, Buffers *buffers, void *tape) {
    for (Buffer *buffer = buffers->at; buffer < buffers->at + buffers->count; buffer++) {
        if (is_nothing(buffer->read) || (is_nothing(buffer->written) && !buffer->is_overwritten))
            continue;
        buffer->saved = aligned_like(
            buffer, __ad_cuda_tape_allocate(tape, room_for_copy(buffer), launch->stream));
        copy_contents(launch, buffer, buffer->saved);
    }
}

/* A pointer may come to lie outside its copy, and by chance on its shadow, which would make it constant. */
static bool hides_shadow(const Launch *launch, const Buffers *buffers, size_t index, char *copy,
                         const Cell *companions) {
    for (size_t i = 0; i < launch->leaf_count; i++)
        if (buffers->of_leaf[i] == index &&
            moved(&buffers->at[index], copy, leaf_at(launch, i)) == companions[i].pointer)
            return true;
    return false;
}

/* A variable cannot move, so it is the present contents that are set aside. */
static char *open_variable(const Launch *launch, const Buffer *buffer) {
    char *workspace = __ad_cuda_workspace(bytes_in(buffer->all), launch->stream);
    copy_contents(launch, buffer, workspace);
    if (buffer->saved)
        copy_on(launch->stream, address_of(buffer->all.low), buffer->saved, bytes_in(buffer->all));
    return workspace;
}

/* Returns the copy that the kernel is to use. */
static char *open_copy(const Launch *launch, const Buffers *buffers, size_t index,
                       const Cell *companions, bool is_last_use, char **workspace) {
    const Buffer *buffer = &buffers->at[index];
    bool may_serve = is_nothing(buffer->written) || (is_last_use && buffer->saved);
    if (may_serve && !buffer->saved)
        return address_of(buffer->all.low);
    if (may_serve && !hides_shadow(launch, buffers, index, buffer->saved, companions))
        return buffer->saved;
    *workspace =
        __ad_cuda_workspace(room_for_copy(buffer) + launch->leaf_count * ALIGNMENT, launch->stream);
    char *copy = aligned_like(buffer, *workspace);
    while (hides_shadow(launch, buffers, index, copy, companions))
        copy += ALIGNMENT;
    if (buffer->saved)
        copy_on(launch->stream, moved(buffer, copy, buffer->read.low),
                moved(buffer, buffer->saved, buffer->read.low), bytes_in(buffer->read));
    else
        copy_contents(launch, buffer, copy);
    return copy;
}

void __ad_cuda_open_copies(const Launch *launch, const Buffers *buffers, const Cell *companions,
                           bool is_last_use, Cell *leaves, char **workspaces) {
    __builtin_memcpy(leaves, launch->cells, launch->leaf_count * sizeof *leaves);
    for (size_t index = 0; index < buffers->count; index++) {
        const Buffer *buffer = &buffers->at[index];
        workspaces[index] = buffer->is_variable ? open_variable(launch, buffer) : NULL;
        if (buffer->is_variable)
            continue;
        char *copy = open_copy(launch, buffers, index, companions, is_last_use, &workspaces[index]);
        for (size_t i = 0; i < launch->leaf_count; i++)
            if (buffers->of_leaf[i] == index)
                leaves[i].pointer = moved(buffer, copy, leaf_at(launch, i));
    }
}

void __ad_cuda_close_copies(const Launch *launch, const Buffers *buffers, char *const *workspaces) {
    for (size_t i = 0; i < buffers->count; i++) {
        Interval all = buffers->at[i].all;
        if (buffers->at[i].is_variable)
            copy_on(launch->stream, address_of(all.low), workspaces[i], bytes_in(all));
        if (workspaces[i])
            release_workspace(launch->stream, workspaces[i]);
    }
}
