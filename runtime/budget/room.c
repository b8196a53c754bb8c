/* What a budget holds, and what it gives up when it is full. Whatever is given up can be computed
 * again, so the result never depends on the schedule's estimates. */
#include "runtime/budget/budget.h"
#include "runtime/failure.h"

#include <stdio.h>
#include <stdlib.h>

enum { SMALLEST_CHUNK = 256, LARGEST_SHARED_CHUNK = 1 << 16 };

/* Memory that the program has freed counts only beyond the most that it ever held itself. */
size_t __ad_budget_used(const Budget *budget) {
    const Heap *heap = &budget->heap;
    return budget->used +
           (heap->bytes > heap->most_live_bytes ? heap->bytes - heap->most_live_bytes : 0);
}

static size_t chunk_cost(size_t bytes) { return sizeof(Chunk) + bytes + MALLOC_OVERHEAD; }

void __ad_budget_free_spares(Budget *budget, size_t enough) {
    size_t kept = budget->spare_bytes > enough ? budget->spare_bytes - enough : 0;
    for (Chunk **spare = budget->spares; budget->spare_bytes > kept;) {
        Chunk *chunk = *spare;
        if (!chunk) {
            spare++;
            continue;
        }
        *spare = chunk->next;
        budget->spare_bytes -= chunk_cost(chunk->bytes);
        __ad_budget_deallocate(budget, chunk, sizeof *chunk + chunk->bytes);
    }
}

static _Noreturn void fail_too_small(const Budget *budget, size_t bytes) {
    static _Thread_local char message[1024];
    size_t needed = __ad_budget_used(budget) + bytes;
    snprintf(message, sizeof message, "%s\n  budget: %zu bytes; needed so far: %zu",
             budget->too_small, budget->limit, needed);
    __ad_enter_step(NULL);
    __ad_fail(message);
}

void __ad_budget_make_room(Budget *budget, size_t bytes) {
    size_t wanted = 0;
    while ((wanted = __ad_budget_used(budget) + bytes) > budget->limit)
        if (budget->spare_bytes)
            __ad_budget_free_spares(budget, wanted - budget->limit);
        else if (budget->oldest != budget->newest)
            __ad_budget_drop_oldest(budget);
        else if (!__ad_budget_thin(budget))
            fail_too_small(budget, bytes);
    budget->peak = wanted > budget->peak ? wanted : budget->peak;
}

void *__ad_budget_allocate(Budget *budget, size_t bytes) {
    __ad_budget_make_room(budget, bytes + MALLOC_OVERHEAD);
    void *memory = malloc(bytes);
    if (!memory)
        __ad_fail(NO_MEMORY);
    budget->used += bytes + MALLOC_OVERHEAD;
    return memory;
}

void __ad_budget_deallocate(Budget *budget, void *memory, size_t bytes) {
    budget->used -= bytes + MALLOC_OVERHEAD;
    free(memory);
}

/* Chunks come in eight sizes for each power of two, so that a spare one fits again. */

static unsigned unit_shift(size_t bytes) { return 60 - (unsigned)__builtin_clzll(bytes); }

static size_t rounded(size_t bytes) {
    return ((bytes - 1) | (((size_t)1 << unit_shift(bytes)) - 1)) + 1;
}

static Chunk **spares_of(Budget *budget, size_t bytes) {
    unsigned shift = unit_shift(bytes);
    return &budget->spares[(size_t)8 * shift + (bytes >> shift) - 8];
}

/* Small records share a chunk, whose unused end is a small part of the stretch. */
static size_t shared_chunk(const Budget *budget) {
    size_t bytes = budget->newest ? (budget->now.weight - budget->newest->start.weight) / 8 : 0;
    bytes = bytes < LARGEST_SHARED_CHUNK ? bytes : LARGEST_SHARED_CHUNK;
    return bytes > SMALLEST_CHUNK ? (size_t)8 << unit_shift(bytes) : SMALLEST_CHUNK;
}

static Chunk *take_chunk(Tape *tape, size_t bytes) {
    Budget *budget = budget_of(tape);
    lock_for(tape);
    size_t least = shared_chunk(budget);
    __ad_fail_if(bytes > PTRDIFF_MAX / 2, NO_MEMORY);
    bytes = bytes > least ? rounded(bytes) : least;
    Chunk **spares = spares_of(budget, bytes), *chunk = *spares;
    if (chunk) {
        *spares = chunk->next;
        budget->spare_bytes -= chunk_cost(bytes);
    } else {
        chunk = __ad_budget_allocate(budget, sizeof *chunk + bytes);
        chunk->bytes = bytes;
    }
    budget->tape_bytes += chunk_cost(bytes);
    budget->now.weight += chunk_cost(bytes);
    unlock_for(tape);
    return chunk;
}

static void give_chunk(Keeper *keeper, Chunk *chunk) {
    Budget *budget = (Budget *)keeper;
    Chunk **spares = spares_of(budget, chunk->bytes);
    chunk->next = *spares;
    *spares = chunk;
    budget->tape_bytes -= chunk_cost(chunk->bytes);
    budget->spare_bytes += chunk_cost(chunk->bytes);
}

void *__ad_budget_charge(void *tape, size_t bytes) {
    Budget *budget = budget_of(tape);
    if (!budget || !budget->keeper.take)
        return NULL;
    __ad_budget_make_room(budget, bytes);
    budget->used += bytes;
    budget->tape_bytes += bytes;
    budget->now.weight += bytes;
    return budget;
}

void __ad_budget_refund(void *account, size_t bytes) {
    Budget *budget = account;
    if (!budget)
        return;
    budget->used -= bytes;
    budget->tape_bytes -= bytes;
}

void __ad_budget_open_stretch(Budget *budget) {
    Stretch *stretch = __ad_budget_allocate(budget, sizeof *stretch);
    *stretch = (Stretch){.tape.keeper = &budget->keeper,
                         .tape.map = budget->own_tape->map,
                         .older = budget->newest,
                         .start = budget->now};
    *(budget->newest ? &budget->newest->newer : &budget->oldest) = stretch;
    budget->newest = stretch;
    budget->now.weight += sizeof *stretch + MALLOC_OVERHEAD;
}

void __ad_budget_close_stretch(Budget *budget, Stretch *stretch) {
    *(stretch == budget->oldest ? &budget->oldest : &stretch->older->newer) = stretch->newer;
    *(stretch == budget->newest ? &budget->newest : &stretch->newer->older) = stretch->older;
    __ad_tape_release(&stretch->tape);
    __ad_budget_deallocate(budget, stretch, sizeof *stretch);
}

void __ad_budget_drop_oldest(Budget *budget) {
    __ad_heap_settle(budget, budget->oldest->freed);
    __ad_budget_close_stretch(budget, budget->oldest);
    budget->has_dropped_tape = true;
}

/* The first epoch's journal says little, as it lacks all that the function itself has allocated. */
static void note_size(Budget *budget, const Epoch *epoch) {
    size_t bytes = __ad_journal_bytes(&epoch->journal) + __ad_far_bytes(epoch->journal.far) +
                   sizeof *epoch + MALLOC_OVERHEAD;
    if (epoch->older || bytes > budget->epoch_bytes)
        budget->epoch_bytes = bytes;
}

void __ad_budget_checkpoint(Budget *budget) {
    Epoch *epoch = __ad_budget_allocate(budget, sizeof *epoch);
    if (budget->epoch)
        note_size(budget, budget->epoch);
    *epoch = (Epoch){budget->epoch, budget->now, {.meter = &budget->used}, NULL};
    budget->epoch = epoch;
    __ad_budget_forget_recent(budget);
}

uint64_t __ad_budget_thin(Budget *budget) {
    Epoch **chosen = NULL;
    uint64_t end = budget->now.weight, shortest = UINT64_MAX;
    for (Epoch **link = &budget->epoch; *link && (*link)->older; link = &(*link)->older) {
        uint64_t gap = end - (*link)->older->start.weight;
        if (gap <= shortest) {
            shortest = gap;
            chosen = link;
        }
        end = (*link)->start.weight;
    }
    if (!chosen)
        return 0;
    Epoch *epoch = *chosen;
    *chosen = epoch->older;
    __ad_journal_merge(&epoch->older->journal, &epoch->journal);
    __ad_heap_settle(budget, epoch->held);
    __ad_heap_forget_fresh(budget, epoch->older);
    __ad_budget_deallocate(budget, epoch, sizeof *epoch);
    return shortest;
}

void __ad_budget_roll_back(Budget *budget, const Moment *frontier) {
    drain_device(budget);
    for (;;) {
        Epoch *epoch = budget->epoch;
        note_size(budget, epoch);
        __ad_journal_restore(&epoch->journal);
        __ad_heap_revive(budget, epoch->held);
        epoch->held = NULL;
        if (epoch->start.step < frontier->step || !epoch->older)
            break;
        budget->epoch = epoch->older;
        __ad_budget_deallocate(budget, epoch, sizeof *epoch);
    }
    budget->now = budget->epoch->start;
    __ad_budget_check_workspaces(budget);
    __ad_budget_forget_recent(budget);
    __ad_heap_roll_back(budget, budget->now.step, frontier->step);
}

void __ad_budget_start(Budget *budget, size_t limit) {
    budget->keeper = (Keeper){take_chunk, give_chunk};
    budget->limit = limit;
    budget->outcome.meter = &budget->used;
    __ad_budget_checkpoint(budget);
}

void __ad_budget_finish(Budget *budget) {
    while (budget->newest)
        __ad_budget_close_stretch(budget, budget->newest);
    for (Epoch *older = NULL; budget->epoch; budget->epoch = older) {
        older = budget->epoch->older;
        __ad_journal_clear(&budget->epoch->journal);
        free(budget->epoch);
    }
    __ad_journal_clear(&budget->outcome);
    __ad_heap_close(budget);
    __ad_log_close(&budget->log);
    __ad_budget_free_spares(budget, SIZE_MAX);
}
