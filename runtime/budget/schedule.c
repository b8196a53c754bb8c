/* When to take checkpoints, and which tapes to keep.
 *
 * The first run does not know its length. It keeps its tape for as long as all of it fits, and
 * spreads checkpoints evenly over half of the budget. Each gap between them is then reversed on the
 * binomial schedule of Griewank and Walther, with time counted in bytes of tape. */
#include "runtime/budget/budget.h"
#include "runtime/failure.h"

#include <stdlib.h>

enum { STRETCHES_IN_BUDGET = 64, LONGEST_STRETCH = 1 << 16 };

struct Step {
    Step *before;
    void *record;
};

static bool run_step(Budget *budget) {
    Stretch *stretch = budget->newest;
    Step *step = __ad_tape_allocate(&stretch->tape, 1, sizeof *step);
    Tape *outer = __ad_enter_step(&stretch->tape);
    stretch->tape.overlaps = budget->own_tape->overlaps;
    unsigned next = budget->advance(budget->arguments, &stretch->tape, &step->record);
    __ad_enter_step(outer);
    step->before = stretch->last;
    stretch->last = step;
    __ad_budget_forget_transients(budget);
    budget->now.step++;
    budget->now.path = budget->now.path * 1099511628211U + next;
    return next != 0;
}

/* Returns whether there are steps left before `last_step`. */
static bool run_stretch(Budget *budget, bool keeps_tapes, uint64_t last_step) {
    while ((!keeps_tapes || budget->reruns_all) && budget->oldest)
        __ad_budget_drop_oldest(budget);
    size_t length = budget->reruns_all ? 0 : budget->limit / STRETCHES_IN_BUDGET, weight = 0;
    length = length < LONGEST_STRETCH ? length : LONGEST_STRETCH;
    __ad_budget_open_stretch(budget);
    bool goes_on = true;
    do {
        goes_on = run_step(budget) && budget->now.step < last_step;
        weight = budget->now.weight - budget->newest->start.weight;
    } while (goes_on && (weight < length || budget->open_count));
    if (weight > budget->largest_stretch)
        budget->largest_stretch = weight;
    return goes_on;
}

/* What is left for tapes and further checkpoints, once a stretch and its journal are paid for. */
static double room_in(const Budget *budget, size_t share) {
    size_t fixed = __ad_budget_used(budget) - budget->spare_bytes - budget->tape_bytes;
    return (double)share - (double)(fixed + budget->largest_stretch + budget->epoch_bytes);
}

static void run_first(Budget *budget) {
    uint64_t spacing = budget->limit / 2;
    while (run_stretch(budget, !budget->has_dropped_tape, UINT64_MAX)) {
        if (!budget->has_dropped_tape || budget->now.weight - budget->epoch->start.weight < spacing)
            continue;
        for (uint64_t gap = 1; gap && room_in(budget, budget->limit / 2) < 0;) {
            gap = __ad_budget_thin(budget);
            spacing = gap > spacing ? gap : spacing;
        }
        if (room_in(budget, budget->limit) >= 0)
            __ad_budget_checkpoint(budget);
    }
}

/* Small programs then meet all that large ones do. */
static void run_first_for_tests(Budget *budget) {
    while (run_stretch(budget, false, UINT64_MAX)) {
        __ad_budget_checkpoint(budget);
        if (budget->now.step % 4 != 1)
            __ad_budget_thin(budget);
    }
}

static double binomial(uint64_t n, uint64_t k) {
    double product = k <= n;
    for (uint64_t i = 1; k <= n && i <= k && i <= n - k; i++)
        product = product * (double)(n - i + 1) / (double)i;
    return product;
}

typedef struct {
    double checkpoint; /* its bytes */
    double tape;       /* that fits beside the most checkpoints */
} Costs;

/* How much can be reversed with that many further checkpoints, if no step is run more than
 * `repeats` times without keeping its tape. What checkpoints do not take is left to the tape. */
static double reach(Costs costs, uint64_t checkpoints, uint64_t repeats) {
    return costs.tape * binomial(checkpoints + repeats + 1, repeats) +
           costs.checkpoint * binomial(checkpoints + repeats, repeats + 1);
}

/* How far to run before the next checkpoint; 0 if there is to be none. */
static double next_gap(const Budget *budget, double length) {
    double room = room_in(budget, budget->limit), bytes = (double)budget->epoch_bytes;
    if (budget->reruns_all)
        return length / 2;
    if (room < bytes)
        return 0;
    uint64_t checkpoints = (uint64_t)(room / bytes), repeats = 0;
    Costs costs = {bytes, room - (double)checkpoints * bytes + (double)budget->largest_stretch};
    while (reach(costs, checkpoints, repeats) < length)
        repeats++;
    if (!repeats)
        return 0;
    double longest = reach(costs, checkpoints, repeats - 1);
    double rest = length - reach(costs, checkpoints - 1, repeats - 1);
    return rest < longest ? rest : longest;
}

/* Runs as near to the end of the gap as stretches allow. */
static bool run_gap(Budget *budget, double gap, uint64_t last_step) {
    uint64_t start = budget->now.weight;
    while (run_stretch(budget, false, last_step)) {
        uint64_t next = 2 * budget->now.weight - budget->newest->start.weight;
        if ((double)(next - start) > gap) {
            __ad_budget_drop_oldest(budget);
            return true;
        }
    }
    return false;
}

static void run_again(Budget *budget, const Moment *goal) {
    bool goes_on = true;
    for (double gap = 0; goes_on && (gap = next_gap(budget, (double)goal->weight -
                                                                (double)budget->now.weight)) > 0;)
        if ((goes_on = run_gap(budget, gap, goal->step)))
            __ad_budget_checkpoint(budget);
    while (goes_on)
        goes_on = run_stretch(budget, true, goal->step);
    const Moment *now = &budget->now;
    __ad_fail_if(now->step != goal->step || now->path != goal->path ||
                     now->blocks != goal->blocks || now->cursor.offset != goal->cursor.offset ||
                     now->cursor.guessed != goal->cursor.guessed,
                 STRAYED);
}

static void reverse_kept(Budget *budget, Moment *frontier) {
    while (budget->newest) {
        Stretch *stretch = budget->newest;
        for (const Step *step = stretch->last; step; step = step->before)
            budget->reverse(step->record);
        *frontier = stretch->start;
        __ad_heap_revive(budget, stretch->freed);
        __ad_budget_close_stretch(budget, stretch);
    }
}

static void close_budget(void *memory) {
    Budget *budget = memory;
    __ad_tape_note_peak(budget->peak);
    __ad_budget_finish(budget);
    free(budget);
}

INLINED void __ad_budget_set(Tape *tape, size_t bytes) { tape->budget = bytes; }

/* The first run. The budget is released with `tape`. */
Budget *__ad_budget_run(Tape *tape, Advance *advance, Reverse *reverse, void *arguments,
                        int is_split, int reruns_all, const char *too_small) {
    Budget *budget = malloc(sizeof *budget);
    if (!budget)
        __ad_fail(NO_MEMORY);
    *budget = (Budget){.advance = advance,
                       .reverse = reverse,
                       .arguments = arguments,
                       .too_small = too_small,
                       .own_tape = tape,
                       .is_split = is_split,
                       .reruns_all = reruns_all};
    __ad_tape_free_with(tape, budget, close_budget);
    __ad_budget_start(budget, tape->budget);
    (reruns_all ? run_first_for_tests : run_first)(budget);
    __ad_log_flush(&budget->log);
    budget->end = budget->now;
    budget->is_rerun = true;
    __ad_heap_leave_survivors(budget);
    if (is_split || budget->has_dropped_tape)
        __ad_budget_keep_outcome(budget);
    return budget;
}

/* The program's memory is borrowed for the reruns, and handed back as it was found. In between, the
 * outcome holds it. Afterwards it holds the start, so that a kept tape can serve again. */
void __ad_budget_reverse(Budget *budget) {
    Moment frontier = budget->end;
    __ad_journal_swap(&budget->outcome);
    for (;;) {
        reverse_kept(budget, &frontier);
        if (!budget->is_split && !budget->has_dropped_tape)
            return;
        __ad_budget_roll_back(budget, &frontier);
        if (!frontier.step)
            break;
        run_again(budget, &frontier);
    }
    __ad_journal_swap(&budget->outcome);
}
