/* A tape owns its chunks, so it may move between threads. Each thread keeps the chunks that it has
 * released, up to a limit, which spares the next call the page faults.
 *
 * A *round* of a thread lasts from taking a chunk until taking the first one after a release. Once many
 * rounds in a row have needed only a small part of the spares, those go back to the system. */
#include "runtime/tape.h"

#include "runtime/failure.h"
#include "runtime/thread_end.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* Every module with a tape compiles these, so they are kept small. */
#define SELDOM __attribute__((noinline, minsize))

enum { SMALLEST_CHUNK = 1 << 14, LARGEST_GROWN_CHUNK = 1 << 24, MOST_SPARE_BYTES = 1 << 30 };
enum { NEGLIGIBLE_SPARE_BYTES = 1 << 20, SMALL_PART = 4, MOST_SMALL_ROUNDS = 500 };

/* glibc's. It keeps even large blocks that are freed, once it has seen some of their size. */
__attribute__((weak)) int malloc_trim(size_t pad);

struct Waiting {
    Waiting *next;
    void *memory;
    void (*release)(void *);
};

typedef struct {
    Chunk *chunks; /* in the order in which the last tape took them */
    size_t bytes;
    size_t used; /* by the tapes that this round has released */
    unsigned small_rounds;
    bool has_released, is_registered;
} Spares;

_Thread_local Spares __ad_spares;
_Thread_local size_t __ad_tape_peak;

void __ad_tape_note_peak(size_t bytes) {
    if (bytes > __ad_tape_peak)
        __ad_tape_peak = bytes;
}

size_t ad_tape_peak(void) {
    size_t bytes = __ad_tape_peak;
    __ad_tape_peak = 0;
    return bytes;
}

SELDOM size_t __ad_tape_bytes(const Tape *tape) {
    size_t bytes = tape->children ? __ad_team_tape_bytes(tape->children) : 0;
    if (!tape->chunks)
        return bytes;
    uintptr_t next = (uintptr_t)tape->next, highest = (uintptr_t)tape->highest;
    bytes += (next > highest ? next : highest) - (uintptr_t)tape->chunks->memory;
    for (const Chunk *older = tape->chunks->next; older; older = older->next)
        bytes += older->bytes;
    return bytes;
}

static bool is_kept(const Keeper *keeper) { return keeper && keeper->take; }

/* A budget keeps its own count. */
static void note_peak(const Tape *tape) {
    if (is_kept(tape->keeper))
        return;
    size_t bytes = __ad_tape_bytes(tape);
    __ad_tape_note_peak(bytes);
    __ad_spares.used += bytes;
}

static void free_spares(void *own) {
    Spares *spares = own;
    for (Chunk *next = NULL; spares->chunks; spares->chunks = next) {
        next = spares->chunks->next;
        free(spares->chunks);
    }
    spares->bytes = 0;
}

/* Chunks may be kept only if the thread's end will free them. */
static bool can_keep_spares(Spares *spares) {
    if (!spares->is_registered)
        spares->is_registered = call_at_thread_end(free_spares, spares);
    return spares->is_registered;
}

static void end_round(Spares *spares) {
    bool is_small =
        spares->bytes > NEGLIGIBLE_SPARE_BYTES && spares->used < spares->bytes / SMALL_PART;
    spares->small_rounds = is_small ? spares->small_rounds + 1 : 0;
    spares->used = 0;
    spares->has_released = false;
    if (spares->small_rounds < MOST_SMALL_ROUNDS)
        return;
    free_spares(spares);
    if (malloc_trim)
        malloc_trim(0);
}

/* A spare that is too small where the last tape used it has outlived its problem size. */
static Chunk *take_spare(size_t bytes) {
    Spares *spares = &__ad_spares;
    if (spares->has_released)
        end_round(spares);
    while (spares->chunks) {
        Chunk *chunk = spares->chunks;
        spares->chunks = chunk->next;
        spares->bytes -= chunk->bytes;
        if (chunk->bytes >= bytes)
            return chunk;
        free(chunk);
    }
    return NULL;
}

static Chunk *new_chunk(const Tape *tape, size_t bytes) {
    size_t grown = tape->chunks ? 2 * tape->chunks->bytes : SMALLEST_CHUNK;
    grown = grown < LARGEST_GROWN_CHUNK ? grown : LARGEST_GROWN_CHUNK;
    bytes = bytes > grown ? bytes : grown;
    Chunk *chunk = bytes <= PTRDIFF_MAX - sizeof *chunk ? malloc(sizeof *chunk + bytes) : NULL;
    if (chunk)
        chunk->bytes = bytes;
    return chunk;
}

SELDOM void *__ad_tape_grow(Tape *tape, size_t bytes) {
    Chunk *chunk = is_kept(tape->keeper) ? tape->keeper->take(tape, bytes) : take_spare(bytes);
    chunk = chunk ? chunk : new_chunk(tape, bytes);
    if (!chunk) {
        /* A handler that jumps out will need memory to go on. */
        __ad_tape_release(tape);
        free_spares(&__ad_spares);
        __ad_fail(NO_MEMORY);
    }
    chunk->next = tape->chunks;
    tape->chunks = chunk;
    tape->end = chunk->memory + chunk->bytes;
    tape->next = tape->highest = chunk->memory + bytes;
    return chunk->memory;
}

INLINED void __ad_tape_open(Tape *tape) { *tape = (Tape){0}; }

INLINED void __ad_tape_use(Tape *tape, char *memory, size_t bytes) {
    tape->next = memory;
    tape->end = memory + bytes;
}

INLINED void *__ad_tape_allocate(Tape *tape, size_t count, size_t bytes) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, bytes, &total) || total > PTRDIFF_MAX)
        total = PTRDIFF_MAX;
    total = (total + 7) & ~(size_t)7;
    char *memory = tape->next;
    if (__builtin_expect(total >= (uintptr_t)tape->end - (uintptr_t)memory, 0))
        return __ad_tape_grow(tape, total);
    tape->next = memory + total;
    return memory;
}

int __ad_tape_has_budget(const Tape *tape) { return is_kept(tape->keeper); }

void __ad_tape_free_with(Tape *tape, void *memory, void (*release)(void *)) {
    if (!memory)
        return;
    Waiting *waiting = __ad_tape_allocate(tape, 1, sizeof *waiting);
    *waiting = (Waiting){tape->waiting, memory, release};
    tape->waiting = waiting;
}

void __ad_tape_free_later(Tape *tape, void *memory) { __ad_tape_free_with(tape, memory, free); }

static void run_waiting(const Waiting *waiting, const Waiting *end) {
    for (; waiting != end; waiting = waiting->next)
        waiting->release(waiting->memory);
}

SELDOM static void give_back_chunks(Keeper *keeper, Chunk *chunks, const Chunk *end) {
    Spares *spares = &__ad_spares;
    for (Chunk *next = NULL; chunks != end; chunks = next) {
        next = chunks->next;
        if (is_kept(keeper)) {
            keeper->give(keeper, chunks);
            continue;
        }
        if (spares->bytes + chunks->bytes > MOST_SPARE_BYTES || !can_keep_spares(spares)) {
            free(chunks);
            continue;
        }
        spares->bytes += chunks->bytes;
        chunks->next = spares->chunks;
        spares->chunks = chunks;
    }
}

SELDOM void __ad_tape_give_back(const Tape *tape) {
    note_peak(tape);
    run_waiting(tape->waiting, NULL);
    give_back_chunks(tape->keeper, tape->chunks, NULL);
    __ad_spares.has_released |= !is_kept(tape->keeper);
}

/* Threads get new tapes from here on, which a rewind releases. */
INLINED void __ad_tape_mark(Tape *tape, Tape *mark) {
    tape->children = tape->siblings = NULL;
    *mark = *tape;
}

/* The mark moves to the start of the newest chunk, so that the next round need not grow. */
SELDOM void __ad_tape_unwind(Tape *tape, Tape *mark) {
    note_peak(tape);
    run_waiting(tape->waiting, mark->waiting);
    Chunk *newest = tape->chunks;
    if (newest != mark->chunks) {
        give_back_chunks(tape->keeper, newest->next, mark->chunks);
        newest->next = mark->chunks;
        mark->next = mark->highest = newest->memory;
        mark->end = tape->end;
        mark->chunks = newest;
    }
    *tape = *mark;
}

INLINED void __ad_tape_rewind(Tape *tape, Tape *mark) {
    if (__builtin_expect(tape->chunks != mark->chunks || tape->waiting != mark->waiting, 0))
        __ad_tape_unwind(tape, mark);
    if ((uintptr_t)tape->next > (uintptr_t)tape->highest)
        tape->highest = tape->next;
    tape->next = mark->next;
}

/* Inlined, and with a copy, this lets LLVM remove a tape that nothing was put on. */
INLINED void __ad_tape_release(Tape *tape) {
    if (!tape->chunks && !tape->waiting)
        return;
    Tape copy = *tape;
    __ad_tape_give_back(&copy);
}
