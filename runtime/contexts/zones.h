/* A zone holds the shadows of one stretch of the address space, each at a fixed distance from its
 * primal. It is reserved and not committed, so only the pages that are touched take memory.
 *
 * A stretch ends where the process has nothing to read. No object lies across such an edge, so the
 * shadow of every object is in one piece, whatever its size. */
#ifndef AD_RUNTIME_CONTEXTS_ZONES_H
#define AD_RUNTIME_CONTEXTS_ZONES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Stretches and zones consist of whole steps. What is in use is marked by blocks, and the blocks
 * by groups, so that a few marks are found quickly. */
enum { ADDRESS_BITS = 48, STEP_BITS = 26, GROUP_BITS = 18, BLOCK_BITS = 9 };
enum { STEP_COUNT = 1 << (ADDRESS_BITS - STEP_BITS) };
enum { BLOCKS_IN_GROUP = 1 << (GROUP_BITS - BLOCK_BITS) };

enum { UNMARKED, MARKED, MARKED_EARLIER /* of a group: its pages are still there */ };

typedef struct {
    uintptr_t start;
    size_t bytes;
} Stretch;

typedef struct Zone Zone;

/* It stands at the start of its own reservation. Shadows are zero in blocks without a mark. */
struct Zone {
    Zone *next;
    Stretch primal;
    char *shadows; /* of the first direction, which the marks go by */
    size_t direction_bytes, width, reserved_bytes;
    Stretch watched; /* of the primal: see watch.c */
    uint8_t *groups;
    uint8_t whole; /* every block has a mark */
    uint8_t blocks[];
};

extern Zone *__ad_zone_at_step[STEP_COUNT];

/* Null for an address that is in no zone. */
static inline Zone *zone_at(uintptr_t address) {
    return __atomic_load_n(&__ad_zone_at_step[(address >> STEP_BITS) % STEP_COUNT],
                           __ATOMIC_RELAXED);
}

static inline Zone *zone_around(const void *address) { return zone_at((uintptr_t)address); }

static inline bool stretch_contains(Stretch stretch, uintptr_t address) {
    return address - stretch.start < stretch.bytes;
}

bool __ad_is_readable(uintptr_t address);

/* A call borrows its thread's spare zones, so that all threads of its regions can draw on them. */
Zone *__ad_zones_borrow(void);
void __ad_zones_return(Zone *spares);
/* A zone without marks for that primal address, beside those that the call has already. */
Zone *__ad_zone_open(Zone **spares, const void *primal, size_t width, const Zone *others);
/* Its shadows must be zero again. */
void __ad_zone_close(Zone **spares, Zone *zone);

#endif
