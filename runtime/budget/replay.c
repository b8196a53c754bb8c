/* Values from outside: the first run logs them, and a rerun reads them back.
 *
 * Each place in the program guesses that its value is the same as last time. An entry is made only
 * where it is not: how many guesses were right since the last entry, and then the difference. */
#include "runtime/budget/budget.h"
#include "runtime/failure.h"

#include <string.h>

enum { DIGIT_BITS = 7, MORE_DIGITS = 1 << DIGIT_BITS };

/* Into the log in the first run, and out of it in a rerun. */
static void transfer(Budget *budget, void *memory, size_t bytes) {
    if (budget->is_rerun)
        __ad_log_read(&budget->log, budget->now.cursor.offset, memory, bytes);
    else
        __ad_log_write(budget, memory, bytes);
    budget->now.cursor.offset += bytes;
}

static uint64_t transfer_number(Budget *budget, uint64_t number) {
    uint64_t found = 0;
    for (unsigned shift = 0;; shift += DIGIT_BITS) {
        uint64_t rest = number >> shift;
        unsigned char digit = (unsigned char)(rest | (rest >= MORE_DIGITS ? MORE_DIGITS : 0));
        transfer(budget, &digit, 1);
        found |= (uint64_t)(digit % MORE_DIGITS) << shift;
        if (digit < MORE_DIGITS || shift + DIGIT_BITS >= 64)
            return found;
    }
}

/* Opens an entry where the first run says that it needs one, and in a rerun where that one did. */
static bool opens_entry(Budget *budget, bool is_needed) {
    Cursor *cursor = &budget->now.cursor;
    uint64_t offset = cursor->offset;
    if (budget->is_rerun)
        is_needed = offset != budget->log.length;
    if (is_needed && transfer_number(budget, cursor->guessed) == cursor->guessed) {
        cursor->guessed = 0;
        return true;
    }
    cursor->offset = offset;
    cursor->guessed++;
    return false;
}

uint64_t __ad_replay_guess(Budget *budget, uint64_t value, uint64_t guess) {
    return opens_entry(budget, value != guess) ? guess ^ transfer_number(budget, value ^ guess)
                                               : guess;
}

INLINED int __ad_is_rerun(const void *tape) { return budget_of(tape)->is_rerun; }

void __ad_replay_value(void *tape, void *value, size_t bytes, size_t site) {
    Budget *budget = budget_of(tape);
    for (size_t done = 0; done < bytes; done += sizeof(uint64_t), site++) {
        uint64_t word = 0, *guess = &budget->now.cursor.guesses[site % GUESSES];
        size_t piece = bytes - done < sizeof word ? bytes - done : sizeof word;
        memcpy(&word, (char *)value + done, piece);
        *guess = __ad_replay_guess(budget, word, *guess);
        memcpy((char *)value + done, guess, piece);
    }
}

void __ad_replay_bytes(void *tape, void *memory, size_t bytes) {
    Budget *budget = budget_of(tape);
    if (!memory || !bytes)
        return;
    __ad_fail_if(!opens_entry(budget, true), STRAYED);
    transfer(budget, memory, bytes);
}

_Thread_local Tape *__ad_step_tape;

void *__ad_running_step(void) { return __ad_step_tape; }

Tape *__ad_enter_step(Tape *tape) {
    Tape *outer = __ad_step_tape;
    __ad_step_tape = tape;
    return outer;
}

void __ad_budget_count_open(void *tape, int change) { budget_of(tape)->open_count += change; }

int __ad_budget_keep(void *tape, void *thing, void (*release)(void *)) {
    Budget *budget = budget_of(tape);
    for (const Kept *kept = budget->kept; kept; kept = kept->next)
        if (kept->thing == thing)
            return false;
    Kept *kept = __ad_tape_allocate(budget->own_tape, 1, sizeof *kept);
    *kept = (Kept){budget->kept, thing};
    budget->kept = kept;
    __ad_tape_free_with(budget->own_tape, thing, release);
    return true;
}
