/* The reverse of a copy adds adjoints to its source, and must know their types. In collapsed memory
 * nothing says so at compile time.
 *
 * Most programs have one *usual* type, and an aligned adjoint is of that type unless it has marks. The
 * reverse sweep marks each other adjoint as it adds to it, and the marks move with the bytes. So they need
 * no tape, and a program of one type makes none.
 *
 * A copy may cut a number. Its *pieces* cannot be added, so they wait beside the source until all are
 * there, or are taken further back as they are. A half that returns to a cut number joins its rest.
 * A zero has no marks, and so text makes no pieces. */
#include "runtime/contexts/marks.h"
#include "runtime/contexts/shadow_map.h"
#include "runtime/failure.h"

#include <string.h>

typedef unsigned char Byte;

enum { INDEX_BITS = 0x0f, CHUNK = 256, HALF = sizeof(double) / 2 };

static size_t bytes_of(unsigned mark) {
    static const size_t bytes[] = {1, sizeof(float), sizeof(double), sizeof(long double), 1};
    return bytes[mark >> 4];
}

static bool is_zero(const void *start, size_t bytes) {
    const char *first = start;
    return !bytes || (!*first && memcmp(first, first + 1, bytes - 1) == 0);
}

static bool is_a_type(Mark mark) { return mark != MARK_NONE && mark != MARK_UNKNOWN; }

static bool is_usual(const void *shadow, Mark kind, Mark usual) {
    return kind == usual && is_a_type(kind) && (uintptr_t)shadow % bytes_of(kind) == 0;
}

/* Threads that read one number set the same marks. */
static void set_marks(Byte *marks, Mark kind, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        __atomic_store_n(&marks[i], (Byte)(kind + (is_a_type(kind) ? i : 0)), __ATOMIC_RELAXED);
}

/* The type whose marks start there, and are all among the next `bytes`; or MARK_NONE. */
static Mark whole_at(const Byte *marks, size_t bytes) {
    Mark kind = (Mark)*marks;
    if (*marks & INDEX_BITS || !is_a_type(kind) || bytes_of(kind) > bytes)
        return MARK_NONE;
    for (size_t i = 1; i < bytes_of(kind); i++)
        if (marks[i] != kind + i)
            return MARK_NONE;
    return kind;
}

static bool has_any(ShadowMap *map, Table table, const void *shadow, size_t bytes) {
    return first_zone(map, table) && !is_zero(__ad_map_entry(map, table, shadow), bytes);
}

static void mark(ShadowMap *map, const void *shadow, Mark kind, size_t bytes, Mark usual) {
    if (!is_usual(shadow, kind, usual) || has_any(map, TABLE_MARKS, shadow, bytes))
        set_marks(__ad_map_claimed_entry(map, TABLE_MARKS, shadow, bytes), kind, bytes);
}

/* `count` adjoints of `bytes` bytes, `step` apart. */
void __ad_marks_set(const Tape *tape, const char *shadow, size_t count, size_t step, size_t bytes,
                    Mark kind, Mark usual) {
    if (!is_usual(shadow, kind, usual) || step % bytes)
        for (size_t i = 0; i < count; i++)
            mark(tape->map, shadow + i * step, kind, bytes, usual);
}

/* Takes the aligned adjoints in a range for that kind, unless they have marks. */
void __ad_marks_presume(const Tape *tape, const char *shadow, size_t bytes, Mark kind) {
    size_t unit = bytes_of(kind);
    for (const char *word = shadow - (uintptr_t)shadow % unit;
         bytes && is_a_type(kind) && word < shadow + bytes; word += unit)
        if (!is_zero(word, unit) && !has_any(tape->map, TABLE_MARKS, word, unit))
            mark(tape->map, word, kind, unit, MARK_NONE);
}

void __ad_marks_clear(const Tape *tape, const char *shadow, size_t bytes, int with_pieces) {
    ShadowMap *map = tape->map;
    __ad_map_forget(map, TABLE_MARKS, shadow, bytes);
    if (!with_pieces || !map->pieces || !bytes)
        return;
    const Byte *marks = __ad_map_entry(map, TABLE_PIECE_MARKS, shadow);
    for (size_t i = 0; i < bytes; i++)
        map->pieces -= marks[i] != MARK_NONE;
    __ad_map_forget(map, TABLE_PIECE_MARKS, shadow, bytes);
}

/* A piece that still waits was part of a number whose other bytes went nowhere. */
void __ad_marks_check_pieces(const Tape *tape) {
    if (tape->map->pieces)
        __ad_fail(tape->map->unfinished);
}

/* How many bytes, from the start on, are usual adjoints on both sides. */
size_t __ad_marks_usual_bytes(const Tape *tape, const char *to, const char *from, size_t bytes,
                              Mark usual) {
    ShadowMap *map = tape->map;
    bool has_others = first_zone(map, TABLE_MARKS) || map->pieces;
    if (!is_usual(to, usual, usual) || !is_usual(from, usual, usual))
        return 0;
    bytes = (has_others && bytes > CHUNK ? CHUNK : bytes) / bytes_of(usual) * bytes_of(usual);
    return has_others && (has_any(map, TABLE_MARKS, to, bytes) ||
                          has_any(map, TABLE_MARKS, from, bytes) ||
                          has_any(map, TABLE_PIECE_MARKS, to, bytes))
               ? 0
               : bytes;
}

/* Moves the marks of the adjoints in a shadow to `marks`. A usual one that is cut gets marks for the rest.
 * A usual type of MARK_UNKNOWN says that not even marks can be trusted. */
void __ad_marks_take(const Tape *tape, const char *shadow, Byte *marks, size_t bytes, Mark usual) {
    ShadowMap *map = tape->map;
    size_t unit = bytes_of(usual);
    memset(marks, 0, bytes);
    for (const char *word = shadow - (uintptr_t)shadow % unit; word < shadow + bytes;
         word += unit) {
        if (is_zero(word, unit) || has_any(map, TABLE_MARKS, word, unit))
            continue;
        bool is_inside = word >= shadow && word + unit <= shadow + bytes;
        set_marks(is_inside ? marks + (word - shadow)
                            : __ad_map_claimed_entry(map, TABLE_MARKS, word, unit),
                  is_a_type(usual) ? usual : MARK_UNKNOWN, unit);
    }
    if (!has_any(map, TABLE_MARKS, shadow, bytes))
        return;
    Byte *own = __ad_map_entry(map, TABLE_MARKS, shadow);
    for (size_t i = 0; i < bytes; i++)
        marks[i] |= own[i] && usual == MARK_UNKNOWN ? MARK_UNKNOWN : own[i];
    memset(own, 0, bytes);
}

/* Returns whether a piece was waiting there, and adds its mark to `marks`. */
int __ad_marks_take_piece(const Tape *tape, const char *shadow, Byte *marks, const char *message) {
    Byte *own = __ad_map_entry(tape->map, TABLE_PIECE_MARKS, shadow);
    if (!*own)
        return false;
    __ad_fail_if(*marks, message);
    *marks = *own;
    *own = MARK_NONE;
    tape->map->pieces--;
    return true;
}

int __ad_marks_have_pieces(const Tape *tape) { return tape->map->pieces != 0; }

/* What to do with the next bytes: add a number of a type, move a byte of an unknown one, let a piece
 * wait, fill a gap with one, or nothing. */
typedef struct {
    uint32_t kind, bytes;
} Action;

enum { ACTION_WAIT = 1, ACTION_FILL };

/* Source and destination of a copy held the same number, so the marks of either will do. */
static Mark kind_of_both(const Byte *marks, Mark other, size_t bytes) {
    Mark kind = whole_at(marks, bytes);
    for (size_t i = 0; !kind && other && i < bytes_of(other); i++)
        if (marks[i] && marks[i] != MARK_UNKNOWN)
            return MARK_NONE;
    return kind ? kind : other;
}

/* Whether the marks start with half of a double that was taken from an adjoint whose other half is still there.
 * It may be another adjoint's, so a smaller piece, which could cut the exponent, never qualifies. */
static bool fills_gap(ShadowMap *map, const char *shadow, const Byte *marks, size_t bytes) {
    size_t index = *marks & INDEX_BITS;
    const char *start = shadow - index;
    if (bytes < HALF || *marks - index != MARK_DOUBLE || index % HALF || !is_zero(shadow, HALF) ||
        !has_any(map, TABLE_MARKS, start, sizeof(double)) ||
        has_any(map, TABLE_PIECE_MARKS, start, sizeof(double)))
        return false;
    const Byte *own = __ad_map_entry(map, TABLE_MARKS, start);
    for (size_t i = 0; i < sizeof(double); i++)
        if (i - index < HALF ? own[i] || marks[i - index] != MARK_DOUBLE + i
                             : own[i] != MARK_DOUBLE + i)
            return false;
    return true;
}

/* Looks at the first of the adjoints that are given to a shadow, and marks that. */
Action __ad_marks_give(const Tape *tape, const char *shadow, const Byte *marks, size_t bytes,
                       Mark usual, const char *message) {
    ShadowMap *map = tape->map;
    Mark own = usual != MARK_UNKNOWN && has_any(map, TABLE_MARKS, shadow, 1)
                   ? whole_at(__ad_map_entry(map, TABLE_MARKS, shadow), bytes)
                   : MARK_NONE;
    size_t unit = bytes_of(usual);
    /* Even a zero is added, for the sake of an outer derivative. */
    if (is_usual(shadow, usual, usual) && unit <= bytes &&
        !has_any(map, TABLE_MARKS, shadow, unit) &&
        (is_zero(marks, unit) || !is_zero(shadow, unit)))
        own = usual;
    Mark kind = kind_of_both(marks, own, bytes);
    if (kind)
        mark(map, shadow, kind, bytes_of(kind), usual);
    if (kind || !*marks)
        return (Action){kind, (uint32_t)bytes_of(kind)};
    if (*marks == MARK_UNKNOWN) {
        __ad_fail_if(*shadow, message);
        mark(map, shadow, MARK_UNKNOWN, 1, usual);
        return (Action){MARK_UNKNOWN, 1};
    }
    if (fills_gap(map, shadow, marks, bytes)) {
        memcpy(__ad_map_claimed_entry(map, TABLE_MARKS, shadow, HALF), marks, HALF);
        return (Action){ACTION_FILL, HALF};
    }
    Byte *waiting = __ad_map_claimed_entry(map, TABLE_PIECE_MARKS, shadow, 1);
    __ad_fail_if(*waiting, message);
    __ad_map_claimed_entry(map, TABLE_PIECES, shadow, 1);
    *waiting = *marks;
    map->pieces++;
    map->unfinished = message;
    return (Action){ACTION_WAIT, 1};
}

/* If all pieces of a number wait from `shadow` on, returns its type and marks the shadow. */
Mark __ad_marks_join(const Tape *tape, const char *shadow, Mark usual) {
    ShadowMap *map = tape->map;
    Byte *waiting = __ad_map_entry(map, TABLE_PIECE_MARKS, shadow);
    Mark kind = whole_at(waiting, sizeof(long double));
    if (!kind)
        return MARK_NONE;
    memset(waiting, 0, bytes_of(kind));
    map->pieces -= bytes_of(kind);
    mark(map, shadow, kind, bytes_of(kind), usual);
    return kind;
}

/* The same as giving, for two adjoints of an integer. */
Action __ad_marks_merge(Byte *own, const char *sum, const Byte *marks, size_t bytes,
                        const char *message) {
    Mark kind = kind_of_both(marks, whole_at(own, bytes), bytes);
    if (kind && kind_of_both(own, kind, bytes) == kind) {
        set_marks(own, kind, bytes_of(kind));
        return (Action){kind, (uint32_t)bytes_of(kind)};
    }
    if (!*marks)
        return (Action){MARK_NONE, 1};
    __ad_fail_if(*sum || (*own && *own != MARK_UNKNOWN), message);
    *own = *marks;
    return (Action){MARK_UNKNOWN, 1};
}

void *__ad_map_pieces(const Tape *tape, const void *shadow) {
    return __ad_map_entry(tape->map, TABLE_PIECES, shadow);
}

/* The rest of this file moves the adjoints themselves, and an outer derivative differentiates it. */

#define ADD(Real)                                                                                  \
    for (size_t i = 0; i < bytes; i += sizeof(Real)) {                                             \
        typedef Real Adjoint __attribute__((aligned(1), may_alias));                               \
        *(Adjoint *)(sum + i) += *(const Adjoint *)(term + i);                                     \
    }

__attribute__((noinline)) void __ad_run_add(char *sum, const char *term, size_t bytes, Mark kind) {
    if (kind == MARK_DOUBLE)
        ADD(double)
    else if (kind == MARK_FLOAT)
        ADD(float)
    else if (kind == MARK_LONG_DOUBLE)
        ADD(long double)
    else if (kind == MARK_UNKNOWN)
        *sum = *term;
}

/* Moves the adjoints out of a shadow. */
__attribute__((noinline)) void __ad_run_take(const Tape *tape, char *shadow, char *adjoints,
                                             Byte *marks, size_t bytes, Mark usual,
                                             const char *message) {
    __ad_marks_take(tape, shadow, marks, bytes, usual);
    __builtin_memcpy(adjoints, shadow, bytes);
    __builtin_memset(shadow, 0, bytes);
    for (size_t i = 0; i < bytes && __ad_marks_have_pieces(tape); i++)
        if (__ad_marks_take_piece(tape, shadow + i, marks + i, message))
            adjoints[i] = *(const char *)__ad_map_pieces(tape, shadow + i);
}

/* Adds adjoints to a shadow. */
__attribute__((noinline)) void __ad_run_give(const Tape *tape, char *shadow, const char *adjoints,
                                             const Byte *marks, size_t bytes, Mark usual,
                                             const char *message) {
    Action action = {0};
    for (size_t i = 0; i < bytes; i += action.bytes) {
        action = __ad_marks_give(tape, shadow + i, marks + i, bytes - i, usual, message);
        if (action.kind == ACTION_FILL) {
            for (size_t k = i; k < i + HALF; k++)
                __ad_run_add(shadow + k, adjoints + k, 1, MARK_UNKNOWN);
        } else if (action.kind == ACTION_WAIT) {
            *(char *)__ad_map_pieces(tape, shadow + i) = adjoints[i];
            char *start = shadow + i - (marks[i] & INDEX_BITS);
            __ad_run_add(start, __ad_map_pieces(tape, start), 1,
                         __ad_marks_join(tape, start, usual));
        } else {
            __ad_run_add(shadow + i, adjoints + i, action.bytes, (Mark)action.kind);
        }
    }
}

/* With the exponent, the pieces are a number that has lost its last digits. A constant, of MARK_NONE, needs none. */
__attribute__((noinline, cold)) void
__ad_run_add_pieces(const Tape *tape, char *shadow, size_t bytes, Mark kind, const char *message) {
    _Alignas(double) char number[sizeof(double)] = {0};
    Byte marks[sizeof(double)] = {0};
    for (size_t i = 0; i < bytes; i++)
        if (__ad_marks_take_piece(tape, shadow + i, marks + i, message) && kind) {
            __ad_fail_if(marks[i] != kind + i, message);
            number[i] = *(const char *)__ad_map_pieces(tape, shadow + i);
        }
    if (kind && bytes && (marks[bytes - 1] || marks[bytes - 2])) {
        __ad_fail_if(!marks[bytes - 1] || !marks[bytes - 2], message);
        __ad_run_add(shadow, number, bytes, kind);
    }
}

/* The store of a float or a double ends the wait of the pieces there. */
__attribute__((always_inline)) void __ad_run_settle(const Tape *tape, char *shadow, size_t bytes,
                                                    Mark kind, const char *message) {
    if (__ad_marks_have_pieces(tape))
        __ad_run_add_pieces(tape, shadow, bytes, kind, message);
}

__attribute__((noinline)) void __ad_run_merge(char *sum, Byte *own, const char *term,
                                              const Byte *marks, size_t bytes,
                                              const char *message) {
    Action action = {0};
    for (size_t i = 0; i < bytes; i += action.bytes) {
        action = __ad_marks_merge(own + i, sum + i, marks + i, bytes - i, message);
        __ad_run_add(sum + i, term + i, action.bytes, (Mark)action.kind);
    }
}

/* The adjoints of a copy go back to its source, in the order opposite to the copy's. */
__attribute__((noinline)) void __ad_run_return_bytes(const Tape *tape, char *to, char *from,
                                                     size_t bytes, Mark usual,
                                                     const char *message) {
    uintptr_t above = (uintptr_t)from - (uintptr_t)to, below = -above;
    for (size_t done = 0, step = 0; done < bytes && above; done += step) {
        size_t rest = bytes - done;
        step = above >= bytes && below >= bytes
                   ? __ad_marks_usual_bytes(tape, to + done, from + done, rest, usual)
                   : 0;
        if (step) {
            __ad_run_add(from + done, to + done, step, usual);
            __builtin_memset(to + done, 0, step);
            continue;
        }
        step = rest < CHUNK ? rest : CHUNK;
        size_t at = above < bytes ? rest - step : done;
        _Alignas(long double) char adjoints[CHUNK];
        Byte marks[CHUNK];
        __ad_run_take(tape, to + at, adjoints, marks, step, usual, message);
        __ad_run_give(tape, from + at, adjoints, marks, step, usual, message);
    }
}
