// Steps that run again from checkpoints find the handle's memory, and its shadows, as the first time.
// RUN: %clang_ad -O2 %s -lm -o %t && %t
// RUN: %clang_ad -O0 -fplugin-arg-ad-no-inline %s -lm -o %t && %t
#include "contexts.h"

enum { N = 2, CELLS = 50, STEPS = 400, BUDGET = 40000 };

struct solver {
    double *rates, *now, *next, *history;
    int steps;
};

static double simulate(void *handle) {
    struct solver *s = handle;
    for (int i = 0; i < CELLS; i++)
        s->now[i] = s->rates[0] * i / CELLS;
    for (int t = 0; t < s->steps; t++) {
        double *old = s->now;
        for (int i = 0; i < CELLS; i++)
            s->next[i] = old[i] + 0.002 * sin(s->rates[1] * old[(i + 1) % CELLS]);
        s->now = s->next;
        s->next = old;
        s->history = realloc(s->history, (size_t)(t % 3 + 1) * sizeof *s->history);
        s->history[0] = (t ? s->history[0] : 0) + old[t % CELLS] / STEPS;
    }
    return s->now[7] * s->history[0];
}

static double energy(struct solver *s) {
    s->now[0] = sin(s->rates[0] * s->rates[1]);
    return s->now[0] * s->rates[0];
}

// The map of the inner call is far larger than the budget.
static double descend(double rate) {
    double rates[N] = {rate, 0.4}, cell = 0;
    struct solver s = {.rates = rates, .now = &cell};
    for (int t = 0; t < STEPS; t++) {
        double slopes[N] = {0};
        __ad_autodiff(energy, ad_wrt, rates, slopes, N, ad_context, &s);
        rates[0] -= 1e-3 * slopes[0];
    }
    return rates[0];
}

int main(void) {
    double rates[N], a[CELLS], b[CELLS], want[N], whole[N] = {0}, got[N] = {0}, halves[N] = {0};
    struct solver solver = {rates, a, b, malloc(sizeof(double)), STEPS};
    held = (__typeof__(held)){simulate, &solver, rates, N};
    open_round(0, want);
    __ad_autodiff(simulate, ad_wrt, rates, whole, N, ad_context, &solver);
    check_true("the whole tape is larger", ad_tape_peak() > BUDGET);
    check_array("without a budget", whole, want, N, TOL_FD);
    __ad_autodiff(simulate, ad_budget, BUDGET, ad_wrt, rates, got, N, ad_context, &solver);
    check_true("the tape fits", ad_tape_peak() <= BUDGET);
    check_array("under a budget", got, whole, N, TOL_EXACT);

    ad_tape *tape =
        __ad_augment(simulate, ad_budget, BUDGET, ad_wrt, rates, halves, N, ad_context, &solver);
    rates[1] = 7;
    __ad_reverse(simulate, tape, ad_context, &solver);
    check_array("in halves", halves, whole, N, TOL_EXACT);
    free(solver.history);

    check_close("a context inside a step", __ad_autodiff(descend, ad_budget, BUDGET, 0.7),
                __ad_fwddiff(descend, 0.7, 1.0), 1e-10);
    return check_status();
}
