/* The check for overlaps in a large program, where a report for each access to a context would double
 * the time. Each zone *watches* the hull of what has been touched under other names, and from the start
 * the first bytes of the arguments. An access is reported as it claims its shadow, if it lies there. */
#include "runtime/contexts/shadow_map.h"
#include "runtime/failure.h"
#include "runtime/overlaps.h"

enum { FIRST_BYTES = 1024 };

static void watch(Tape *tape, uintptr_t start, size_t bytes) {
    if (!start || start >> ADDRESS_BITS)
        return;
    Zone *zone = zone_around(__ad_map_entry(tape->map, TABLE_SHADOWS, (const void *)start));
    uintptr_t end = start + bytes, old_end = zone->watched.start + zone->watched.bytes;
    start = zone->watched.bytes && zone->watched.start < start ? zone->watched.start : start;
    zone->watcher = &tape->overlaps;
    zone->watched = (Stretch){start, (end > old_end ? end : old_end) - start};
}

void __ad_overlap_watch(Tape *tape, const char *argument) {
    __ad_overlap_listen(tape, watch);
    watch(tape, (uintptr_t)argument, FIRST_BYTES);
}

static INLINED inline uintptr_t primal_of(const Zone *zone, const char *shadow) {
    return zone->primal.start + (uintptr_t)(shadow - zone->shadows);
}

static INLINED inline void report_scalar(const char *shadow, const OverlapSite *site) {
    const Zone *zone = zone_around(shadow);
    if (zone && __builtin_expect(stretch_contains(zone->watched, primal_of(zone, shadow)), 0))
        __ad_overlap_note(zone->watcher, site, (const char *)primal_of(zone, shadow), 0,
                          DISTANCE_MAPPED);
}

__attribute__((noinline)) void __ad_map_claim_scalar_watched(const char *shadow,
                                                             const OverlapSite *site) {
    report_scalar(shadow, site);
    __ad_map_claim_scalar(shadow);
}

__attribute__((noinline)) int __ad_map_is_unclaimed_watched(const char *shadow,
                                                            const OverlapSite *site) {
    report_scalar(shadow, site);
    return __ad_map_is_unclaimed(shadow);
}

__attribute__((noinline)) int __ad_map_claim_watched(const char *shadow, size_t bytes,
                                                     ptrdiff_t stride, size_t count,
                                                     ptrdiff_t outer_stride, size_t outer_count,
                                                     int if_any, const OverlapSite *site) {
    const Zone *zone = zone_around(shadow);
    if (zone && zone->watched.bytes) {
        size_t reach =
            bytes + __builtin_labs(stride) * count + __builtin_labs(outer_stride) * outer_count;
        uintptr_t start = primal_of(zone, shadow);
        if (start + reach - zone->watched.start < zone->watched.bytes + 2 * reach)
            __ad_overlap_note_nest(zone->watcher, site, (const char *)start, 0, DISTANCE_MAPPED,
                                   bytes, stride, count, outer_stride, outer_count);
    }
    return __ad_map_claim(shadow, bytes, stride, count, outer_stride, outer_count, if_any);
}
