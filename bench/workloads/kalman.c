/* The log-likelihood of a series under a Kalman filter with six states and one observation, built
 * from small matrix helpers. Gradient by the transition matrix and the noise levels. */
#include "harness.h"

enum { N = 6 };

static void multiply(const double *a, const double *b, double *c, int transposed) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            c[i * N + j] = 0;
            for (int k = 0; k < N; k++)
                c[i * N + j] += a[i * N + k] * (transposed ? b[j * N + k] : b[k * N + j]);
        }
}

static double likelihood(const double *theta, const double *series, int length) {
    const double *a = theta, *noise = theta + N * N;
    double mean[N] = {0}, cov[N * N] = {0}, half[N * N], moved[N], gain[N], sum = 0;
    for (int i = 0; i < N; i++)
        cov[i * N + i] = 1;
    for (int t = 0; t < length; t++) {
        for (int i = 0; i < N; i++) {
            moved[i] = 0;
            for (int k = 0; k < N; k++)
                moved[i] += a[i * N + k] * mean[k];
        }
        multiply(a, cov, half, 0);
        multiply(half, a, cov, 1);
        for (int i = 0; i < N; i++)
            cov[i * N + i] += noise[i] * noise[i];
        double variance = cov[0] + noise[N] * noise[N], surprise = series[t] - moved[0];
        for (int i = 0; i < N; i++)
            gain[i] = cov[i * N] / variance;
        for (int i = 0; i < N; i++) {
            mean[i] = moved[i] + gain[i] * surprise;
            for (int j = 0; j < N; j++)
                cov[i * N + j] -= gain[i] * gain[j] * variance;
        }
        sum -= 0.5 * (log(variance) + surprise * surprise / variance);
    }
    return sum;
}

static int n_times;
static double *observed;
static struct step {
    double mean[N], half[N * N], gain[N], variance, surprise;
} *hand_steps;

static size_t setup(double scale, double **x) {
    n_times = scaled(5000, scale);
    observed = uniform_array(n_times, -1, 1);
    hand_steps = allocate(n_times, sizeof *hand_steps);
    *x = uniform_array(N * N + N + 1, -0.4, 0.4);
    (*x)[N * N + N] = 0.5;
    return N * N + N + 1;
}

static double value(const double *x) { return likelihood(x, observed, n_times); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(likelihood, ad_dup, x, dx, ad_const, observed, ad_const, n_times);
}

/* c += factor a b, a row at a time. */
static inline void add_product(double factor, const double *restrict a, const double *restrict b,
                               double *restrict c) {
    for (int i = 0; i < N; i++)
        for (int k = 0; k < N; k++)
            for (int j = 0; j < N; j++)
                c[i * N + j] += factor * a[i * N + k] * b[k * N + j];
}

static void record_steps(const double *a, const double *turned, const double *noise) {
    double mean[N] = {0}, cov[N * N] = {0};
    for (int i = 0; i < N; i++)
        cov[i * N + i] = 1;
    for (int t = 0; t < n_times; t++) {
        struct step *s = &hand_steps[t];
        double moved[N] = {0};
        memcpy(s->mean, mean, sizeof mean);
        for (int k = 0; k < N; k++)
            for (int i = 0; i < N; i++)
                moved[i] += turned[k * N + i] * mean[k];
        add_product(1, a, cov, memset(s->half, 0, sizeof cov));
        add_product(1, s->half, turned, memset(cov, 0, sizeof cov));
        for (int i = 0; i < N; i++)
            cov[i * N + i] += noise[i] * noise[i];
        s->variance = cov[0] + noise[N] * noise[N], s->surprise = observed[t] - moved[0];
        for (int i = 0; i < N; i++)
            s->gain[i] = cov[i * N] / s->variance;
        for (int i = 0; i < N; i++) {
            mean[i] = moved[i] + s->gain[i] * s->surprise;
            for (int j = 0; j < N; j++)
                cov[i * N + j] -= s->gain[i] * s->gain[j] * s->variance;
        }
    }
}

/* The covariance is symmetric, and keeping its adjoint so saves a product. */
static void hand(const double *x, double *dx) {
    const double *a = x, *noise = x + N * N;
    double turned[N * N], by_mean[N] = {0}, by_cov[N * N] = {0}, by_a[N * N] = {0};
    for (int i = 0; i < N * N; i++)
        turned[i] = a[i % N * N + i / N];
    record_steps(a, turned, noise);

    for (int t = n_times - 1; t >= 0; t--) {
        const struct step *s = &hand_steps[t];
        double z = s->surprise / s->variance, by_variance = 0.5 * (z * z - 1 / s->variance);
        double pulled[N] = {0}, by_moved[N], by_half[N * N] = {0}, by_surprise = -z;
        for (int j = 0; j < N; j++)
            for (int i = 0; i < N; i++)
                pulled[i] += by_cov[j * N + i] * s->gain[j];
        for (int i = 0; i < N; i++) {
            double by_entry = 0.5 * by_mean[i] * z - pulled[i];
            by_variance += (pulled[i] - by_mean[i] * z) * s->gain[i];
            by_surprise += by_mean[i] * s->gain[i];
            by_cov[i * N] += by_entry, by_cov[i] += by_entry;
            by_moved[i] = by_mean[i], by_mean[i] = 0;
        }
        by_cov[0] += by_variance, by_moved[0] -= by_surprise;
        dx[N * N + N] += 2 * noise[N] * by_variance;
        for (int i = 0; i < N; i++) {
            dx[N * N + i] += 2 * noise[i] * by_cov[i * N + i];
            for (int k = 0; k < N; k++) {
                by_a[i * N + k] += by_moved[i] * s->mean[k];
                by_mean[k] += by_moved[i] * a[i * N + k];
            }
        }
        add_product(2, by_cov, s->half, by_a);
        add_product(1, by_cov, a, by_half);
        add_product(1, turned, by_half, memset(by_cov, 0, sizeof by_cov));
    }
    for (int i = 0; i < N * N; i++)
        dx[i] += by_a[i];
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "kalman", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
