/* The check for overlaps in a large program, where a report for each access to a context would double
 * the time. Each zone *watches* the hull of what has been touched under other names, and from the start
 * the first bytes of the arguments. An access is reported as it claims its shadow, if it lies there. One
 * to a guest has its shadow in no zone, and is always reported. */
#include "runtime/contexts/shadow_map.h"
#include "runtime/failure.h"
#include "runtime/overlaps.h"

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

static INLINED inline void report_scalar(const char *shadow, const OverlapSite *site, Tape *tape,
                                         const char *primal) {
    const Zone *zone = zone_around(shadow);
    if (__builtin_expect(!zone || stretch_contains(zone->watched, (uintptr_t)primal), 0))
        __ad_overlap_note(&tape->overlaps, site, primal, 0,
                          zone ? DISTANCE_MAPPED : shadow - primal);
}

__attribute__((noinline)) void __ad_map_claim_scalar_watched(const char *shadow,
                                                             const OverlapSite *site, Tape *tape,
                                                             const char *primal) {
    report_scalar(shadow, site, tape, primal);
    __ad_map_claim_scalar(shadow);
}

__attribute__((noinline)) int __ad_map_is_unclaimed_watched(const char *shadow,
                                                            const OverlapSite *site, Tape *tape,
                                                            const char *primal) {
    report_scalar(shadow, site, tape, primal);
    return __ad_map_is_unclaimed(shadow);
}

__attribute__((noinline)) int __ad_map_claim_watched(const char *shadow, size_t bytes,
                                                     ptrdiff_t stride, size_t count,
                                                     ptrdiff_t outer_stride, size_t outer_count,
                                                     int if_any, const OverlapSite *site,
                                                     Tape *tape, const char *primal) {
    const Zone *zone = zone_around(shadow);
    size_t reach =
        bytes + __builtin_labs(stride) * count + __builtin_labs(outer_stride) * outer_count;
    if (!zone || (zone->watched.bytes && (uintptr_t)primal + reach - zone->watched.start <
                                             zone->watched.bytes + 2 * reach))
        __ad_overlap_note_nest(&tape->overlaps, site, primal, 0,
                               zone ? DISTANCE_MAPPED : shadow - primal, bytes, stride, count,
                               outer_stride, outer_count);
    return __ad_map_claim(shadow, bytes, stride, count, outer_stride, outer_count, if_any);
}
