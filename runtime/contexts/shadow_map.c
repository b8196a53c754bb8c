/* Generated code *claims* a shadow before it writes there, so that the end of the call can put back
 * the zeros. What was never claimed is constant. Any other shadow counts as claimed. */
#include "runtime/contexts/shadow_map.h"
#include "runtime/failure.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BLOCK = 1 << BLOCK_BITS };
/* A scalar is marked where it starts, and may end in the next block. */
enum { LONGEST_SCALAR = 16 };
enum { LONGEST_CLEARED_RUN = 1 << 25 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Finding. */

static INLINED inline Zone *zone_for(const ShadowMap *map, Table table, const void *primal) {
    const Zone *inner = zone_around(primal);
    for (Zone *zone = first_zone(map, table); zone; zone = zone->next)
        if (inner ? zone->primal.start == (uintptr_t)inner &&
                        zone->primal.bytes == inner->reserved_bytes
                  : stretch_contains(zone->primal, (uintptr_t)primal))
            return zone;
    return NULL;
}

/* Nothing points to the head of a zone, but to the end of an object that lies right below it. */
__attribute__((noinline)) Zone *__ad_map_add_zone(ShadowMap *map, Table table, const char *key) {
    key -= (const char *)zone_around(key) == key;
    take_lock(&map->is_locked);
    Zone *zone = zone_for(map, table, key);
    if (!zone) {
        zone = __ad_zone_open(&map->spares, key, table == TABLE_SHADOWS ? map->width : 1,
                              map->zones[table]);
        zone->next = map->zones[table];
        __atomic_store_n(&map->zones[table], zone, __ATOMIC_RELEASE);
    }
    drop_lock(&map->is_locked);
    return zone;
}

static INLINED inline char *entry_in(ShadowMap *map, Table table, const void *key,
                                     size_t direction) {
    const Zone *zone = zone_for(map, table, key);
    if (__builtin_expect(!zone, 0))
        zone = __ad_map_add_zone(map, table, key);
    return zone->shadows + direction * zone->direction_bytes +
           ((uintptr_t)key - zone->primal.start);
}

void *__ad_map_entry(ShadowMap *map, Table table, const void *key) {
    return entry_in(map, table, key, 0);
}

enum { TAG_BITS = 20, ALIGNED_BITS = 6 };

static INLINED inline uintptr_t *recent_for(const Tape *tape, uintptr_t address) {
    return &tape->map->recent[(address >> STEP_BITS) % RECENT_STEPS];
}

static INLINED inline uintptr_t tag_of(uintptr_t address) {
    return (address >> STEP_BITS) / RECENT_STEPS + 1;
}

/* What cannot be an address, such as null, is its own shadow. */
static __attribute__((noinline)) void *find_and_remember(const Tape *tape, void *primal,
                                                         size_t direction) {
    uintptr_t address = (uintptr_t)primal;
    if (!primal || address >> ADDRESS_BITS)
        return primal;
    char *shadow = entry_in(tape->map, TABLE_SHADOWS, primal, direction);
    uintptr_t distance = (uintptr_t)shadow - address;
    /* On Arm, only a release lets a thread that follows the distance find the zone there. */
    if (!direction && !zone_around(primal))
        __atomic_store_n(recent_for(tape, address),
                         distance << (TAG_BITS - ALIGNED_BITS) | tag_of(address), __ATOMIC_RELEASE);
    return shadow;
}

/* Each pointer that is loaded from a context comes here. A recent step of the address space has its distance at hand, in
 * one word for the sake of threads. The shadows of an inner derivative's zone lie elsewhere. */
void *__ad_map_find(const Tape *tape, void *primal, size_t direction) {
    uintptr_t address = (uintptr_t)primal,
              recent = __atomic_load_n(recent_for(tape, address), __ATOMIC_RELAXED);
    if (__builtin_expect(direction || !primal || zone_around(primal) ||
                             recent % (1 << TAG_BITS) != tag_of(address),
                         0))
        return find_and_remember(tape, primal, direction);
    address += (uintptr_t)((intptr_t)recent >> TAG_BITS) << ALIGNED_BITS;
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

INLINED int __ad_map_holds(const void *shadow) { return zone_around(shadow) != NULL; }

/* Claiming. Threads may set the same mark. One that finds a block marked leaves its group alone, so it
 * must see that mark too before it searches by groups. On Arm, that takes a release and a fence. */

static INLINED inline void set_mark(uint8_t *mark) {
    if (!is_marked(mark))
        __atomic_store_n(mark, MARKED, __ATOMIC_RELEASE);
}

static INLINED inline void mark_block(Zone *zone, size_t block) {
    if (__builtin_expect(is_marked(&zone->blocks[block]), 1))
        return;
    set_mark(&zone->groups[block / BLOCKS_IN_GROUP]);
    set_mark(&zone->blocks[block]);
}

INLINED void __ad_map_claim_scalar(const char *shadow) {
    Zone *zone = zone_around(shadow);
    if (zone)
        mark_block(zone, block_of(zone, shadow));
}

INLINED int __ad_map_is_unclaimed(const char *shadow) {
    const Zone *zone = zone_around(shadow);
    return zone && !is_marked(&zone->blocks[block_of(zone, shadow)]);
}

/* The bytes of an access in a nest of two loops. A stride may be negative. */
typedef struct {
    size_t offset, bytes;
    struct {
        ptrdiff_t stride;
        size_t count;
    } loops[2];
} Pattern;

/* Makes the strides positive, and takes a loop that leaves only small gaps for one run of bytes. */
static INLINED inline Pattern simplified(Pattern pattern) {
    for (int i = 0; i < 2; i++) {
        ptrdiff_t stride = pattern.loops[i].stride;
        size_t distance = stride < 0 ? -(size_t)stride : (size_t)stride;
        size_t span = distance * (pattern.loops[i].count - 1);
        pattern.offset -= stride < 0 ? span : 0;
        pattern.loops[i].stride = (ptrdiff_t)distance;
        if (distance <= pattern.bytes + BLOCK) {
            pattern.bytes += span;
            pattern.loops[i].count = 1;
        }
    }
    return pattern;
}

/* Marks the blocks of a run, or only looks for a mark among them. */
static INLINED inline bool visit_run(Zone *zone, size_t offset, size_t bytes, bool marks) {
    if (offset >= zone->primal.bytes)
        return false;
    size_t last = (offset + least(bytes, zone->primal.bytes - offset) - 1) / BLOCK;
    for (size_t block = offset / BLOCK; block <= last; block++)
        if (marks)
            mark_block(zone, block);
        else if (!is_marked(&zone->groups[block / BLOCKS_IN_GROUP]))
            block |= BLOCKS_IN_GROUP - 1;
        else if (is_marked(&zone->blocks[block]))
            return true;
    return false;
}

static INLINED inline bool visit(Zone *zone, Pattern pattern, bool marks) {
    for (size_t outer = 0; outer < pattern.loops[1].count; outer++)
        for (size_t inner = 0; inner < pattern.loops[0].count; inner++)
            if (visit_run(zone,
                          pattern.offset + outer * (size_t)pattern.loops[1].stride +
                              inner * (size_t)pattern.loops[0].stride,
                          pattern.bytes, marks))
                return true;
    return false;
}

static __attribute__((noinline)) int claim_nest(const char *shadow, size_t bytes, ptrdiff_t stride,
                                                size_t count, ptrdiff_t outer_stride,
                                                size_t outer_count, int if_any) {
    Zone *zone = zone_around(shadow);
    Pattern pattern = simplified((Pattern){(uintptr_t)shadow - (uintptr_t)zone->shadows,
                                           bytes,
                                           {{stride, count}, {outer_stride, outer_count}}});
    atomic_thread_fence(memory_order_acquire);
    if (if_any && !visit(zone, pattern, false))
        return true;
    visit(zone, pattern, true);
    return false;
}

/* For what is only read, `if_any` claims all or nothing. Returns whether that was nothing. */
__attribute__((noinline)) int __ad_map_claim(const char *shadow, size_t bytes, ptrdiff_t stride,
                                             size_t count, ptrdiff_t outer_stride,
                                             size_t outer_count, int if_any) {
    const Zone *zone = zone_around(shadow);
    if (!zone || !bytes ||
        is_nest_claimed(zone, shadow, bytes, stride, count, outer_stride, outer_count))
        return false;
    return claim_nest(shadow, bytes, stride, count, outer_stride, outer_count, if_any);
}

void *__ad_map_claimed_entry(ShadowMap *map, Table table, const void *key, size_t bytes) {
    char *entry = __ad_map_entry(map, table, key);
    Zone *zone = zone_around(entry);
    if (bytes)
        visit_run(zone, (size_t)(entry - zone->shadows), bytes, true);
    return entry;
}

/* For a callee that does not say how far it reaches. Returns whether the host cannot read the primal,
 * which is then a device's. */
int __ad_map_claim_zone(const char *shadow) {
    Zone *zone = zone_around(shadow);
    if (!zone)
        return false;
    if (!is_marked(&zone->whole))
        __ad_map_claim(zone->shadows, zone->primal.bytes, 0, 1, 0, 1, false);
    set_mark(&zone->whole);
    uintptr_t primal = zone->primal.start + (uintptr_t)(shadow - zone->shadows);
    return !__ad_is_readable(primal);
}

/* Clearing. */

/* A long run may be mostly untouched, and its pages are given back. */
static void clear_run(char *start, size_t bytes) {
    size_t page = bytes > LONGEST_CLEARED_RUN ? (size_t)getpagesize() : 0;
    size_t head = page ? -(uintptr_t)start % page : 0;
    size_t whole = page ? (bytes - head) / page * page : 0;
    if (whole && madvise(start + head, whole, MADV_DONTNEED) != 0)
        whole = 0;
    memset(start, 0, head);
    memset(start + head + whole, 0, bytes - head - whole);
}

/* The first block with a mark from `block` on, or `end`. */
static size_t next_marked(const Zone *zone, size_t block, size_t end) {
    while (block < end) {
        size_t group = block / BLOCKS_IN_GROUP, groups = (end - 1) / BLOCKS_IN_GROUP + 1 - group;
        const uint8_t *found = memchr(zone->groups + group, MARKED, groups);
        if (!found)
            break;
        size_t first = (size_t)(found - zone->groups) * BLOCKS_IN_GROUP;
        block = block > first ? block : first;
        size_t group_end = least(first + BLOCKS_IN_GROUP, end);
        found = memchr(zone->blocks + block, MARKED, group_end - block);
        if (found)
            return (size_t)(found - zone->blocks);
        block = group_end;
    }
    return end;
}

size_t __ad_map_next_claimed(const Zone *zone, size_t offset) {
    return next_marked(zone, offset / BLOCK, zone->primal.bytes / BLOCK) * BLOCK;
}

/* Between two offsets into the shadows of one direction. */
static void clear_marked(const Zone *zone, char *shadows, size_t from, size_t to) {
    size_t end = (least(to, zone->primal.bytes) + BLOCK - 1) / BLOCK;
    for (size_t block = from / BLOCK; (block = next_marked(zone, block, end)) < end;) {
        const uint8_t *gap = memchr(zone->blocks + block, UNMARKED, end - block);
        size_t start = block * BLOCK > from ? block * BLOCK : from;
        block = gap ? (size_t)(gap - zone->blocks) : end;
        clear_run(shadows + start, least(block * BLOCK + LONGEST_SCALAR, to) - start);
    }
}

/* Zeroes a part of a zone, at the cost of what is claimed there. The claims stay. */
void __ad_map_wipe(char *shadow, size_t bytes) {
    const Zone *zone = zone_around(shadow);
    if (!zone)
        return;
    atomic_thread_fence(memory_order_acquire);
    size_t from = (size_t)(shadow - zone->shadows), to = from + bytes;
    size_t each = zone->direction_bytes;
    for (size_t start = from / each * each; start < to; start += each)
        clear_marked(zone, zone->shadows + start, from > start ? from - start : 0,
                     least(to - start, each));
}

void __ad_map_forget(ShadowMap *map, Table table, const void *key, size_t bytes) {
    if (key && bytes && first_zone(map, table))
        __ad_map_wipe(__ad_map_entry(map, table, key), bytes);
}

/* The whole map. An outer derivative sees its zones only as what these two functions return. */

char *__ad_map_next_shadows(const Tape *tape, const char *previous) {
    const Zone *zone =
        previous ? zone_around(previous)->next : first_zone(tape->map, TABLE_SHADOWS);
    return zone ? zone->shadows : NULL;
}

size_t __ad_map_shadow_bytes(const char *shadows) {
    const Zone *zone = zone_around(shadows);
    return zone->width * zone->direction_bytes;
}

static void close_map(void *memory) {
    ShadowMap *map = memory;
    for (Table table = TABLES; table-- > 0;)
        for (Zone *zone = map->zones[table], *next = NULL; zone; zone = next) {
            next = zone->next;
            __ad_map_wipe(zone->shadows, __ad_map_shadow_bytes(zone->shadows));
            __ad_zone_close(&map->spares, zone);
        }
    __ad_zones_return(map->spares);
}

/* The map lasts until the tape is released. */
void __ad_map_open(Tape *tape, size_t width) {
    tape->map = __ad_tape_allocate(tape, 1, sizeof *tape->map);
    *tape->map = (ShadowMap){.spares = __ad_zones_borrow(), .width = width};
    __ad_tape_free_with(tape, tape->map, close_map);
}

void __ad_map_forget_marks(const Tape *tape) {
    for (Zone *zone = first_zone(tape->map, TABLE_MARKS); zone; zone = zone->next)
        __ad_map_wipe(zone->shadows, zone->primal.bytes);
}

void __ad_run_wipe_map(const Tape *tape) {
    __ad_map_forget_marks(tape);
    for (char *shadows = NULL; (shadows = __ad_map_next_shadows(tape, shadows));)
        __ad_map_wipe(shadows, __ad_map_shadow_bytes(shadows));
}

/* Comes right before the release. Only an outer derivative has to see the zeros come back. */
INLINED void __ad_map_leave(const Tape *tape) { (void)tape; }
void __ad_model___ad_map_leave(const Tape *tape) { __ad_run_wipe_map(tape); }
