/* What a forward sweep records of its teams: a tape for each thread, which serves all regions, and
 * the order in which threads took their turns at locks.
 *
 * Runs and turns pass through generated code as integers, so that an outer derivative sees no memory
 * in them. */
#include "runtime/contexts/undo.h"
#include "runtime/failure.h"
#include "runtime/tape.h"
#include "runtime/threads/team.h"

#include <stdint.h>
#include <stdlib.h>

typedef struct {
    _Alignas(CACHE_LINE) atomic_long now; /* counts up in the forward sweep, and down in reverse */
} Clock;

typedef struct {
    _Alignas(CACHE_LINE) Tape tape;
    Clock *clock;       /* of the current region; null if the thread is alone there */
    const Member *user; /* stands for the thread that wrote it last */
    Seat seat;
} Child;

/* A larger team gets new tapes, and the old ones stay until the parent is released. */
struct Children {
    int count;
    int last_size; /* of the team that ran last */
    Clock clock;
    Child each[];
};

/* One run of a region. */
typedef struct {
    Clock *clock; /* null inside another team, whose clock orders these turns too */
    long end;
    int size;
} Run;

typedef struct {
    Clock *clock;
    long time;
} Turn;

static void *from_handle(intptr_t handle) {
    return (void *)handle; /* NOLINT(performance-no-int-to-ptr) */
}

static Clock *clock_of(const Tape *tape) {
    return tape->is_child ? ((const Child *)tape)->clock : NULL;
}

Seat __ad_team_seat(const Tape *tape) {
    return tape->is_child ? ((const Child *)tape)->seat : (Seat){0};
}

static void free_chunk(Keeper *keeper, Chunk *chunk) {
    (void)keeper;
    free(chunk);
}

/* A thread that kept the chunks of others would gather more with each call. */
static void release_own_share(void *all) {
    Children *children = all;
    Keeper nobody = {.give = free_chunk};
    for (int i = __ad_member.index; i < children->count; i += __ad_member.size) {
        Child *child = &children->each[i];
        if (child->user != &__ad_member && !child->tape.keeper)
            child->tape.keeper = &nobody;
        __ad_tape_release(&child->tape);
    }
}

size_t __ad_team_tape_bytes(const Children *children) {
    size_t bytes = 0;
    for (int i = 0; i < children->count; i++)
        bytes += __ad_tape_bytes(&children->each[i].tape);
    return bytes;
}

/* Each thread keeps the chunks that it used, for its next call; or else the budget does. */
static void release_children(void *all) {
    Children *children = all;
    int used = 0;
    for (int i = 0; i < children->count; i++)
        if (children->each[i].tape.keeper)
            __ad_tape_release(&children->each[i].tape);
        else if (children->each[i].tape.chunks)
            used = i + 1;
    if (used)
        __ad_team_fork(release_own_share, all, used > 1 ? children->count : 1, false);
}

static Children *new_children(Tape *tape, int count) {
    char *memory =
        __ad_tape_allocate(tape, 1, CACHE_LINE + sizeof(Children) + (size_t)count * sizeof(Child));
    Children *children = (Children *)(memory + -(uintptr_t)memory % CACHE_LINE);
    children->count = count;
    atomic_init(&children->clock.now, 0);
    for (int i = 0; i < count; i++)
        children->each[i] =
            (Child){.tape = {.siblings = children, .is_child = true, .keeper = tape->keeper}};
    __ad_tape_free_with(tape, children, release_children);
    return children;
}

/* Before a team of up to `size` threads starts. */
void __ad_team_prepare(Tape *tape, int size) {
    __ad_undo_expect_threads(tape);
    if (!tape->children || tape->children->count < size)
        tape->children = new_children(tape, size);
}

/* On each of its threads. It is inlined into the function that the thread starts with, and tells that frame. */
INLINED Tape *__ad_team_tape(const Tape *tape) {
    Child *child = &tape->children->each[__ad_member.index];
    Clock *outer = clock_of(tape);
    child->clock = outer || __ad_member.size == 1 ? outer : &tape->children->clock;
    child->tape.map = tape->map;
    child->tape.graph = tape->graph;
    child->tape.undo = tape->undo;
    if (tape->undo)
        __ad_undo_add_thread(tape->undo, (uintptr_t)__builtin_frame_address(0));
    child->tape.overlaps = tape->overlaps;
    child->user = &__ad_member;
    Seat parent = __ad_team_seat(tape);
    uint32_t team = tape->is_child ? parent.team * 4099 + (uint32_t)parent.index + 1 : 0;
    child->seat = (Seat){team, __ad_member.index, __ad_member.size};
    if (__ad_member.index == 0)
        tape->children->last_size = __ad_member.size;
    return &child->tape;
}

/* Before a task is created. */
void __ad_task_prepare(Tape *tape) {
    __ad_undo_expect_threads(tape);
    if (!tape->siblings && can_defer())
        tape->siblings = new_children(tape, omp_get_num_threads());
}

/* In the task. Tasks of one thread share its tape, as they change places only between allocations. */
INLINED Tape *__ad_task_tape(Tape *tape) {
    if (!can_defer())
        return tape;
    Child *child = &tape->siblings->each[omp_get_thread_num()];
    if (child->user != &__ad_member) {
        child->user = &__ad_member;
        child->tape.map = tape->map;
        child->tape.graph = tape->graph;
        child->tape.undo = tape->undo;
    }
    if (tape->undo)
        __ad_undo_add_thread(tape->undo, (uintptr_t)__builtin_frame_address(0));
    if (child->tape.overlaps != tape->overlaps)
        child->tape.overlaps = tape->overlaps;
    return &child->tape;
}

/* After the team has ended. */
intptr_t __ad_team_record(Tape *tape) {
    Children *children = tape->children;
    Run *run = __ad_tape_allocate(tape, 1, sizeof *run);
    *run = (Run){clock_of(tape) ? NULL : &children->clock,
                 atomic_load_explicit(&children->clock.now, memory_order_relaxed),
                 children->last_size};
    return (intptr_t)run;
}

/* Before its reverse sweep. Returns how many threads that needs. */
int __ad_team_rewind(intptr_t handle) {
    const Run *run = from_handle(handle);
    if (run->clock)
        atomic_store_explicit(&run->clock->now, run->end, memory_order_relaxed);
    return run->size;
}

intptr_t __ad_team_turn(Tape *tape) {
    Clock *clock = clock_of(tape);
    if (!clock)
        return 0;
    Turn *turn = __ad_tape_allocate(tape, 1, sizeof *turn);
    *turn = (Turn){clock, atomic_fetch_add_explicit(&clock->now, 1, memory_order_relaxed)};
    return (intptr_t)turn;
}

/* Returns when the reverse sweep has passed all later turns. */
void __ad_team_await(intptr_t handle) {
    const Turn *turn = from_handle(handle);
    if (!turn)
        return;
    unsigned rounds = 0;
    while (atomic_load_explicit(&turn->clock->now, memory_order_acquire) != turn->time + 1)
        wait_a_little(&rounds);
    atomic_store_explicit(&turn->clock->now, turn->time, memory_order_release);
}
