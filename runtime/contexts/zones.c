/* Finds stretches and reserves their zones. Each thread keeps some for its next call. */
#include "runtime/contexts/zones.h"

#include "runtime/failure.h"
#include "runtime/thread_end.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STEP = 1 << STEP_BITS, MOST_SPARE_ZONES = 16, MOST_SPARE_SHADOW_BYTES = 1 << 26 };
/* Keeps a primal and its directions out of each other's cache sets. */
enum { CACHE_LINE = 64, STAGGER = 37 * CACHE_LINE };

#define NO_ADDRESS_SPACE                                                                           \
    "libad: error: no address space for the shadows of a context\n"                                \
    "  way out: raise the limit on virtual memory, or pass that memory under ad_dup"

typedef struct {
    Zone *newest;
    bool is_registered;
} SpareZones;

Zone *__ad_zone_at_step[STEP_COUNT];
_Thread_local SpareZones __ad_spare_zones;

static size_t rounded_up(size_t bytes, size_t multiple) {
    return (bytes + multiple - 1) / multiple * multiple;
}

/* `mincore` goes first since it does not grow the stack. The other call reads its signal set before
 * it refuses the operation. */
bool __ad_is_readable(uintptr_t address) {
    uintptr_t page = address & -(uintptr_t)getpagesize();
    enum { NO_OPERATION = -1, SIGNAL_SET_BYTES = 8 };
    unsigned char residence = 0;
    int own_errno = errno;
    bool fails =
        (syscall(SYS_mincore, page, 1L, &residence) && errno == ENOMEM) ||
        (syscall(SYS_rt_sigprocmask, (long)NO_OPERATION, page, 0L, (long)SIGNAL_SET_BYTES) &&
         errno == EFAULT);
    errno = own_errno;
    return !fails;
}

static bool is_taken(const Zone *zones, uintptr_t address) {
    for (; zones; zones = zones->next)
        if (stretch_contains(zones->primal, address))
            return true;
    return false;
}

static bool is_edge(uintptr_t boundary) {
    return !boundary || zone_at(boundary) || zone_at(boundary - 1) ||
           !__ad_is_readable(boundary - 1);
}

static Stretch find_stretch(uintptr_t address, const Zone *others) {
    uintptr_t start = address / STEP * STEP, end = start + STEP;
    while (!is_taken(others, start - 1) && !is_edge(start))
        start -= STEP;
    while (!is_taken(others, end) && !is_edge(end))
        end += STEP;
    return (Stretch){start, end - start};
}

static bool is_still_stretch(Stretch stretch, const Zone *others) {
    for (; others; others = others->next)
        if (stretch_contains(stretch, others->primal.start) ||
            stretch_contains(others->primal, stretch.start))
            return false;
    return is_edge(stretch.start) && is_edge(stretch.start + stretch.bytes);
}

static void enter_steps(char *start, size_t bytes, Zone *zone) {
    for (size_t offset = 0; offset < bytes; offset += STEP)
        __atomic_store_n(&__ad_zone_at_step[(uintptr_t)(start + offset) >> STEP_BITS], zone,
                         __ATOMIC_RELAXED);
}

static char *reserve_steps(size_t bytes) {
    char *memory = mmap(NULL, bytes + STEP, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        __ad_fail(NO_ADDRESS_SPACE);
    size_t skipped = -(uintptr_t)memory % STEP;
    if (skipped)
        munmap(memory, skipped);
    munmap(memory + skipped + bytes, STEP - skipped);
    madvise(memory + skipped, bytes, MADV_NOHUGEPAGE);
    return memory + skipped;
}

static Zone *reserve_zone(Stretch primal, size_t width) {
    size_t blocks = primal.bytes >> BLOCK_BITS, groups = primal.bytes >> GROUP_BITS;
    size_t head = rounded_up(sizeof(Zone) + blocks + groups, CACHE_LINE) + STAGGER;
    size_t direction_bytes = primal.bytes + STAGGER;
    size_t bytes = rounded_up(head + width * direction_bytes, STEP);
    char *memory = reserve_steps(bytes);
    Zone *zone = (Zone *)memory;
    *zone = (Zone){.primal = primal,
                   .shadows = memory + head,
                   .direction_bytes = direction_bytes,
                   .width = width,
                   .reserved_bytes = bytes,
                   .groups = zone->blocks + blocks};
    enter_steps(memory, bytes, zone);
    return zone;
}

static void release_zone(Zone *zone) {
    enter_steps((char *)zone, zone->reserved_bytes, NULL);
    munmap(zone, zone->reserved_bytes);
}

static void release_from(Zone **link) {
    for (Zone *next = NULL; *link; *link = next) {
        next = (*link)->next;
        release_zone(*link);
    }
}

static Zone *take_spare_zone(Zone **spares, uintptr_t address, size_t width) {
    for (Zone **link = spares; *link; link = &(*link)->next) {
        Zone *zone = *link;
        if (zone->width == width && stretch_contains(zone->primal, address)) {
            *link = zone->next;
            return zone;
        }
    }
    return NULL;
}

/* An outer derivative needs the shadows of an inner one's zone, which is a stretch by itself. */
Zone *__ad_zone_open(Zone **spares, const void *primal, size_t width, const Zone *others) {
    const Zone *inner = zone_around(primal);
    Stretch whole = {(uintptr_t)inner, inner ? inner->reserved_bytes : 0};
    Zone *spare = take_spare_zone(spares, (uintptr_t)primal, width);
    if (spare && (inner ? memcmp(&spare->primal, &whole, sizeof whole) == 0
                        : is_still_stretch(spare->primal, others)))
        return spare;
    if (spare)
        release_zone(spare);
    return reserve_zone(inner ? whole : find_stretch((uintptr_t)primal, others), width);
}

/* Returns the most bytes that its shadows may take by now. */
static size_t remove_marks(Zone *zone) {
    size_t used = 0, count = zone->primal.bytes >> GROUP_BITS;
    uint8_t *groups = zone->groups, *end = groups + count;
    for (uint8_t *group = groups; (group = memchr(group, MARKED, (size_t)(end - group)));) {
        memset(zone->blocks + (group - groups) * BLOCKS_IN_GROUP, UNMARKED, BLOCKS_IN_GROUP);
        *group = MARKED_EARLIER;
    }
    zone->whole = UNMARKED;
    zone->watched = (Stretch){0};
    for (size_t i = 0; i < count; i++)
        used += groups[i];
    return (used / MARKED_EARLIER << GROUP_BITS) * zone->width;
}

void __ad_zone_close(Zone **spares, Zone *zone) {
    if (remove_marks(zone) > MOST_SPARE_SHADOW_BYTES) {
        release_zone(zone);
        return;
    }
    zone->next = *spares;
    *spares = zone;
}

static void release_spare_zones(void *own) { release_from(&((SpareZones *)own)->newest); }

Zone *__ad_zones_borrow(void) {
    Zone *spares = __ad_spare_zones.newest;
    __ad_spare_zones.newest = NULL;
    return spares;
}

void __ad_zones_return(Zone *spares) {
    SpareZones *own = &__ad_spare_zones;
    own->is_registered = own->is_registered || call_at_thread_end(release_spare_zones, own);
    Zone **link = &spares;
    while (*link)
        link = &(*link)->next;
    *link = own->newest;
    own->newest = spares;
    link = &own->newest;
    for (int kept = 0; *link && own->is_registered && kept < MOST_SPARE_ZONES; kept++)
        link = &(*link)->next;
    release_from(link);
}
