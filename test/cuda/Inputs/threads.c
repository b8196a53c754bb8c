/* Runs the blocks of a launch from the last to the first, one at a time or, with EMULATOR_PAIRS, two by turns.
 * Each thread runs until it waits or is switched at random. When none can, the meetings that are complete end. */
#include "threads.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 18, SWITCH_ONE_IN = 16 };

typedef enum { RUNNING, AT_BARRIER, AT_WARP, AT_ACTIVE_MASK, EXITED } State;

typedef struct {
    ucontext_t context;
    Moment moment;
    State state;
    const void *site; /* or the name of a warp's operation */
    uint32_t mask;
    uint64_t value; /* what it brings to a meeting, and what it takes from a barrier */
    Exchange exchange;
} Thread;

static const Launch *launch;
static Thread all_threads[2 * MOST_THREADS], *current;
static Thread *threads = all_threads; /* of the running block */
static unsigned thread_count;
static char *stacks;
static ucontext_t scheduler;

const Launch *current_launch(void) { return launch; }
Moment current_moment(void) { return current->moment; }

static char *stack_of(const Thread *thread) {
    return stacks + (thread - all_threads) * STACK_BYTES;
}

bool is_on_own_stack(const void *address) {
    return (uintptr_t)address - (uintptr_t)stack_of(current) < STACK_BYTES;
}

static unsigned random_below(unsigned limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % limit;
}

static void wait_as(State state, const void *site, uint32_t mask, uint64_t value) {
    current->state = state;
    current->site = site;
    current->mask = mask;
    current->value = value;
    swapcontext(&current->context, &scheduler);
}

void maybe_switch_threads(void) {
    if (random_below(SWITCH_ONE_IN) == 0)
        wait_as(RUNNING, NULL, 0, 0);
}

unsigned meet_block(const void *site, bool vote) {
    wait_as(AT_BARRIER, site, 0, vote);
    current->moment.barriers++;
    current->moment.warp_barriers = 0;
    return (unsigned)current->value;
}

const Exchange *meet_warp(uint32_t mask, const char *operation, uint64_t value) {
    if (!(mask >> current->moment.thread % WARP & 1))
        emulator_fail("%s: a lane is not in its own mask for %s", launch->kernel->name, operation);
    wait_as(AT_WARP, operation, mask, value);
    return &current->exchange;
}

void synchronise_warp(uint32_t mask) {
    const Exchange *met = meet_warp(mask, "__syncwarp", current->moment.warp_barriers);
    for (unsigned lane = 0; lane < WARP; lane++)
        if (met->present >> lane & 1 && met->values[lane] >= current->moment.warp_barriers)
            current->moment.warp_barriers = (unsigned)met->values[lane] + 1;
}

uint32_t converged_lanes(const void *site) {
    wait_as(AT_ACTIVE_MASK, site, UINT32_MAX, 0);
    return current->exchange.present;
}

/* Lets the lanes go on that wait for the same as `first`, if none is missing. */
static bool release_lanes(unsigned first) {
    Thread like = threads[first], *warp = &threads[first - first % WARP];
    Exchange exchange = {0};
    for (unsigned lane = 0; lane < WARP; lane++) {
        const Thread *other = &warp[lane];
        exchange.values[lane] = UINT64_MAX;
        if (!(like.mask >> lane & 1) || other >= threads + thread_count || other->state == EXITED)
            continue;
        if (other->state == like.state && other->site == like.site && other->mask == like.mask) {
            exchange.present |= 1U << lane;
            exchange.values[lane] = other->value;
        } else if (like.state == AT_WARP) {
            return false;
        }
    }
    for (unsigned lane = 0; lane < WARP; lane++)
        if (exchange.present >> lane & 1) {
            warp[lane].exchange = exchange;
            warp[lane].state = RUNNING;
        }
    return true;
}

static bool release_warps(State state) {
    bool any = false;
    for (unsigned i = 0; i < thread_count; i++)
        any |= threads[i].state == state && release_lanes(i);
    return any;
}

static bool release_barrier(void) {
    const void *site = NULL;
    unsigned votes = 0, waiting = 0;
    for (Thread *thread = threads; thread < threads + thread_count; thread++) {
        if (thread->state == EXITED)
            continue;
        if (thread->state != AT_BARRIER || (site && thread->site && thread->site != site))
            emulator_fail("%s: its threads wait for each other in different places",
                          launch->kernel->name);
        site = thread->site ? thread->site : site;
        votes += (unsigned)thread->value;
        waiting++;
    }
    for (Thread *thread = threads; thread < threads + thread_count; thread++)
        if (thread->state == AT_BARRIER) {
            thread->state = RUNNING;
            thread->value = votes;
        }
    return waiting > 0;
}

static bool run_each_once(void) {
    bool any = false;
    unsigned start = random_below(thread_count);
    for (unsigned i = 0; i < thread_count; i++) {
        current = &threads[(start + i) % thread_count];
        if (current->state == RUNNING) {
            swapcontext(&scheduler, &current->context);
            any = true;
        }
    }
    return any;
}

static void run_thread(void) {
    launch->kernel->run(launch->arguments);
    current->state = EXITED;
}

static void start_block(unsigned block) {
    poison_shared_memory();
    for (unsigned i = 0; i < thread_count; i++) {
        Thread *thread = &threads[i];
        thread->moment = (Moment){.block = block, .thread = i};
        thread->state = RUNNING;
        getcontext(&thread->context);
        thread->context.uc_stack = (stack_t){.ss_sp = stack_of(thread), .ss_size = STACK_BYTES};
        thread->context.uc_link = &scheduler;
        makecontext(&thread->context, run_thread, 0);
    }
}

static bool advance_block(void) {
    return run_each_once() || release_warps(AT_WARP) || release_warps(AT_ACTIVE_MASK) ||
           release_barrier();
}

static void switch_blocks(void) {
    threads = threads == all_threads ? all_threads + MOST_THREADS : all_threads;
    exchange_blocks_memory();
}

void run_launch(const Launch *started) {
    if (!stacks)
        stacks = mmap(NULL, (size_t)2 * MOST_THREADS * STACK_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    launch = started;
    thread_count = launch->block.x * launch->block.y * launch->block.z;
    forget_accesses();
    for (unsigned left = launch->grid.x * launch->grid.y * launch->grid.z; left;) {
        bool is_pair = left > 1 && getenv("EMULATOR_PAIRS");
        start_block(left - 1);
        if (is_pair)
            switch_blocks(), start_block(left - 2);
        for (bool goes_on = true; goes_on;) {
            goes_on = advance_block();
            if (is_pair)
                switch_blocks(), goes_on |= advance_block(), switch_blocks();
        }
        for (int i = 0; i <= is_pair; i++)
            retire_block(--left);
    }
}
