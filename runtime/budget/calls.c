/* A call under `AD_RERUN` is one step, with no limit and no schedule. Its first run leaves only what
 * it has read on the caller's tape. The reverse sweep puts that back for a moment, and reruns it. */
#include "runtime/budget/budget.h"
#include "runtime/failure.h"

#include <stdlib.h>
#include <string.h>

#define STILL_OPEN                                                                                 \
    "libad: error: a function under AD_RERUN returns before a receive of its own is complete\n"    \
    "  way out: wait for the request in that function"

typedef struct Piece {
    struct Piece *next;
    char *address;
    size_t count;
    char bytes[];
} Piece;

typedef struct {
    Piece *pieces;
    ShadowMap *map;
    size_t log_bytes;
    char log[];
} Inputs;

typedef struct {
    Tape tape; /* first, so that generated code can take one for the other */
    Budget budget;
    Epoch epoch;
    Tape *outer_step;
} Call;

static Call *open_call(bool is_rerun, ShadowMap *map) {
    Call *call = malloc(sizeof *call);
    if (!call)
        __ad_fail(NO_MEMORY);
    Budget *budget = &call->budget;
    *call = (Call){.tape = {.keeper = &budget->keeper, .map = map},
                   .budget = {.limit = SIZE_MAX,
                              .is_rerun = is_rerun,
                              .saves_no_writes = !is_rerun,
                              .epoch = &call->epoch,
                              .outcome.meter = &budget->used},
                   .epoch.journal.meter = &budget->used};
    __ad_budget_forget_recent(budget);
    call->outer_step = __ad_enter_step(&call->tape);
    return call;
}

/* `tape` is the caller's. */
Call *__ad_call_start(Tape *tape) {
    Call *call = open_call(false, tape->map);
    call->budget.own_tape = tape;
    call->tape.overlaps = tape->overlaps;
    return call;
}

typedef struct {
    Tape *tape;
    Inputs *inputs;
} Packing;

static void pack(void *context, char *address, const char *bytes, size_t count) {
    const Packing *packing = context;
    Piece *piece = __ad_tape_allocate(packing->tape, 1, sizeof *piece + count);
    *piece = (Piece){packing->inputs->pieces, address, count};
    memcpy(piece->bytes, bytes, count);
    packing->inputs->pieces = piece;
}

Inputs *__ad_call_finish(Call *call) {
    Budget *budget = &call->budget;
    Tape *tape = budget->own_tape;
    __ad_enter_step(call->outer_step);
    __ad_fail_if(budget->open_count, STILL_OPEN);
    __ad_budget_forget_transients(budget);
    __ad_tape_release(&call->tape);
    Inputs *inputs = __ad_tape_allocate(tape, 1, sizeof *inputs + budget->log.length);
    *inputs = (Inputs){NULL, tape->map, budget->log.length};
    if (inputs->log_bytes)
        memcpy(inputs->log, budget->log.window, inputs->log_bytes);
    __ad_journal_visit(&budget->outcome, pack, &(Packing){tape, inputs});
    __ad_journal_clear(&budget->outcome);
    __ad_log_close(&budget->log);
    free(call);
    return inputs;
}

Call *__ad_call_start_again(Inputs *inputs) {
    Call *call = open_call(true, inputs->map);
    call->budget.log =
        (Log){.window = inputs->log, .filled = inputs->log_bytes, .length = inputs->log_bytes};
    for (const Piece *piece = inputs->pieces; piece; piece = piece->next)
        if (memcmp(piece->address, piece->bytes, piece->count) != 0) {
            __ad_journal_save(&call->epoch.journal, piece->address, piece->count);
            memcpy(piece->address, piece->bytes, piece->count);
        }
    return call;
}

/* Comes after the call's own reverse sweep. */
void __ad_call_finish_again(Call *call) {
    __ad_enter_step(call->outer_step);
    __ad_budget_forget_transients(&call->budget);
    __ad_journal_restore(&call->epoch.journal);
    __ad_tape_release(&call->tape);
    free(call);
}
