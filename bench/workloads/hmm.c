/* The log-likelihood of a text under a hidden Markov model, by the scaled forward algorithm.
 * Gradient by the transition and emission weights. */
#include "harness.h"

enum { SYMBOLS = 20 };

static double likelihood(const double *theta, int states, const int *text, int length) {
    const double *transition = theta, *emission = theta + states * states;
    double *belief = malloc(states * sizeof *belief), *next = malloc(states * sizeof *next),
           sum = 0;
    for (int i = 0; i < states; i++)
        belief[i] = 1.0 / states;
    for (int t = 0; t < length; t++) {
        double total = 0;
        for (int j = 0; j < states; j++) {
            double p = 0;
            for (int i = 0; i < states; i++)
                p += belief[i] * transition[i * states + j];
            total += next[j] = p * emission[j * SYMBOLS + text[t]];
        }
        for (int j = 0; j < states; j++)
            belief[j] = next[j] / total;
        sum += log(total);
    }
    free(belief);
    free(next);
    return sum;
}

static int n_states = 40, n_symbols, *symbols;
static double *hand_beliefs, *hand_totals;

static size_t setup(double scale, double **x) {
    n_symbols = scaled(2000, scale);
    symbols = allocate(n_symbols, sizeof *symbols);
    for (int t = 0; t < n_symbols; t++)
        symbols[t] = (int)uniform(0, SYMBOLS);
    hand_beliefs = allocate((size_t)(n_symbols + 1) * n_states, sizeof *hand_beliefs);
    hand_totals = allocate(n_symbols, sizeof *hand_totals);
    *x = uniform_array(n_states * (n_states + SYMBOLS), 0.2, 1);
    return n_states * (n_states + SYMBOLS);
}

static double value(const double *x) { return likelihood(x, n_states, symbols, n_symbols); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(likelihood, ad_dup, x, dx, ad_const, n_states, ad_const, symbols, ad_const,
                  n_symbols);
}

/* One row of the transitions backwards. Returns the derivative by that state's belief. */
static double row_back(int n, double belief, const double *restrict row,
                       const double *restrict by_p, double *restrict by_row) {
    SUMS_IN_ANY_ORDER
    double sum = 0;
    for (int j = 0; j < n; j++) {
        by_row[j] += belief * by_p[j];
        sum += row[j] * by_p[j];
    }
    return sum;
}

/* The forward-backward algorithm. Both passes run along the rows of the transitions. */
static void hand(const double *x, double *dx) {
    int n = n_states;
    const double *emission = x + n * n;
    double (*belief)[n] = (void *)hand_beliefs, p[n], backward[n];
    for (int i = 0; i < n; i++)
        belief[0][i] = 1.0 / n, backward[i] = 1;
    for (int t = 0; t < n_symbols; t++) {
        double total = 0;
        memset(p, 0, sizeof p);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                p[j] += belief[t][i] * x[i * n + j];
        for (int j = 0; j < n; j++)
            total += p[j] *= emission[j * SYMBOLS + symbols[t]];
        for (int j = 0; j < n; j++)
            belief[t + 1][j] = p[j] / total;
        hand_totals[t] = total;
    }

    for (int t = n_symbols - 1; t >= 0; t--) {
        double by_p[n], inverse = 1 / hand_totals[t];
        for (int j = 0; j < n; j++) {
            int at = n * n + j * SYMBOLS + symbols[t];
            dx[at] += backward[j] * belief[t + 1][j] / x[at];
            by_p[j] = backward[j] * x[at] * inverse;
        }
        for (int i = 0; i < n; i++)
            backward[i] = row_back(n, belief[t][i], x + i * n, by_p, dx + i * n);
    }
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "hmm", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
