/* Adjoints that several threads add to. Shadow memory falls into tiles, and a thread adds to a tile
 * under that tile's lock: one number at a time, or after a loop all that it has summed in private.
 * A thread that holds every lock is as good as alone, and adds in place.
 *
 * Zeros are never added. They lie where a thread has read nothing, and where another may be writing. */
#include "runtime/threads/sums.h"
#include "runtime/reals.h"
#include "runtime/threads/team.h"

#include <stdint.h>

enum { TILE = 4096, LOCKS = 32 };
enum { BLOCK = 128 }; /* the bytes that are added as vectors, unless a zero is among them */

Lock __ad_tile_locks[LOCKS];

static atomic_bool *lock_of(const void *address) {
    return &__ad_tile_locks[(uintptr_t)address / TILE % LOCKS].is_taken;
}

typedef void Merge(char *restrict to, const char *restrict from, size_t bytes);

struct Sum {
    Sum *next;
    char *shadow, *own;
    size_t bytes, unit;
    Merge *merge;
};

/* Returns what `__ad_team_release` takes. */
int __ad_team_hold(void) {
    Company company = __ad_member.company;
    if (is_alone())
        return COMPANY_NONE;
    for (int i = 0; i < LOCKS; i++)
        take_lock(&__ad_tile_locks[i].is_taken);
    __ad_member.company = COMPANY_NONE;
    return (int)company;
}

void __ad_team_release(int company) {
    if (company == COMPANY_NONE)
        return;
    __ad_member.company = (Company)company;
    for (int i = LOCKS; i-- > 0;)
        drop_lock(&__ad_tile_locks[i].is_taken);
}

INLINED void __ad_sums_begin(Sums *sums, int must_add_in_place) {
    *sums = (Sums){.company = COMPANY_NONE};
    if (must_add_in_place)
        sums->company = __ad_team_hold();
}

/* Where the bytes from `low` to `high` of a shadow are summed, as the counterpart of `shadow`. */
static char *open_sum(Sums *sums, char *shadow, int64_t low, int64_t high, size_t unit,
                      Merge *merge) {
    if (low >= high || is_alone())
        return shadow;
    size_t bytes = (size_t)(high - low);
    Sum *sum = __ad_tape_allocate(&sums->memory, 1, sizeof *sum + CACHE_LINE + bytes);
    char *own = (char *)(sum + 1);
    own += ((uintptr_t)(shadow + low) - (uintptr_t)own) % CACHE_LINE;
    *sum = (Sum){sums->first, shadow + low, __builtin_memset(own, 0, bytes), bytes, unit, merge};
    sums->first = sum;
    return own - low;
}

/* A number belongs to the tile where it starts. */
static void merge_between(const Sum *sum, size_t from, size_t to) {
    while (from < to) {
        char *shadow = sum->shadow + from;
        size_t bytes = (TILE - (uintptr_t)shadow % TILE + sum->unit - 1) & -sum->unit;
        bytes = bytes < to - from ? bytes : to - from;
        take_lock(lock_of(shadow));
        sum->merge(shadow, sum->own + from, bytes);
        drop_lock(lock_of(shadow));
        from += bytes;
    }
}

/* Threads start at different places, and so seldom wait. */
__attribute__((noinline)) void __ad_sums_merge(const Sum *sum) {
    size_t threads = __ad_member.size ? (size_t)__ad_member.size : 1;
    for (; sum; sum = sum->next) {
        size_t start = sum->bytes / threads * (size_t)__ad_member.index & -(size_t)TILE;
        merge_between(sum, start, sum->bytes);
        merge_between(sum, 0, start);
    }
}

INLINED void __ad_sums_end(Sums *sums) {
    if (sums->first)
        __ad_sums_merge(sums->first);
    __ad_tape_release(&sums->memory);
    __ad_team_release(sums->company);
}

#define DEFINE_SUMS(name, Real)                                                                    \
    typedef Real __attribute__((aligned(1), may_alias)) Any_##name;                                \
                                                                                                   \
    static INLINED inline void merge_block_##name(Any_##name *restrict shadow,                     \
                                                  const Any_##name *restrict own, size_t count) {  \
        bool is_dense = true;                                                                      \
        for (size_t i = 0; i < count; i++)                                                         \
            is_dense &= own[i] != 0;                                                               \
        for (size_t i = 0; is_dense && i < count; i++)                                             \
            shadow[i] += own[i];                                                                   \
        for (size_t i = 0; !is_dense && i < count; i++)                                            \
            if (own[i] != 0)                                                                       \
                shadow[i] += own[i];                                                               \
    }                                                                                              \
                                                                                                   \
    static void merge_##name(char *restrict to, const char *restrict from, size_t bytes) {         \
        size_t at = 0;                                                                             \
        for (; at + BLOCK <= bytes; at += BLOCK)                                                   \
            merge_block_##name((Any_##name *)(to + at), (const Any_##name *)(from + at),           \
                               BLOCK / sizeof(Real));                                              \
        merge_block_##name((Any_##name *)(to + at), (const Any_##name *)(from + at),               \
                           (bytes - at) / sizeof(Real));                                           \
    }                                                                                              \
                                                                                                   \
    char *__ad_sums_open_##name(Sums *sums, char *shadow, int64_t low, int64_t high) {             \
        return open_sum(sums, shadow, low, high, sizeof(Real), merge_##name);                      \
    }                                                                                              \
                                                                                                   \
    /* `sum` is the counterpart of `shadow`, and `address` lies in the latter. */                  \
    INLINED void __ad_sums_add_##name(const char *address, Real adjoint, const char *shadow,       \
                                      char *sum) {                                                 \
        _Pragma("clang fp reassociate(on) contract(fast)") *                                       \
            (Any_##name *)(sum + (address - shadow)) += adjoint;                                   \
    }                                                                                              \
                                                                                                   \
    __attribute__((noinline)) void __ad_team_add_locked_##name(Any_##name *shadow, Real adjoint) { \
        take_lock(lock_of(shadow));                                                                \
        *shadow += adjoint;                                                                        \
        drop_lock(lock_of(shadow));                                                                \
    }                                                                                              \
                                                                                                   \
    INLINED void __ad_team_add_##name(void *shadow, Real adjoint) {                                \
        if (adjoint != 0 && is_alone())                                                            \
            *(Any_##name *)shadow += adjoint;                                                      \
        else if (adjoint != 0)                                                                     \
            __ad_team_add_locked_##name(shadow, adjoint);                                          \
    }

EACH_REAL(DEFINE_SUMS)
