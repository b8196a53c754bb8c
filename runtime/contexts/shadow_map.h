/* The shadows of one call that are found by their primal's address, and the tables beside them. Each
 * table has a byte for each byte of its keys, and zeros where nothing has been claimed. */
#ifndef AD_RUNTIME_CONTEXTS_SHADOW_MAP_H
#define AD_RUNTIME_CONTEXTS_SHADOW_MAP_H

#include "runtime/contexts/zones.h"
#include "runtime/failure.h"
#include "runtime/spin.h"
#include "runtime/tape.h"

/* The first goes by the address of a primal, and the others by that of a shadow. */
typedef enum {
    TABLE_SHADOWS,
    TABLE_MARKS, /* see marks.c */
    TABLE_PIECES,
    TABLE_PIECE_MARKS,
    TABLE_POINTERS, /* see pointer_table.c */
    TABLE_ORIGINS,
    TABLE_HOMES,
    TABLES
} Table;

enum { RECENT_STEPS = 16 };

struct ShadowMap {
    Zone *zones[TABLES];            /* threads read a list while one adds to it */
    uintptr_t recent[RECENT_STEPS]; /* see `__ad_map_find` */
    Zone *spares;
    size_t width;
    atomic_size_t pieces;           /* that wait */
    const char *_Atomic unfinished; /* the error, if they still do at the end */
    atomic_bool is_locked, is_adopting;
};

static inline Zone *first_zone(const ShadowMap *map, Table table) {
    return __atomic_load_n(&map->zones[table], __ATOMIC_ACQUIRE);
}

static INLINED inline bool is_marked(const uint8_t *mark) {
    return __atomic_load_n(mark, __ATOMIC_RELAXED) == MARKED;
}

static INLINED inline size_t block_of(const Zone *zone, const char *shadow) {
    return ((uintptr_t)shadow - (uintptr_t)zone->shadows) >> BLOCK_BITS;
}

static INLINED inline bool are_ends_claimed(const Zone *zone, const char *shadow, size_t bytes) {
    return is_marked(&zone->blocks[block_of(zone, shadow)]) &&
           is_marked(&zone->blocks[block_of(zone, shadow + bytes - 1)]);
}

/* False also where that takes longer to find. Most nests of a simulator are short. */
static INLINED inline bool is_nest_claimed(const Zone *zone, const char *shadow, size_t bytes,
                                           ptrdiff_t stride, size_t count, ptrdiff_t outer_stride,
                                           size_t outer_count) {
    bytes += (size_t)stride * (count - 1) + (size_t)outer_stride * (outer_count - 1);
    return (stride | outer_stride) >= 0 && bytes - 1 < 1 << BLOCK_BITS &&
           are_ends_claimed(zone, shadow, bytes);
}

void __ad_map_claim_scalar(const char *shadow);
int __ad_map_holds(const void *shadow);
int __ad_map_is_unclaimed(const char *shadow);
int __ad_map_claim(const char *shadow, size_t bytes, ptrdiff_t stride, size_t count,
                   ptrdiff_t outer_stride, size_t outer_count, int if_any);

void *__ad_map_entry(ShadowMap *map, Table table, const void *key);
/* The same for writing. */
void *__ad_map_claimed_entry(ShadowMap *map, Table table, const void *key, size_t bytes);
void __ad_map_forget(ShadowMap *map, Table table, const void *key, size_t bytes);
/* The first claimed block of the zone from that offset on, or the zone's size. */
size_t __ad_map_next_claimed(const Zone *zone, size_t offset);

#endif
