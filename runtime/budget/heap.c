/* Allocation in steps that run more than once.
 *
 * A freed block stays while a kept tape or a checkpoint can reach it. Rolling back frees what was
 * allocated since, but *parks* what the reverse sweep has met, since its shadow holds adjoints: the
 * rerun, which allocates in the same order, gets that again. */
#include "runtime/budget/budget.h"
#include "runtime/contexts/pointer_table.h"
#include "runtime/failure.h"

#include <malloc.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define THREADS_ALLOCATE                                                                           \
    "libad: error: ad_budget cannot rerun a parallel region whose active allocations outlive it\n" \
    "  way out: allocate that memory outside the region"

typedef void Release(void *memory);

struct Block {
    char *start;
    size_t bytes;
    Release *release;
    uint64_t serial, born, died; /* the last two are steps */
    bool is_shadow, is_freed, is_of_thread;
    bool must_stay;            /* at its address, since the program computes with that */
    bool can_be_left, is_left; /* to the program, when the call returns */
    Block *older, *newer;
    Block *next; /* among the freed, or the parked */
};

enum { TREE_NODE_BYTES = 32 };

static int compare(const void *first, const void *second) {
    const Block *a = first, *b = second;
    if ((uintptr_t)a->start < (uintptr_t)b->start)
        return (uintptr_t)b->start - (uintptr_t)a->start < a->bytes ? 0 : -1;
    return a->start == b->start || (uintptr_t)a->start - (uintptr_t)b->start < b->bytes ? 0 : 1;
}

static Block *block_around(Heap *heap, const char *address) {
    Block **node = (Block **)tfind(&(Block){.start = (char *)address}, &heap->by_address, compare);
    return node ? *node : NULL;
}

static void add_live_bytes(Heap *heap, size_t bytes) {
    heap->live_bytes += bytes;
    if (heap->live_bytes > heap->most_live_bytes)
        heap->most_live_bytes = heap->live_bytes;
}

static void enlist(Budget *budget, Block *block) {
    Heap *heap = &budget->heap;
    __ad_fail_if(!tsearch(block, &heap->by_address, compare), NO_MEMORY);
    block->serial = budget->now.blocks++;
    block->born = budget->now.step;
    block->older = heap->newest;
    block->newer = NULL;
    if (heap->newest)
        heap->newest->newer = block;
    heap->newest = block;
    add_live_bytes(heap, block->bytes);
}

static void delist(Heap *heap, Block *block) {
    tdelete(block, &heap->by_address, compare);
    *(block->newer ? &block->newer->older : &heap->newest) = block->older;
    if (block->older)
        block->older->newer = block->newer;
    heap->live_bytes -= block->is_freed ? 0 : block->bytes;
    heap->fresh[0] = heap->fresh[1] = NULL;
}

static void add_block(const Tape *tape, Block model) {
    Budget *budget = budget_of(tape);
    lock_for(tape);
    Block *block = __ad_budget_allocate(budget, sizeof *block + TREE_NODE_BYTES);
    *block = model;
    block->release = block->release ? block->release : free;
    block->is_of_thread = tape->is_child;
    budget->heap.bytes += block->bytes;
    enlist(budget, block);
    __ad_budget_make_room(budget, 0);
    unlock_for(tape);
}

static void destroy(Budget *budget, Block *block) {
    if (!block->is_left) {
        /* `realloc` reads all that the block can hold. */
        size_t bytes = block->release == free ? malloc_usable_size(block->start) : block->bytes;
        __ad_journal_forget(&budget->outcome, block->start, bytes);
        if (block->is_shadow && budget->own_tape->map)
            __ad_pointers_disown(budget->own_tape, block->start, block->bytes);
        block->release(block->start);
    }
    __ad_budget_forget_recent(budget);
    budget->heap.bytes -= block->bytes;
    __ad_budget_deallocate(budget, block, sizeof *block + TREE_NODE_BYTES);
}

void *__ad_budget_parked(const Tape *tape) {
    Budget *budget = budget_of(tape);
    Block *parked = tape->is_child ? NULL : budget->heap.parked;
    if (!parked || parked->serial != budget->now.blocks)
        return NULL;
    budget->heap.parked = parked->next;
    enlist(budget, parked);
    return parked->start;
}

/* Returns the memory to use. `release` is null for the C library's. */
void *__ad_budget_allocated(Tape *tape, void *memory, size_t bytes, Release *release,
                            int has_contents, int must_stay) {
    char *parked = memory ? __ad_budget_parked(tape) : NULL;
    if (parked && has_contents)
        memcpy(parked, memory, bytes);
    if (parked)
        (release ? release : free)(memory);
    else if (memory)
        add_block(tape,
                  (Block){memory, bytes, release, .can_be_left = true, .must_stay = must_stay});
    return parked ? parked : memory;
}

void __ad_budget_add_shadow(const Tape *tape, void *memory, size_t bytes, Release *release,
                            int is_callers) {
    add_block(tape, (Block){memory, bytes, release, .is_shadow = true, .can_be_left = is_callers});
}

void *__ad_budget_shadow(Tape *tape, const void *primal, size_t bytes, void *(*allocate)(size_t),
                         Release *release, int is_callers) {
    char *parked = primal ? __ad_budget_parked(tape) : NULL;
    if (parked || !primal)
        return parked;
    char *memory = allocate ? allocate(bytes) : malloc(bytes);
    if (!memory)
        __ad_fail(NO_MEMORY);
    memset(memory, 0, bytes);
    __ad_budget_add_shadow(tape, memory, bytes, release, is_callers);
    return memory;
}

static void mark_freed(Budget *budget, Block *block) {
    block->is_freed = true;
    block->died = budget->now.step;
    block->next = budget->newest->freed;
    budget->newest->freed = block;
    budget->heap.live_bytes -= block->bytes;
    budget->now.weight += block->bytes + sizeof *block + TREE_NODE_BYTES + MALLOC_OVERHEAD;
}

/* What was there before the call is needed to the end, by the first checkpoint. */
void __ad_budget_free(Tape *tape, void *memory, Release *release) {
    Budget *budget = budget_of(tape);
    lock_for(tape);
    Block *block = memory ? block_around(&budget->heap, memory) : NULL;
    if (block)
        mark_freed(budget, block);
    else if (!budget->is_rerun)
        __ad_tape_free_with(budget->own_tape, memory, release ? release : free);
    unlock_for(tape);
}

/* The bytes from `address` to the end of its block, for a write of unknown length. */
size_t __ad_budget_rest_of_block(Tape *tape, const char *address) {
    lock_for(tape);
    const Block *block = block_around(&budget_of(tape)->heap, address);
    size_t rest = block ? (size_t)(block->start + block->bytes - address) : 0;
    unlock_for(tape);
    return rest;
}

/* A shadow may be parked, and must then have the pointers that it was allocated with. */
static bool is_fresh_in(const Block *block, const Epoch *epoch) {
    return block && !block->is_shadow && block->born >= epoch->start.step;
}

static bool holds(const Block *block, const char *address, size_t bytes) {
    return block && bytes <= block->bytes &&
           (uintptr_t)address - (uintptr_t)block->start <= block->bytes - bytes;
}

bool __ad_heap_is_fresh(Budget *budget, const char *address, size_t bytes) {
    const Block **known = budget->heap.fresh;
    const Block *block = holds(known[0], address, 1)   ? known[0]
                         : holds(known[1], address, 1) ? known[1]
                                                       : block_around(&budget->heap, address);
    if (block && block != known[0]) {
        known[1] = known[0];
        known[0] = block;
    }
    return holds(block, address, bytes) && is_fresh_in(block, budget->epoch);
}

void __ad_heap_forget_fresh(Budget *budget, Epoch *epoch) {
    for (Block *block = budget->heap.newest; block && block->born >= epoch->start.step;
         block = block->older)
        if (is_fresh_in(block, epoch))
            __ad_journal_forget(&epoch->journal, block->start, block->bytes);
}

void __ad_heap_settle(Budget *budget, Block *freed) {
    for (Block *next = NULL; freed; freed = next) {
        next = freed->next;
        Epoch *epoch = budget->epoch;
        while (epoch->start.step > freed->died)
            epoch = epoch->older;
        if (freed->born < epoch->start.step) {
            freed->next = epoch->held;
            epoch->held = freed;
            continue;
        }
        __ad_journal_forget(&epoch->journal, freed->start, freed->bytes);
        delist(&budget->heap, freed);
        destroy(budget, freed);
    }
}

/* They count as live only once those that were allocated in their place are gone. */
void __ad_heap_revive(Budget *budget, Block *freed) {
    for (; freed; freed = freed->next) {
        freed->is_freed = false;
        budget->heap.live_bytes += freed->bytes;
    }
}

void __ad_heap_save_borrowed(Budget *budget) {
    for (const Block *block = budget->heap.newest; block; block = block->older)
        if (block->is_left && block->must_stay)
            __ad_budget_save_outcome(budget, block->start, block->bytes);
}

void __ad_heap_leave_survivors(Budget *budget) {
    for (Block *block = budget->heap.newest; block; block = block->older)
        block->is_left = block->can_be_left && !block->is_freed;
}

/* A rerun leaves alone what the program now owns, if it can work in other memory. */
static bool is_needed_again(const Block *block, uint64_t frontier) {
    if (!block->is_shadow && !block->must_stay && (block->is_left || block->is_of_thread))
        return false;
    return block->is_left || block->born < frontier;
}

void __ad_heap_roll_back(Budget *budget, uint64_t step, uint64_t frontier) {
    Heap *heap = &budget->heap;
    while (heap->newest && heap->newest->born >= step) {
        Block *block = heap->newest;
        delist(heap, block);
        if (is_needed_again(block, frontier)) {
            __ad_fail_if(block->is_of_thread && frontier, THREADS_ALLOCATE);
            block->next = heap->parked;
            heap->parked = block;
        } else {
            destroy(budget, block);
        }
    }
}

void __ad_heap_close(Budget *budget) {
    Heap *heap = &budget->heap;
    __ad_heap_roll_back(budget, 0, 0);
    for (Block *next = NULL; heap->parked; heap->parked = next) {
        next = heap->parked->next;
        destroy(budget, heap->parked);
    }
}
