/* The reverse of a copy adds adjoints to its source, and must know their types. In collapsed memory
 * nothing says so at compile time.
 *
 * Most programs have one *usual* type, and an aligned adjoint is of that type unless it has a *mark*.
 * The reverse sweep marks each other adjoint where it starts, as it adds to it, and takes the mark away
 * with the adjoint. So marks need no tape, and a program of one type makes none. Source and destination
 * of a copy held the same number, so either one's mark will do. Without any, an adjoint can still move
 * to where there is none yet. */
#include "runtime/contexts/kinds.h"
#include "runtime/contexts/shadow_map.h"
#include "runtime/failure.h"

#include <stdlib.h>
#include <string.h>

static size_t bytes_of(KindMark kind) {
    static const size_t bytes[] = {1, sizeof(float), sizeof(double), sizeof(long double), 1};
    return bytes[kind];
}

static bool is_zero(const void *start, size_t bytes) {
    const char *first = start;
    return !bytes || (!*first && memcmp(first, first + 1, bytes - 1) == 0);
}

static bool is_usual(const char *shadow, KindMark kind, KindMark usual) {
    return kind == usual && kind != MARK_LOST && (uintptr_t)shadow % bytes_of(kind) == 0;
}

static void set_mark(ShadowMap *map, const char *shadow, KindMark kind, size_t bytes) {
    char *marks = __ad_map_claimed_entry(map, TABLE_KINDS, shadow, bytes);
    for (size_t i = 0; i < bytes; i++) /* threads that read one number set the same marks */
        __atomic_store_n(&marks[i], (char)(i && kind != MARK_LOST ? MARK_NONE : kind),
                         __ATOMIC_RELAXED);
}

/* `count` adjoints of `bytes` bytes, `step` apart. */
void __ad_kinds_mark(const Tape *tape, const char *shadow, size_t count, size_t step, size_t bytes,
                     KindMark kind, KindMark usual) {
    if (is_usual(shadow, kind, usual) && step % bytes == 0)
        return;
    for (size_t i = 0; i < count; i++)
        set_mark(tape->map, shadow + i * step, kind, bytes);
}

void __ad_kinds_clear(const Tape *tape, const char *shadow, size_t bytes) {
    __ad_map_forget(tape->map, TABLE_KINDS, shadow, bytes);
}

/* Of the adjoint that starts there and ends within `bytes`. A usual type of MARK_LOST says that not
 * even marks can be trusted. */
static KindMark kind_at(ShadowMap *map, const char *shadow, size_t bytes, KindMark usual) {
    const char *marks = __ad_map_entry(map, TABLE_KINDS, shadow);
    KindMark kind = *marks ? (KindMark)*marks : usual;
    bool is_whole = kind != MARK_LOST && usual != MARK_LOST && bytes_of(kind) <= bytes;
    return is_whole && (*marks || (is_usual(shadow, kind, usual) && is_zero(marks, bytes_of(kind))))
               ? kind
               : MARK_NONE;
}

static bool has_marks(ShadowMap *map, const char *shadow, size_t bytes) {
    return first_zone(map, TABLE_KINDS) && !is_zero(__ad_map_entry(map, TABLE_KINDS, shadow), bytes);
}

/* So many bytes of one kind. With MARK_NONE they are zero, and with MARK_LOST they are only moved. */
typedef struct {
    uint64_t kind : 8, bytes : 56;
} Span;

/* Looks at the first of the adjoints that go back from `to` to `from`, and moves their marks. Those in
 * a variable of the reverse sweep have left theirs behind. */
Span __ad_kinds_move(const Tape *tape, const char *to, const char *from, size_t bytes,
                     KindMark usual, int is_variable, const char *message) {
    enum { LONGEST_SPAN = 256 };
    ShadowMap *map = tape->map;
    size_t unit = bytes_of(usual);
    if (usual && is_usual(from, usual, usual) && is_usual(to, usual, usual) && bytes >= unit) {
        size_t span = (bytes < LONGEST_SPAN ? bytes : LONGEST_SPAN) / unit * unit;
        if (!first_zone(map, TABLE_KINDS))
            return (Span){usual, bytes / unit * unit};
        if (!is_variable && !has_marks(map, to, span) && !has_marks(map, from, span))
            return (Span){usual, span};
    }
    KindMark kind = is_variable ? MARK_NONE : kind_at(map, to, bytes, usual);
    if (kind && !has_marks(map, to, 1) && is_zero(to, unit) &&
        (!is_usual(from, usual, usual) || has_marks(map, from, unit)))
        return (Span){MARK_NONE, unit};
    if (!kind) {
        kind = kind_at(map, from, bytes, usual);
        if (!has_marks(map, from, 1) && is_zero(from, bytes_of(kind)))
            kind = MARK_NONE;
    }
    unit = bytes_of(kind);
    if (!is_variable && has_marks(map, to, unit))
        set_mark(map, to, MARK_NONE, unit);
    if (!kind && !*to)
        return (Span){MARK_NONE, 1};
    __ad_fail_if(!kind && *from, message);
    if (!kind || !is_usual(from, kind, usual) || has_marks(map, from, unit))
        set_mark(map, from, kind ? kind : MARK_LOST, unit);
    return (Span){kind ? kind : MARK_LOST, unit};
}

/* An outer derivative differentiates the rest of this file. */

#define RETURN_ADJOINTS(Real)                                                                      \
    for (size_t i = 0; i < span.bytes; i += sizeof(Real)) {                                        \
        typedef Real Adjoint __attribute__((aligned(1), may_alias));                               \
        *(Adjoint *)(from + i) += *(Adjoint *)(to + i);                                            \
        *(Adjoint *)(to + i) = 0;                                                                  \
    }

/* For ranges that lie apart. */
__attribute__((noinline)) void __ad_run_return_apart(const Tape *tape, char *to, char *from,
                                                     size_t bytes, KindMark usual, int is_variable,
                                                     const char *message) {
    while (bytes) {
        Span span = __ad_kinds_move(tape, to, from, bytes, usual, is_variable, message);
        if (span.kind == MARK_DOUBLE)
            RETURN_ADJOINTS(double)
        else if (span.kind == MARK_FLOAT)
            RETURN_ADJOINTS(float)
        else if (span.kind == MARK_LONG_DOUBLE)
            RETURN_ADJOINTS(long double)
        else if (span.kind == MARK_LOST)
            *from = *to, *to = 0;
        to += span.bytes, from += span.bytes, bytes -= span.bytes;
    }
}

/* Ranges that overlap go through a buffer with the same alignment. */
__attribute__((noinline)) void __ad_run_return_bytes(const Tape *tape, char *to, char *from,
                                                     size_t bytes, KindMark usual,
                                                     const char *message) {
    enum { ALIGNMENT = sizeof(long double) };
    size_t distance = (uintptr_t)to > (uintptr_t)from ? (uintptr_t)to - (uintptr_t)from
                                                      : (uintptr_t)from - (uintptr_t)to;
    if (distance >= bytes) {
        __ad_run_return_apart(tape, to, from, bytes, usual, false, message);
    } else if (distance) {
        char *buffer = calloc(bytes + ALIGNMENT, 1);
        if (!buffer)
            __ad_fail(NO_MEMORY);
        char *between = buffer + (uintptr_t)to % ALIGNMENT;
        __ad_run_return_apart(tape, to, between, bytes, usual, false, message);
        __ad_run_return_apart(tape, between, from, bytes, usual, false, message);
        free(buffer);
    }
}
