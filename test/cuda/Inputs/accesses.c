/* emulate.py reports each load, store and atomic update here. An access must be in bounds, and
 * ordered with those of other threads that it conflicts with, whether or not the two happened to
 * overlap in this run. */
#include "threads.h"

#include <stdlib.h>
#include <string.h>

typedef enum { READ, WRITE, ATOMIC, KINDS } Kind;

typedef struct {
    Moment moment;
    bool is_set;
} Visit;

/* For each kind: the last visit, and the last of another thread, or any of another block. */
typedef struct {
    uintptr_t address;
    Visit last[KINDS], other[KINDS];
} History;

static History *histories;
static size_t history_count, capacity;
static uintptr_t last_update, lock; /* of the running block */
static bool is_unchecked;

/* The linker names the ends of the sections that emulate.py fills. */
__attribute__((weak)) extern char __start_device_shared[], __stop_device_shared[],
    __start_device_global[], __stop_device_global[], __start_device_constant[],
    __stop_device_constant[];

_Alignas(64) char emulated_dynamic_shared[MOST_SHARED_BYTES];

static bool is_within(const char *address, size_t bytes, const char *start, const char *end) {
    return (uintptr_t)address >= (uintptr_t)start && (uintptr_t)address + bytes <= (uintptr_t)end;
}

static bool is_shared(const char *address, size_t bytes) {
    return is_within(address, bytes, __start_device_shared, __stop_device_shared) ||
           is_within(address, bytes, emulated_dynamic_shared,
                     emulated_dynamic_shared + current_launch()->shared_bytes);
}

void note_fence(void) { lock = lock ? lock : last_update; }

void poison_shared_memory(void) {
    last_update = lock = 0;
    memset(emulated_dynamic_shared, 0xFF, current_launch()->shared_bytes);
    if (__start_device_shared)
        memset(__start_device_shared, 0xFF,
               (uintptr_t)__stop_device_shared - (uintptr_t)__start_device_shared);
}

static char *exchange(void *memory, size_t bytes, char *parked) {
    for (char *at = memory; at < (char *)memory + bytes; at++, parked++) {
        char own = *at;
        *at = *parked;
        *parked = own;
    }
    return parked;
}

void exchange_blocks_memory(void) {
    static char parked[1 << 20];
    size_t static_bytes = (uintptr_t)__stop_device_shared - (uintptr_t)__start_device_shared;
    if (static_bytes > sizeof parked / 2)
        emulator_fail("the kernels have too much shared memory to run in pairs");
    char *next = exchange(&lock, sizeof lock, exchange(&last_update, sizeof last_update, parked));
    next = exchange(emulated_dynamic_shared, current_launch()->shared_bytes, next);
    exchange(__start_device_shared, static_bytes, next);
}

/* EMULATOR_UNCHECKED is for a launch whose accesses are too many to remember. */
void forget_accesses(void) {
    is_unchecked = getenv("EMULATOR_UNCHECKED");
    free(histories);
    history_count = 0;
    capacity = 1024;
    histories = calloc(capacity, sizeof *histories);
}

static History *slot_for(uintptr_t address) {
    size_t i = (address * 0x9E3779B97F4A7C15U >> 32) % capacity;
    while (histories[i].address && histories[i].address != address)
        i = (i + 1) % capacity;
    return &histories[i];
}

static History *history_of(uintptr_t address) {
    if (2 * history_count > capacity) {
        History *old = histories;
        histories = calloc(capacity *= 4, sizeof *histories);
        for (size_t i = 0; i < capacity / 4; i++)
            if (old[i].address)
                *slot_for(old[i].address) = old[i];
        free(old);
    }
    History *history = slot_for(address);
    history_count += !history->address;
    history->address = address;
    return history;
}

static bool is_before(Visit visit, Moment now, bool in_shared) {
    Moment then = visit.moment;
    if (!visit.is_set || then.block != now.block)
        return !visit.is_set || in_shared || (now.lock && then.lock == now.lock);
    return then.thread == now.thread || then.barriers < now.barriers ||
           (then.thread / WARP == now.thread / WARP && then.warp_barriers < now.warp_barriers);
}

static void visit(uintptr_t address, Kind kind, bool in_shared) {
    static const char *const names[] = {"read", "write", "atomic update"};
    History *history = history_of(address);
    Moment now = current_moment();
    now.lock = lock;
    last_update = kind == ATOMIC ? address : last_update;
    for (Kind earlier = READ; earlier < KINDS; earlier++)
        if ((earlier != kind || kind == WRITE) &&
            !(is_before(history->last[earlier], now, in_shared) &&
              is_before(history->other[earlier], now, in_shared)))
            emulator_fail("%s: data race in %s memory: this %s of thread %u and another's %s",
                          current_launch()->kernel->name, in_shared ? "shared" : "global",
                          names[kind], now.thread, names[earlier]);
    Visit *last = &history->last[kind], *other = &history->other[kind];
    bool keeps_other = !in_shared && other->is_set && other->moment.block != now.block;
    if (!keeps_other && (last->moment.block != now.block || last->moment.thread != now.thread))
        *other = *last;
    *last = (Visit){now, true};
}

void emulated_access(const char *address, size_t bytes, size_t alignment, Kind kind) {
    if (is_unchecked)
        return;
    const char *kernel = current_launch()->kernel->name;
    if ((uintptr_t)address % alignment)
        emulator_fail("%s: misaligned address", kernel);
    if (is_on_own_stack(address) && kind == ATOMIC)
        emulator_fail("%s: an atomic update of local memory", kernel);
    if (!bytes || is_on_own_stack(address) ||
        (kind == READ &&
         is_within(address, bytes, __start_device_constant, __stop_device_constant)))
        return;
    bool in_shared = is_shared(address, bytes);
    if (!in_shared && !emulator_is_device(address, bytes) &&
        !is_within(address, bytes, __start_device_global, __stop_device_global))
        emulator_fail("%s: illegal address %p", kernel, (const void *)address);
    maybe_switch_threads();
    for (size_t at = 0; at < bytes; at += bytes < 4 ? 1 : 4)
        visit((uintptr_t)address + at, kind, in_shared);
}
