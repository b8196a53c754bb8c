/* Lets a forward sweep put back what it wrote and allocated. */
#include "runtime/contexts/zones.h"
#include "runtime/failure.h"
#include "runtime/journal.h"
#include "runtime/tape.h"

struct Undo {
    Journal journal;
    size_t bytes;
    uintptr_t entry_frame;
};

static void drop_journal(void *undo) { __ad_journal_clear(&((Undo *)undo)->journal); }

__attribute__((noinline)) void __ad_undo_open(Tape *tape, int is_wanted) {
    if (!is_wanted)
        return;
    Undo *undo = tape->undo = __ad_tape_allocate(tape, 1, sizeof *undo);
    *undo = (Undo){{.meter = &undo->bytes}, 0, (uintptr_t)__builtin_frame_address(0)};
    __ad_tape_free_with(tape, undo, drop_journal);
}

INLINED int __ad_undo_is_on(const Tape *tape) { return tape->undo != NULL; }

/* The sweep's own stack will be gone, and the shadows of an inner derivative clear themselves. */
__attribute__((noinline)) void __ad_undo_keep(Undo *undo, char *start, size_t bytes) {
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if ((uintptr_t)start - frame < undo->entry_frame - frame || zone_around(start))
        return;
    for (size_t piece = 0; bytes; start += piece, bytes -= piece) {
        piece = within_line(start, bytes);
        __ad_journal_save(&undo->journal, start, piece);
    }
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
