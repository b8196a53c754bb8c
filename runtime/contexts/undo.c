/* Lets a forward sweep put back what it wrote and allocated. Its threads share one journal, so that the oldest
 * bytes are the ones that stay. */
#define _GNU_SOURCE /* for a thread's stack */

#include "runtime/contexts/undo.h"

#include "runtime/contexts/zones.h"
#include "runtime/failure.h"
#include "runtime/journal.h"
#include "runtime/spin.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    uintptr_t low, high;
} Frames;

struct Undo {
    Journal journal;
    size_t bytes;
    uintptr_t entry_frame;
    Frames *threads; /* once it has a team */
    size_t thread_count;
    atomic_bool is_taken;
};

static void drop_journal(void *own) {
    Undo *undo = own;
    __ad_journal_clear(&undo->journal);
    free(undo->threads);
}

__attribute__((noinline)) void __ad_undo_open(Tape *tape, int is_wanted) {
    if (!is_wanted)
        return;
    Undo *undo = tape->undo = __ad_tape_allocate(tape, 1, sizeof *undo);
    *undo = (Undo){{.meter = &undo->bytes}, .entry_frame = (uintptr_t)__builtin_frame_address(0)};
    __ad_tape_free_with(tape, undo, drop_journal);
}

INLINED int __ad_undo_is_on(const Tape *tape) { return tape->undo != NULL; }

static uintptr_t stack_bottom(void) {
    static _Thread_local void *bottom;
    pthread_attr_t attributes;
    size_t bytes = 0;
    if (!bottom && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &bytes);
        pthread_attr_destroy(&attributes);
    }
    __ad_fail_if(!bottom, NO_MEMORY);
    return (uintptr_t)bottom;
}

__attribute__((noinline)) void __ad_undo_add_thread(Undo *undo, uintptr_t frame) {
    Frames own = {stack_bottom(), frame};
    take_lock(&undo->is_taken);
    size_t i = 0;
    while (i < undo->thread_count && undo->threads[i].low != own.low)
        i++;
    if (i == undo->thread_count) {
        Frames *threads = realloc(undo->threads, (i + 1) * sizeof own);
        if (!threads)
            __ad_fail(NO_MEMORY);
        undo->threads = threads;
        __atomic_store_n(&undo->thread_count, i + 1, __ATOMIC_RELAXED);
        undo->threads[i] = own;
    }
    undo->threads[i].high = own.high > undo->threads[i].high ? own.high : undo->threads[i].high;
    drop_lock(&undo->is_taken);
}

void __ad_undo_expect_threads(const Tape *tape) {
    if (tape->undo && !tape->is_child)
        __ad_undo_add_thread(tape->undo, tape->undo->entry_frame);
}

static bool is_in_frames(const Undo *undo, uintptr_t address) {
    for (size_t i = 0; i < undo->thread_count; i++)
        if (address >= undo->threads[i].low && address < undo->threads[i].high)
            return true;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    return !undo->thread_count && address - frame < undo->entry_frame - frame;
}

/* The sweep's own frames will be gone, and the shadows of an inner derivative clear themselves. */
__attribute__((noinline)) void __ad_undo_keep(Undo *undo, char *start, size_t bytes) {
    bool is_shared = __atomic_load_n(&undo->thread_count, __ATOMIC_RELAXED);
    if (is_shared)
        take_lock(&undo->is_taken);
    if (!is_in_frames(undo, (uintptr_t)start) && !zone_around(start))
        for (size_t piece = 0; bytes; start += piece, bytes -= piece) {
            piece = within_line(start, bytes);
            __ad_journal_save(&undo->journal, start, piece);
        }
    if (is_shared)
        drop_lock(&undo->is_taken);
}

INLINED void __ad_undo_save(const Tape *tape, char *start, size_t count, size_t stride,
                            size_t bytes) {
    join_pieces(&start, &count, stride, &bytes);
    for (size_t i = 0; tape->undo && i < count; i++)
        __ad_undo_keep(tape->undo, start + (ptrdiff_t)(i * stride), bytes);
}

void __ad_undo_allocated(Tape *tape, void *memory) {
    if (tape->undo)
        __ad_tape_free_later(tape, memory);
}

/* Comes before the tape is released. */
__attribute__((noinline)) void __ad_undo_close(const Tape *tape) {
    if (tape->undo)
        __ad_journal_restore(&tape->undo->journal);
}

/* An outer derivative would miss that the numbers return. */
void __ad_model___ad_undo_close(const Tape *tape) {
    __ad_fail_if(__ad_undo_is_on(tape),
                 "libad: error: a Jacobian that restores its context between forward sweeps cannot "
                 "be differentiated again\n"
                 "  way out: add ad_backward, or an ad_width that covers all columns");
}
