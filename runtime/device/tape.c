/* A thread's tape starts in its local memory, and goes on in the device's heap; or, if the host has launched
 * the derivative, in the thread's share of a *slot*. All of it is inlined, so that a tape that is not used leaves
 * nothing behind. */
#include "runtime/tape.h"

#include "runtime/device/block.h"
#include "runtime/device/slots.h"
#include "runtime/failure.h"

#include <stdbool.h>
#include <stdint.h>

void *malloc(size_t bytes);
void free(void *memory);

enum { SMALLEST_CHUNK = 1 << 10 };

struct Waiting {
    Waiting *next;
    void *memory;
    void (*release)(void *);
};

INLINED void __ad_tape_use(Tape *tape, char *memory, size_t bytes) {
    tape->next = memory;
    tape->end = memory + bytes;
}

/* The host's memory starts with a lock for each slot, which counts the threads that still use it. A block
 * may wait for its slot, but only for a block that is running and waits for nothing. */

static INLINED inline unsigned *own_lock(char *memory, size_t slots) {
    return (unsigned *)(memory + own_block() % slots * SLOT_LOCK_BYTES);
}

/* The tape keeps its share in two fields that a device has no other use for. */
INLINED void __ad_tape_take_slot(Tape *tape, char *memory, size_t thread_bytes, size_t slots) {
    tape->is_child = true;
    if (!memory)
        return;
    if (own_thread() == 0) {
        for (unsigned unused = 0; !__scoped_atomic_compare_exchange_n(
                 own_lock(memory, slots), &unused, thread_count(), false, __ATOMIC_RELAXED,
                 __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);)
            unused = 0;
        __nvvm_membar_gl();
    }
    __syncthreads();
    size_t thread = own_block() % slots * thread_count() + own_thread();
    tape->highest = memory + slots * SLOT_LOCK_BYTES + thread * thread_bytes;
    tape->budget = thread_bytes;
}

INLINED void __ad_tape_return_slot(char *memory, size_t slots) {
    if (!memory)
        return;
    __nvvm_membar_gl();
    __scoped_atomic_fetch_sub(own_lock(memory, slots), 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

static INLINED inline void *grow_into_slot(Tape *tape, size_t bytes) {
    if (bytes >= tape->budget)
        __ad_fail("libad: error: a thread's tape is larger than the host could foresee\n"
                  "  way out: bound its loops by the kernel's arguments or by constants, or raise "
                  "cudaLimitMallocHeapSize to what all resident threads need");
    __ad_tape_use(tape, tape->highest + bytes, tape->budget - bytes);
    tape->budget = 0;
    return tape->highest;
}

INLINED void *__ad_tape_grow(Tape *tape, size_t bytes) {
    if (tape->is_child)
        return grow_into_slot(tape, bytes);
    size_t room = bytes > SMALLEST_CHUNK ? bytes : SMALLEST_CHUNK;
    Chunk *chunk = room < PTRDIFF_MAX ? malloc(sizeof *chunk + room) : NULL;
    if (!chunk)
        __ad_fail("libad: error: no memory for the tape in the device's heap\n"
                  "  way out: raise cudaLimitMallocHeapSize with cudaDeviceSetLimit, or give each "
                  "thread fewer steps");
    chunk->next = tape->chunks;
    tape->chunks = chunk;
    __ad_tape_use(tape, chunk->memory + bytes, room - bytes);
    return chunk->memory;
}

INLINED void __ad_tape_free_with(Tape *tape, void *memory, void (*release)(void *)) {
    Waiting *waiting = __ad_tape_allocate(tape, 1, sizeof *waiting);
    *waiting = (Waiting){tape->waiting, memory, release};
    tape->waiting = waiting;
}

INLINED void __ad_tape_rewind(Tape *tape, Tape *mark) {
    for (const Waiting *waiting = tape->waiting; waiting != mark->waiting; waiting = waiting->next)
        waiting->release(waiting->memory);
    for (Chunk *chunk = tape->chunks, *next = NULL; chunk != mark->chunks; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *tape = *mark;
}

INLINED void __ad_tape_release(Tape *tape) { __ad_tape_rewind(tape, &(Tape){0}); }
