/* The threads of a launch. Those of one block are coroutines, which change places at random. */
#ifndef THREADS_H
#define THREADS_H

#include "emulator.h"

#include <stdint.h>

enum {
    WARP = 32,
    MOST_THREADS = 1024,
    USUAL_SHARED_BYTES = 48 << 10,
    MOST_SHARED_BYTES = 163 << 10
};

typedef struct {
    const DeviceSymbol *kernel;
    dim3 grid, block;
    size_t shared_bytes;
    unsigned resident_blocks;
    void **arguments;
} Launch;

/* Where a thread is: two accesses are ordered if a synchronisation of both lies between. */
typedef struct {
    unsigned block, thread;
    unsigned barriers, warp_barriers; /* that it has passed */
    uintptr_t lock;                   /* see `note_fence` */
} Moment;

/* What the lanes of a warp brought to one collective operation. */
typedef struct {
    uint32_t present;
    uint64_t values[WARP];
} Exchange;

/* threads.c */

void run_launch(const Launch *launch);
const Launch *current_launch(void);
Moment current_moment(void);
bool is_on_own_stack(const void *address);
void maybe_switch_threads(void);
/* Waits for the block's threads that have not exited, and returns how many brought a true vote.
 * They must all come to the same `site`, unless that is null. */
unsigned meet_block(const void *site, bool vote);
/* Waits for the lanes of the mask that have not exited. They must all name the same operation. */
const Exchange *meet_warp(uint32_t mask, const char *operation, uint64_t value);
void synchronise_warp(uint32_t mask);
/* The lanes that get to `site` with the caller. */
uint32_t converged_lanes(const void *site);

/* accesses.c */

void forget_accesses(void);
void poison_shared_memory(void);
/* Parks the shared memory and the lock of the running block, and brings back those that were parked. */
void exchange_blocks_memory(void);
/* A block whose first fence follows an atomic update has taken that word as a lock. The blocks with one
 * lock are ordered. */
void note_fence(void);

/* intrinsics.c: blocks run one by one, but keep their part of the heap for as long as they would be resident. */
void retire_block(unsigned block);

#endif
