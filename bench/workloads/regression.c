/* The log-density of a hierarchical logistic regression, as a sampler asks for it: coefficients,
 * an effect for each group, and the logarithm of those effects' spread. */
#include "harness.h"

enum { FEATURES = 12, GROUPS = 200 };

static double density(const double *theta, int rows, const double *features, const int *group,
                      const int *outcome) {
    const double *beta = theta, *effect = theta + FEATURES;
    double log_spread = effect[GROUPS], spread = exp(log_spread), sum = log_spread - spread;
    for (int k = 0; k < FEATURES; k++)
        sum -= 0.5 * beta[k] * beta[k];
    for (int g = 0; g < GROUPS; g++)
        sum -= 0.5 * effect[g] * effect[g];
    for (int r = 0; r < rows; r++) {
        double eta = spread * effect[group[r]];
        for (int k = 0; k < FEATURES; k++)
            eta += beta[k] * features[r * FEATURES + k];
        double p = 1 / (1 + exp(-eta));
        sum += outcome[r] ? log(p) : log(1 - p);
    }
    return sum;
}

static int n_rows, *groups, *outcomes;
static double *design;

static size_t setup(double scale, double **x) {
    n_rows = scaled(20000, scale);
    design = uniform_array(n_rows * FEATURES, -1, 1);
    groups = allocate(n_rows, sizeof *groups), outcomes = allocate(n_rows, sizeof *outcomes);
    for (int r = 0; r < n_rows; r++)
        groups[r] = (int)uniform(0, GROUPS), outcomes[r] = uniform(0, 1) < 0.4;
    *x = uniform_array(FEATURES + GROUPS + 1, -0.5, 0.5);
    return FEATURES + GROUPS + 1;
}

static double value(const double *x) { return density(x, n_rows, design, groups, outcomes); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(density, ad_dup, x, dx, ad_const, n_rows, ad_const, design, ad_const, groups,
                  ad_const, outcomes);
}

/* One pass. The derivative of a row's term by eta is its outcome less p. */
static void hand(const double *x, double *dx) {
    const double *effect = x + FEATURES;
    double spread = exp(effect[GROUPS]), by_beta[FEATURES] = {0}, by_group[GROUPS] = {0};
    for (int r = 0; r < n_rows; r++) {
        const double *row = design + r * FEATURES;
        double eta = spread * effect[groups[r]];
        for (int k = 0; k < FEATURES; k++)
            eta += x[k] * row[k];
        double by_eta = outcomes[r] - 1 / (1 + exp(-eta));
        by_group[groups[r]] += by_eta;
        for (int k = 0; k < FEATURES; k++)
            by_beta[k] += by_eta * row[k];
    }
    double by_spread = -1;
    for (int k = 0; k < FEATURES; k++)
        dx[k] += by_beta[k] - x[k];
    for (int g = 0; g < GROUPS; g++) {
        dx[FEATURES + g] += spread * by_group[g] - effect[g];
        by_spread += effect[g] * by_group[g];
    }
    dx[FEATURES + GROUPS] += 1 + spread * by_spread;
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "regression", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
