/* A derivative under `ad_budget`.
 *
 * The plugin turns the function into a sequence of *steps*, with all its state in memory. Steps
 * always run in their augmented form, so a rerun has the same bits, and the question is only whose
 * tape is kept. A *stretch* is a few steps that share a tape. An *epoch* lasts from one checkpoint
 * to the next, and its journal holds what its steps overwrote. */
#ifndef AD_RUNTIME_BUDGET_BUDGET_H
#define AD_RUNTIME_BUDGET_BUDGET_H

#include "runtime/budget/outside.h"
#include "runtime/failure.h"
#include "runtime/journal.h"
#include "runtime/spin.h"
#include "runtime/tape.h"

#include <stdlib.h>

#define STRAYED                                                                                    \
    "libad: error: a rerun under ad_budget took another way than the first run\n"                  \
    "  way out: let no other thread change the function's memory, and no branch depend on an "     \
    "address or on a data race"

typedef struct Block Block;
typedef struct Epoch Epoch;
typedef struct Kept Kept;
typedef struct Step Step;
typedef struct Stretch Stretch;

enum { GUESSES = 16, SIZE_CLASSES = 8 * 64, TABLE_WORDS = 32 };

/* Values from outside. */
typedef struct {
    char *window;
    size_t capacity, filled;
    uint64_t start, length; /* of the window in the log, and of the log */
    int file;
    bool has_file;
} Log;

/* A place in it. */
typedef struct {
    uint64_t offset;
    uint64_t guessed; /* values since the last entry */
    uint64_t guesses[GUESSES];
    uint64_t turn; /* the last that a thread took */
} Cursor;

/* Private copies of the C library's generators. `random` points into the budget's present table. */
typedef struct {
    struct random_data random;
    int32_t table[TABLE_WORDS];
    unsigned draws_until_copy;
    uint64_t drand48;
} Generators;

/* A point between two steps. */
typedef struct {
    uint64_t step;
    uint64_t weight; /* the tape that all earlier steps take: the schedule's measure of time */
    uint64_t blocks; /* allocated so far */
    uint64_t path;   /* a hash of the way here, which tells if a rerun has strayed */
    Cursor cursor;
    Generators generators;
} Moment;

struct Epoch {
    Epoch *older;
    Moment start;
    Journal journal;
    Block *held; /* freed in it, but there at its start */
};

struct Stretch {
    Tape tape;
    Stretch *older, *newer;
    Moment start;
    Step *last;
    Block *freed;
};

typedef struct Transient {
    struct Transient *next;
    char *start;
    size_t bytes;
} Transient;

/* What lasts until the last rerun. */
struct Kept {
    Kept *next;
    void *thing;
};

/* What the program has allocated, and the shadows of that. */
typedef struct {
    void *by_address;
    Block *newest;
    Block *parked; /* those that wait for their allocation to be run again, the oldest first */
    const Block *fresh[2];
    size_t bytes, live_bytes, most_live_bytes;
} Heap;

/* Runs one step. Returns where the next one starts, or 0 after the last. */
typedef unsigned Advance(void *arguments, Tape *tape, void **record);
typedef void Reverse(void *record);

typedef struct {
    Keeper keeper; /* first, so that a step finds the budget from its tape */
    Advance *advance;
    Reverse *reverse;
    void *arguments;
    const char *too_small;
    void (*drain)(void); /* waits for a device that shares the memory; or null */
    Tape *own_tape;      /* lasts as long as the budget */

    size_t limit, used, peak;
    Chunk *spares[SIZE_CLASSES];
    size_t spare_bytes, tape_bytes;
    size_t largest_stretch, epoch_bytes; /* what the schedule expects of the next ones */

    Moment now, end;
    bool is_rerun, is_split, has_dropped_tape, saves_no_writes;
    bool reruns_all;          /* whatever the room: for tests */
    Epoch *epoch;             /* the newest */
    Stretch *oldest, *newest; /* whose tapes are kept */
    Journal outcome;          /* the memory as the first run left it */
    Heap heap;
    Log log;
    Kept *kept;
    int open_count;

    _Atomic uint64_t generation; /* what a thread has saved in this one needs no saving again */
    atomic_bool is_locked;
    _Atomic uint64_t next_turn; /* of a rerun; 0 until it has been read from the log */
    Transient *transients;
} Budget;

static inline Budget *budget_of(const Tape *tape) { return (Budget *)tape->keeper; }

static inline void drain_device(const Budget *budget) {
    if (budget->drain)
        budget->drain();
}

/* Only the threads of a parallel region meet in a budget. */
static inline void lock_for(const Tape *tape) {
    if (tape->is_child)
        take_lock(&budget_of(tape)->is_locked);
}

static inline void unlock_for(const Tape *tape) {
    if (tape->is_child)
        drop_lock(&budget_of(tape)->is_locked);
}

/* room.c: every byte is counted before it is allocated. */

void __ad_budget_start(Budget *budget, size_t limit);
size_t __ad_budget_used(const Budget *budget);
void __ad_budget_free_spares(Budget *budget, size_t enough);
/* Gives up spare chunks, then the tapes of earlier stretches, then checkpoints. */
void __ad_budget_make_room(Budget *budget, size_t bytes);
void *__ad_budget_allocate(Budget *budget, size_t bytes);
void __ad_budget_deallocate(Budget *budget, void *memory, size_t bytes);
void __ad_budget_open_stretch(Budget *budget);
void __ad_budget_close_stretch(Budget *budget, Stretch *stretch);
void __ad_budget_drop_oldest(Budget *budget);
void __ad_budget_checkpoint(Budget *budget);
/* Removes the checkpoint that leaves the shortest gap. Returns that gap, or 0 if none can go. */
uint64_t __ad_budget_thin(Budget *budget);
/* Returns to the last checkpoint before `frontier`, from which on all has been reversed. */
void __ad_budget_roll_back(Budget *budget, const Moment *frontier);
void __ad_budget_finish(Budget *budget);

/* saving.c */

void __ad_budget_forget_recent(Budget *budget);
void __ad_budget_forget_transients(Budget *budget);
void __ad_budget_save_outcome(Budget *budget, char *start, size_t bytes);
/* Takes the outcome, once the first run has ended. */
void __ad_budget_keep_outcome(Budget *budget);

/* heap.c */

/* Whether the memory was allocated in this epoch, so that a rerun has no use for its bytes. */
bool __ad_heap_is_fresh(Budget *budget, const char *address, size_t bytes);
void __ad_heap_forget_fresh(Budget *budget, Epoch *epoch);
/* Frees the blocks of a list, or has them held by the epoch whose checkpoint needs them. */
void __ad_heap_settle(Budget *budget, Block *freed);
void __ad_heap_revive(Budget *budget, Block *freed);
/* What the first run has not freed is the program's from then on. */
void __ad_heap_leave_survivors(Budget *budget);
/* Adds to the outcome those of them that reruns will write. */
void __ad_heap_save_borrowed(Budget *budget);
void __ad_heap_roll_back(Budget *budget, uint64_t step, uint64_t frontier);
void __ad_heap_close(Budget *budget);

/* replay.c */

/* Gives `value` in the first run, and what that was in a rerun. A right guess takes no memory. */
uint64_t __ad_replay_guess(Budget *budget, uint64_t value, uint64_t guess);

/* Returns the step that was running before. */
Tape *__ad_enter_step(Tape *tape);

/* workspaces.c: ends the program if it has returned to where a global leads to freed memory. */
void __ad_budget_check_workspaces(const Budget *budget);

/* log.c */

void __ad_log_write(Budget *budget, const char *memory, size_t bytes);
/* Comes between the last write and the first read. */
void __ad_log_flush(Log *log);
void __ad_log_read(Log *log, uint64_t offset, char *memory, size_t bytes);
void __ad_log_close(Log *log);

#endif
