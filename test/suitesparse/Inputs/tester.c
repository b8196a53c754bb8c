/* Checks a library's rules against finite differences. -DSECOND adds the second order and budgets. */
#include "all_modes.h"
#include "solver.h"

enum { INPUTS = 5, STEPS = 600, BUDGET = 64 << 10 };

static void fill_matrix(double *a, const double *x) {
    for (Int column = 0; column < N; column++)
        for (Int k = starts[column]; k < starts[column + 1]; k++)
            a[k] = (rows[k] == column ? 3 : 0) + x[k % INPUTS] * x[k % 3] * (k % 4 - 1.5) / 4;
}

/* The entry between the two right sides must pass untouched. */
static double solved(Solver *s, const double *a, const double *x) {
    double b[LEAD * SIDES], sum = 0;
    for (int i = 0; i < LEAD * SIDES; i++)
        b[i] = x[i % INPUTS] * (i % 3 + 1);
    if (!solve(s, a, b))
        return NAN;
    for (int i = 0; i < LEAD * SIDES; i++)
        sum += b[i] * b[i] * (i + 1) / 16;
    return sum;
}

/* The reverse sweep needs both factorisations, after one is replaced and the other freed. */
static double inside(const double *x) {
    Solver s;
    double a[ENTRIES];
    fill_matrix(a, x);
    open_solver(&s, a);
    double first = solved(&s, a, x);
    a[0] += sin(first);
    change(&s, a);
    double second = solved(&s, a, x);
    close_solver(&s);
    return first * second;
}

static Solver lasting;
static double lasting_entries[ENTRIES];

/* It leaves the factors as it found them. */
static double with(Solver *s, const double *x, int steps) {
    double a[ENTRIES], state[INPUTS];
    memcpy(state, x, sizeof state);
    state[0] += solved(s, lasting_entries, x) / 16;
    for (int step = 0; step < steps; step++) {
        if (step % 3 == 0) {
            fill_matrix(a, state);
            change(s, a);
        }
        state[step % INPUTS] += sin(solved(s, a, state)) / (4 * steps);
    }
    change(s, lasting_entries);
    return dot(state, state, INPUTS);
}

/* It solves with the factors that it finds, or with its own, and leaves those. */
static double leaves_factors(Solver *s, const double *x, int factorises) {
    double a[ENTRIES];
    fill_matrix(a, x);
    if (factorises)
        change(s, a);
    return solved(s, factorises ? a : lasting_entries, x);
}

/* Plain code changes the factors, a second tape takes those, and plain code frees them. */
#define CHECK_HALVES(...)                                                                          \
    for (int factorises = 0; factorises < 2; factorises++) {                                       \
        double want[2][INPUTS] = {0}, got[2][INPUTS] = {0}, other[ENTRIES];                        \
        const double *x = any_point();                                                             \
        ad_tape *tapes[2];                                                                         \
        Solver s;                                                                                  \
        open_solver(&s, lasting_entries);                                                          \
        for (int k = 0; k < 2; k++) {                                                              \
            __ad_autodiff(leaves_factors, ad_context, &s, x, want[k], factorises);                 \
            tapes[k] = __ad_augment(leaves_factors, __VA_ARGS__, &s, x, got[k], factorises);       \
            fill_matrix(other, x + 1 + k);                                                         \
            change(&s, other);                                                                     \
        }                                                                                          \
        close_solver(&s);                                                                          \
        for (int k = 0; k < 2; k++) {                                                              \
            __ad_reverse(leaves_factors, tapes[k], ad_context, &s, x, got[k], factorises);         \
            check_array("after plain changes", got[k], want[k], INPUTS, TOL_EXACT);                \
        }                                                                                          \
    }

#ifdef SECOND
static double long_before(const double *x) { return with(&lasting, x, STEPS); }

static double long_inside(const double *x) {
    Solver s;
    open_solver(&s, lasting_entries);
    double result = with(&s, x, STEPS);
    close_solver(&s);
    return result;
}

DEFINE_SLOPES(inside, INPUTS)

static void check_more(void) {
    double first[INPUTS] = {0}, second[INPUTS] = {0};
    CHECK_MIXES(inside, INPUTS);
    CHECK_HALVES(ad_budget, BUDGET, ad_context)
    __ad_autodiff(long_inside, any_point(), (double[INPUTS]){0});
    check_true("the tape would exceed the budget", ad_tape_peak() > 2 * BUDGET);
    __ad_autodiff(long_inside, ad_budget, BUDGET, any_point(), first);
    check_gradient("under a budget", first, long_inside, any_point(), INPUTS);
    __ad_autodiff(with, ad_budget, BUDGET, ad_context, &lasting, any_point(), second, STEPS);
    check_gradient("under a budget, in a context", second, long_before, any_point(), INPUTS);
}
#else
static double before(const double *x) { return with(&lasting, x, 2); }

static void check_more(void) {
    CHECK_HALVES(ad_context)
    CHECK_FIRST_ORDER(inside, INPUTS);
    CHECK_MODES(before, INPUTS);

    /* Each tape keeps its own factors and matrix. */
    double first[INPUTS] = {0}, second[INPUTS] = {0};
    const double *x = any_point();
    ad_tape *older = __ad_augment(before, x, first), *newer = __ad_augment(before, x + 1, second);
    __ad_reverse(before, newer, x + 1, second);
    __ad_reverse(before, older, x, first);
    check_gradient("older tape", first, before, x, INPUTS);
    check_gradient("newer tape", second, before, x + 1, INPUTS);
}
#endif

int main(void) {
    fill_matrix(lasting_entries, any_point() + 3);
    for (variant = 0; variant < VARIANTS; variant++) {
        int failures = check_failures;
        open_solver(&lasting, lasting_entries);
        check_more();
        close_solver(&lasting);
        if (check_failures > failures)
            printf("  in variant %d\n", variant);
    }
    return check_status();
}
