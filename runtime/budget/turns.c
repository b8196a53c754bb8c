/* Threads take turns at the log. The first run grants them as they come, and logs who took each and
 * where. A rerun grants them in that order. A thread holds the budget's lock during its turn. */
#include "runtime/budget/budget.h"
#include "runtime/threads/team.h"

#define OTHER_TEAM                                                                                 \
    "libad: error: a rerun was granted another number of threads than the first run\n"             \
    "  way out: turn OMP_DYNAMIC off, and call both halves at the same depth of parallel regions"

/* A turn in one word. What changes most often comes lowest, where the log is shortest. */
enum { SITE_SHIFT = 16, SIZE_SHIFT = 24, TEAM_SHIFT = 40 };
static const uint64_t site_bits = (uint64_t)0xff << SITE_SHIFT;

static uint64_t encode(Seat seat, size_t site) {
    return (uint64_t)seat.team << TEAM_SHIFT | (uint64_t)seat.size << SIZE_SHIFT |
           (site << SITE_SHIFT & site_bits) | (uint64_t)seat.index;
}

static uint64_t transfer_turn(Budget *budget, uint64_t turn) {
    Cursor *cursor = &budget->now.cursor;
    return cursor->turn = __ad_replay_guess(budget, turn, cursor->turn);
}

/* Whichever thread first waits for a turn reads whose it is. */
static uint64_t next_turn(Budget *budget) {
    uint64_t next = budget->next_turn;
    if (next)
        return next;
    take_lock(&budget->is_locked);
    if (!budget->next_turn)
        budget->next_turn = transfer_turn(budget, 0);
    next = budget->next_turn;
    drop_lock(&budget->is_locked);
    __ad_fail_if(!next, STRAYED);
    return next;
}

void __ad_replay_begin_turn(Tape *tape, size_t site) {
    if (!tape->is_child)
        return;
    Budget *budget = budget_of(tape);
    uint64_t own = encode(__ad_team_seat(tape), site), difference = 0;
    unsigned rounds = 0;
    while (budget->is_rerun && (difference = next_turn(budget) ^ own)) {
        __ad_fail_if(difference >> SIZE_SHIFT && !(difference >> TEAM_SHIFT), OTHER_TEAM);
        __ad_fail_if(!(difference & ~site_bits), STRAYED);
        wait_a_little(&rounds);
    }
    take_lock(&budget->is_locked);
    if (budget->is_rerun)
        budget->next_turn = 0;
    else
        transfer_turn(budget, own);
}

void __ad_replay_end_turn(Tape *tape) { unlock_for(tape); }
