/* An SEIRS epidemic, integrated by a general Runge-Kutta routine that takes the right-hand side as
 * a callback. The loss compares the infectious share with reports; gradient by the four rates. */
#include "harness.h"

enum { S, E, I, R, STATES };
enum { CONTACT, ONSET, RECOVERY, WANING, RATES };

typedef void right_side(const double *y, double *slope, const void *parameters);

static const double dt = 0.05;

static void seirs(const double *y, double *slope, const void *parameters) {
    const double *rate = parameters;
    double infected = rate[CONTACT] * y[S] * y[I] / (1 + y[I]), ill = rate[ONSET] * y[E];
    double recovered = rate[RECOVERY] * y[I], waned = rate[WANING] * y[R];
    slope[S] = waned - infected;
    slope[E] = infected - ill;
    slope[I] = ill - recovered;
    slope[R] = recovered - waned;
}

static void move_along(int n, const double *y, double h, const double *slope, double *moved) {
    for (int i = 0; i < n; i++)
        moved[i] = y[i] + h * slope[i];
}

static void runge_kutta(right_side *f, const void *parameters, int n, double h, double *y) {
    double k1[n], k2[n], k3[n], k4[n], stage[n];
    f(y, k1, parameters);
    move_along(n, y, h / 2, k1, stage);
    f(stage, k2, parameters);
    move_along(n, y, h / 2, k2, stage);
    f(stage, k3, parameters);
    move_along(n, y, h, k3, stage);
    f(stage, k4, parameters);
    for (int i = 0; i < n; i++)
        y[i] += h / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
}

static double misfit(const double *rates, const double *reported, int steps) {
    double y[STATES] = {0.99, 0, 0.01, 0}, sum = 0;
    for (int t = 0; t < steps; t++) {
        runge_kutta(seirs, rates, STATES, dt, y);
        sum += (y[I] - reported[t]) * (y[I] - reported[t]);
    }
    return sum;
}

static int n_steps;
static double *reports, (*hand_history)[STATES];

static size_t setup(double scale, double **x) {
    n_steps = scaled(10000, scale);
    reports = uniform_array(n_steps, 0, 0.05);
    hand_history = allocate(n_steps + 1, sizeof *hand_history);
    *x = allocate(RATES, sizeof **x);
    memcpy(*x, (double[]){0.6, 0.25, 0.15, 0.03}, RATES * sizeof **x);
    return RATES;
}

static double value(const double *x) { return misfit(x, reports, n_steps); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(misfit, ad_dup, x, dx, ad_const, reports, ad_const, n_steps);
}

static void seirs_back(const double *y, const double *rate, const double *by_slope, double *by_y,
                       double *by_rate) {
    double by_infected = by_slope[E] - by_slope[S], by_ill = by_slope[I] - by_slope[E];
    double by_recovered = by_slope[R] - by_slope[I], by_waned = by_slope[S] - by_slope[R];
    double saturation = 1 / (1 + y[I]);
    by_rate[CONTACT] += by_infected * (y[S] * y[I] * saturation);
    by_rate[ONSET] += by_ill * y[E];
    by_rate[RECOVERY] += by_recovered * y[I];
    by_rate[WANING] += by_waned * y[R];
    by_y[S] = by_infected * (rate[CONTACT] * y[I] * saturation);
    by_y[E] = by_ill * rate[ONSET];
    by_y[I] = by_infected * (rate[CONTACT] * y[S] * saturation * saturation) +
              by_recovered * rate[RECOVERY];
    by_y[R] = by_waned * rate[WANING];
}

/* Keeps the state of each step, and computes the stages again. */
static void hand(const double *x, double *dx) {
    double (*history)[STATES] = hand_history, y[STATES] = {0.99, 0, 0.01, 0};
    memcpy(history[0], y, sizeof y);
    for (int t = 0; t < n_steps; t++) {
        runge_kutta(seirs, x, STATES, dt, y);
        memcpy(history[t + 1], y, sizeof y);
    }

    const double reach[] = {dt / 2, dt / 2, dt, 0}, weight[] = {dt / 6, dt / 3, dt / 3, dt / 6};
    double by_y[STATES] = {0}, by_rate[RATES] = {0};
    for (int t = n_steps - 1; t >= 0; t--) {
        double stage[4][STATES], k[STATES], after[STATES], by_stage[STATES] = {0};
        memcpy(stage[0], history[t], sizeof y);
        for (int j = 0; j < 3; j++) {
            seirs(stage[j], k, x);
            move_along(STATES, stage[0], reach[j], k, stage[j + 1]);
        }
        by_y[I] += 2 * (history[t + 1][I] - reports[t]);
        memcpy(after, by_y, sizeof y);
        for (int j = 3; j >= 0; j--) {
            for (int i = 0; i < STATES; i++)
                k[i] = weight[j] * after[i] + reach[j] * by_stage[i];
            seirs_back(stage[j], x, k, by_stage, by_rate);
            for (int i = 0; i < STATES; i++)
                by_y[i] += by_stage[i];
        }
    }
    for (int i = 0; i < RATES; i++)
        dx[i] += by_rate[i];
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "epidemic", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
