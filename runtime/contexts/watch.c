/* The check for overlaps in a large program, where a report for each access to a context would double
 * the time. Each zone *watches* the hull of what has been touched under other names, and from the start
 * the first bytes of the arguments. An access is reported as it claims its shadow, if it lies there. One
 * to a guest has its shadow in no zone, and is always reported. */
#include "runtime/contexts/watch.h"

#include "runtime/contexts/shadow_map.h"
#include "runtime/failure.h"

enum { FIRST_BYTES = 1024 };

static void watch(Tape *tape, uintptr_t start, size_t bytes) {
    if (!start || start >> ADDRESS_BITS)
        return;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    Zone *zone = zone_around(__ad_map_entry(tape->map, TABLE_SHADOWS, (const void *)start));
    uintptr_t end = start + bytes, old_end = zone->watched.start + zone->watched.bytes;
    start = zone->watched.bytes && zone->watched.start < start ? zone->watched.start : start;
    zone->watched = (Stretch){start, (end > old_end ? end : old_end) - start};
}

void __ad_overlap_watch(Tape *tape, const char *argument) {
    __ad_overlap_listen(tape, watch);
    watch(tape, (uintptr_t)argument, FIRST_BYTES);
}

#define SELDOM __attribute__((noinline))

static INLINED inline bool is_watched(const Zone *zone, const char *primal, size_t before,
                                      size_t bytes) {
    return !zone || (zone->watched.bytes && (uintptr_t)primal + bytes - 1 - zone->watched.start <
                                                zone->watched.bytes + before + bytes - 1);
}

SELDOM static void report(const char *shadow, const Members *members, Tape *tape,
                          const char *primal) {
    const Zone *zone = zone_around(shadow);
    for (const WatchedMember *member = members->at; member->site; member++)
        if (is_watched(zone, primal + member->offset, 0, 1))
            __ad_overlap_note(&tape->overlaps, member->site, primal, member->offset,
                              zone ? DISTANCE_MAPPED : shadow - primal);
}

SELDOM static void report_and_claim(const char *shadow, const Members *members, Tape *tape,
                                    const char *primal) {
    report(shadow, members, tape, primal);
    __ad_map_claim_scalar(shadow);
    __ad_map_claim_scalar(shadow + members->bytes - 1);
}

/* Its usual way calls nothing, and so saves no register. */
__attribute__((noinline)) void __ad_map_claim_scalar_watched(const char *shadow,
                                                             const Members *members, Tape *tape,
                                                             const char *primal) {
    const Zone *zone = zone_around(shadow);
    if (is_watched(zone, primal, 0, (size_t)members->bytes) ||
        !are_ends_claimed(zone, shadow, (size_t)members->bytes))
        report_and_claim(shadow, members, tape, primal);
}

__attribute__((noinline)) int __ad_map_is_unclaimed_watched(const char *shadow,
                                                            const Members *members, Tape *tape,
                                                            const char *primal) {
    if (is_watched(zone_around(shadow), primal, 0, 1))
        report(shadow, members, tape, primal);
    return __ad_map_is_unclaimed(shadow);
}

SELDOM static int report_and_claim_nest(const char *shadow, size_t bytes, ptrdiff_t stride,
                                        size_t count, ptrdiff_t outer_stride, size_t outer_count,
                                        int if_any, const Members *members, Tape *tape,
                                        const char *primal) {
    for (const WatchedMember *member = members->at; member->site; member++)
        __ad_overlap_note_nest(&tape->overlaps, member->site, primal, member->offset,
                               zone_around(shadow) ? DISTANCE_MAPPED : shadow - primal,
                               (size_t)member->bytes, stride, count, outer_stride, outer_count);
    return __ad_map_claim(shadow, bytes, stride, count, outer_stride, outer_count, if_any);
}

__attribute__((noinline)) int __ad_map_claim_watched(const char *shadow, size_t bytes,
                                                     ptrdiff_t stride, size_t count,
                                                     ptrdiff_t outer_stride, size_t outer_count,
                                                     int if_any, const Members *members, Tape *tape,
                                                     const char *primal) {
    const Zone *zone = zone_around(shadow);
    size_t reach =
        bytes + __builtin_labs(stride) * count + __builtin_labs(outer_stride) * outer_count;
    if (is_watched(zone, primal, reach, reach))
        return report_and_claim_nest(shadow, bytes, stride, count, outer_stride, outer_count,
                                     if_any, members, tape, primal);
    return is_nest_claimed(zone, shadow, bytes, stride, count, outer_stride, outer_count)
               ? false
               : __ad_map_claim(shadow, bytes, stride, count, outer_stride, outer_count, if_any);
}
