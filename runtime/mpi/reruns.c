/* Under a budget, a step that runs again does not communicate. The plugin skips MPI's calls and those
 * that describe a message. Here the description and what was received come back from the log.
 *
 * So each rank reruns what it likes, when it likes. Only adjoints travel in the reverse sweep, in the
 * order that they have without a budget. */
#include "runtime/mpi/state.h"

/* The messages that the running step has opened and not exchanged, the newest first. */
_Thread_local Message *__ad_mpi_opened;

bool __ad_mpi_is_rerun(void) { return __ad_running_step() && __ad_is_rerun(__ad_running_step()); }

void __ad_mpi_note_open(Message *message) {
    if (!__ad_running_step())
        return;
    message->opened_before = __ad_mpi_opened;
    __ad_mpi_opened = message;
    __ad_budget_count_open(__ad_running_step(), 1);
}

/* A message is known by its place among the open ones. */
Message *__ad_mpi_replay_choice(Message *chosen) {
    if (!__ad_running_step())
        return chosen;
    size_t place = 0;
    for (Message *open = __ad_mpi_opened; open && open != chosen; open = open->opened_before)
        place++;
    __ad_replay_bytes(__ad_running_step(), &place, sizeof place);
    Message *found = __ad_mpi_opened;
    for (; found && place; place--)
        found = found->opened_before;
    if (chosen && !found)
        __ad_fail_at(chosen->site, "this receive was posted before the code that is rerun",
                     "post it and wait for it in the same function, or leave out AD_RERUN");
    return found;
}

/* Null stays null. */
static void *replay_array(void *tape, void *array, size_t bytes) {
    if (!array)
        return NULL;
    array = __ad_is_rerun(tape) ? resized(NULL, bytes) : array;
    __ad_replay_bytes(tape, array, bytes);
    return array;
}

static void drop_kept_channel(void *channel) { __ad_mpi_drop_channel(channel); }

static void replay_description(void *tape, Message *message) {
    Binding *bindings = message->bindings;
    size_t binding_count = message->binding_count, references = message->references;
    char *output = message->output;
    __ad_replay_bytes(tape, message, sizeof *message);
    message->references = references;
    message->bindings = bindings;
    message->binding_count = binding_count;
    message->output = output;
    for (Buffer *side = message->sides; side <= &message->sides[OUTPUT]; side++) {
        side->layout.runs =
            replay_array(tape, side->layout.runs, side->layout.run_count * sizeof(Run));
        side->block_counts = replay_array(tape, side->block_counts, message->size * sizeof(size_t));
    }
    message->winners = replay_array(tape, message->winners, message->winner_count * sizeof(int));
    if (message->channel &&
        (__ad_is_rerun(tape) || __ad_budget_keep(tape, message->channel, drop_kept_channel)))
        message->channel->references++;
}

static void replay_output(void *tape, Message *message) {
    size_t count = message->received.run_count;
    Run *runs = replay_array(tape, message->received.runs, count * sizeof(Run));
    size_t bytes = 0;
    for (const Run *run = runs; run < runs + count; run++)
        bytes += run->count * run->repeats;
    char *memory = __ad_mpi_stage(message->output, runs, bytes);
    for (const Run *run = runs; run < runs + count; run++)
        for (ptrdiff_t i = 0; i < (ptrdiff_t)run->repeats; i++)
            __ad_replay_bytes(tape, memory + run->offset + i * run->stride, run->count);
    __ad_mpi_unstage(message->output, memory, runs, __ad_is_rerun(tape) ? bytes : 0);
    free(runs);
}

void __ad_mpi_replay(Message *message) {
    void *tape = __ad_running_step();
    if (!tape)
        return;
    Message **link = &__ad_mpi_opened;
    while (*link != message)
        link = &(*link)->opened_before;
    *link = message->opened_before;
    __ad_budget_count_open(tape, -1);
    replay_description(tape, message);
    replay_output(tape, message);
    /* The tape holds the message, and so must pay for it. */
    size_t runs = message->sides[INPUT].layout.run_count + message->sides[OUTPUT].layout.run_count;
    ad_allocate(tape, sizeof *message + message->binding_count * sizeof(Binding) +
                          runs * sizeof(Run) + message->winner_count * sizeof(int));
}
