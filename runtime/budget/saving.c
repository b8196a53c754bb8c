/* What a step calls before it writes. A range is `count` pieces of `bytes` bytes, `stride` apart. */
#include "runtime/budget/budget.h"
#include "runtime/failure.h"

enum { RECENT_RANGES = 64, RECENT_LINES = 64 };

typedef enum { WRITTEN, READ } Use;

typedef struct {
    char *start;
    size_t count, stride, bytes;
    uint64_t generation;
} Range;

typedef struct {
    uintptr_t number;
    uint64_t generation;
    uint64_t saved[WORDS];
} RecentLine;

/* Most steps write just what the one before did. A thread that knows that takes no lock. */
typedef struct {
    Range ranges[RECENT_RANGES];
    RecentLine lines[RECENT_LINES];
} Recent;

_Thread_local Recent __ad_recent;
_Atomic uint64_t __ad_generations;

void __ad_budget_forget_recent(Budget *budget) {
    atomic_store_explicit(&budget->generation,
                          atomic_fetch_add_explicit(&__ad_generations, 1, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static INLINED inline uint64_t generation_of(const Budget *budget) {
    return atomic_load_explicit(&budget->generation, memory_order_relaxed);
}

/* Making room may merge the newest epoch into the one before. */
static Journal *journal_for(Budget *budget, Use use) {
    return use == READ ? &budget->outcome : &budget->epoch->journal;
}

static void save_bytes(Budget *budget, Use use, char *address, size_t bytes) {
    for (size_t piece = 0; bytes; address += piece, bytes -= piece) {
        piece = within_line(address, bytes);
        if (__ad_journal_has(journal_for(budget, use), address, piece))
            continue;
        if (use == WRITTEN && __ad_heap_is_fresh(budget, address, bytes))
            return;
        __ad_budget_make_room(budget, __ad_journal_growth(journal_for(budget, use)));
        __ad_journal_save(journal_for(budget, use), address, piece);
    }
}

static void save_range(Budget *budget, Use use, Range range) {
    join_pieces(&range.start, &range.count, range.stride, &range.bytes);
    for (size_t i = 0; i < range.count; i++)
        save_bytes(budget, use, range.start + (ptrdiff_t)(i * range.stride), range.bytes);
}

static INLINED inline uintptr_t hash_of(const char *address) {
    return (uintptr_t)address * 0x9E3779B97F4A7C15U >> 40;
}

void __ad_budget_writes(Tape *tape, char *start, size_t count, size_t stride, size_t bytes) {
    Budget *budget = budget_of(tape);
    Range range = {start, count, stride, bytes, generation_of(budget)};
    Range *recent = &__ad_recent.ranges[hash_of(start) % RECENT_RANGES];
    if (!start || budget->saves_no_writes || __builtin_memcmp(recent, &range, sizeof range) == 0)
        return;
    lock_for(tape);
    save_range(budget, WRITTEN, range);
    unlock_for(tape);
    *recent = range;
}

__attribute__((noinline)) void __ad_budget_writes_anew(Tape *tape, char *start, size_t bytes) {
    Budget *budget = budget_of(tape);
    if (budget->saves_no_writes)
        return;
    uintptr_t number = (uintptr_t)start / LINE_BYTES;
    RecentLine *line = &__ad_recent.lines[number % RECENT_LINES];
    lock_for(tape);
    save_bytes(budget, WRITTEN, start, bytes);
    const uint64_t *saved = __ad_journal_bits(&budget->epoch->journal, start);
    *line = (RecentLine){number, generation_of(budget), {0}};
    if (saved)
        __builtin_memcpy(line->saved, saved, sizeof line->saved);
    else if (__ad_heap_is_fresh(budget, start - (uintptr_t)start % LINE_BYTES, LINE_BYTES))
        __builtin_memset(line->saved, UINT8_MAX, sizeof line->saved);
    unlock_for(tape);
}

/* For a store whose addresses are not known before its loop. */
INLINED void __ad_budget_writes_scalar(Tape *tape, char *start, size_t bytes) {
    uintptr_t address = (uintptr_t)start, number = address / LINE_BYTES;
    const RecentLine *line = &__ad_recent.lines[number % RECENT_LINES];
    uint64_t saved = line->saved[address / WORD_BYTES % WORDS] >> address % WORD_BYTES;
    if (__builtin_expect(line->number != number ||
                             line->generation != generation_of(budget_of(tape)) ||
                             bytes >= WORD_BYTES || ~saved << (WORD_BYTES - bytes),
                         0))
        __ad_budget_writes_anew(tape, start, bytes);
}

/* A rule's table is saved whole at each call, which would cost a search for each of its lines. */
static bool was_just_read(const Range *range) {
    enum { RECENT_TABLES = 8 };
    static _Thread_local Range tables[RECENT_TABLES];
    Range *recent = &tables[hash_of(range->start) % RECENT_TABLES];
    bool is_same = __builtin_memcmp(recent, range, sizeof *range) == 0;
    *recent = *range;
    return is_same;
}

/* For memory that others may change before the rerun. */
void __ad_budget_reads(Tape *tape, char *start, size_t count, size_t stride, size_t bytes) {
    Budget *budget = budget_of(tape);
    Range range = {start, count, stride, bytes, generation_of(budget)};
    if (!start || budget->is_rerun || (bytes > LINE_BYTES && was_just_read(&range)))
        return;
    lock_for(tape);
    save_range(budget, READ, range);
    unlock_for(tape);
}

/* Making room may close a gap, so that is looked for again. */
static void save_far(Budget *budget, Use use, FarRange range) {
    for (FarRange gap = range; __ad_far_find_gap(journal_for(budget, use)->far, &gap);
         gap = range) {
        if (use == WRITTEN && __ad_heap_is_fresh(budget, range.start, range.bytes))
            return;
        bool has_room = __ad_budget_used(budget) + cost_of_range(gap.bytes) <= budget->limit;
        __ad_budget_make_room(budget, cost_of_range(gap.bytes));
        if (has_room)
            __ad_far_save(&journal_for(budget, use)->far, &budget->used, gap);
    }
}

void __ad_budget_save_far(void *tape, const FarMemory *memory, char *start, size_t bytes,
                          bool is_written) {
    save_far(budget_of(tape), is_written ? WRITTEN : READ,
             (FarRange){NULL, memory, start, bytes, NULL});
}

bool __ad_budget_saves_reads(const void *tape) {
    return budget_of(tape)->is_split && !budget_of(tape)->is_rerun;
}

void __ad_budget_share_with(void *tape, void (*drain)(void)) { budget_of(tape)->drain = drain; }

/* Memory that ends with the step, but is used through a pointer that may also lead elsewhere. */
void __ad_budget_transient(Tape *tape, char *start, size_t bytes) {
    Budget *budget = budget_of(tape);
    Transient *transient = __ad_tape_allocate(tape, 1, sizeof *transient);
    lock_for(tape);
    *transient = (Transient){budget->transients, start, bytes};
    budget->transients = transient;
    unlock_for(tape);
}

void __ad_budget_forget_transients(Budget *budget) {
    if (budget->transients)
        __ad_budget_forget_recent(budget);
    for (; budget->transients; budget->transients = budget->transients->next) {
        const Transient *transient = budget->transients;
        __ad_journal_forget(&budget->epoch->journal, transient->start, transient->bytes);
        __ad_journal_forget(&budget->outcome, transient->start, transient->bytes);
    }
}

void __ad_budget_save_outcome(Budget *budget, char *start, size_t bytes) {
    save_bytes(budget, READ, start, bytes);
}

static const FarRange *unsaved_far_range(const Budget *budget) {
    for (const Epoch *epoch = budget->epoch; epoch; epoch = epoch->older)
        for (const FarRange *range = epoch->journal.far; range; range = range->next)
            if (__ad_far_find_gap(budget->outcome.far, (FarRange[]){*range}))
                return range;
    return NULL;
}

/* Making room may remove any epoch but the first, so the copying then starts over. */
void __ad_budget_keep_outcome(Budget *budget) {
    drain_device(budget);
    __ad_far_renew(budget->outcome.far, false);
    for (const FarRange *range = NULL; (range = unsaved_far_range(budget));)
        save_far(budget, READ, *range);
    /* A block may have changed since it was read, and be in no journal because it was fresh. */
    __ad_journal_save_like(&budget->outcome, &budget->outcome, SIZE_MAX);
    __ad_heap_save_borrowed(budget);
    for (const Epoch *epoch = budget->epoch; epoch;) {
        size_t limit = budget->limit - (__ad_budget_used(budget) - budget->used);
        bool fits = __ad_journal_save_like(&budget->outcome, &epoch->journal, limit);
        __ad_budget_make_room(budget, fits ? 0 : __ad_journal_growth(&budget->outcome));
        if (!fits)
            __ad_budget_free_spares(budget, SIZE_MAX);
        epoch = fits ? epoch->older : budget->epoch;
    }
}
