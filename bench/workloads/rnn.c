/* An Elman network with dense weights predicts the next sample of a signal with several channels.
 * The loss is the squared error; gradient by all weights. */
#include "harness.h"

static void add_product(int rows, int columns, const double *matrix, const double *v, double *out) {
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < columns; c++)
            out[r] += matrix[r * columns + c] * v[c];
}

/* The weights are the recurrent matrix, those of the input and of the output, and the bias. */
static void advance(const double *w, int n, int m, const double *sample, const double *state,
                    double *next, double *prediction) {
    memcpy(next, w + n * n + 2 * n * m, n * sizeof *next);
    add_product(n, n, w, state, next);
    add_product(n, m, w + n * n, sample, next);
    for (int i = 0; i < n; i++)
        next[i] = tanh(next[i]);
    memset(prediction, 0, m * sizeof *prediction);
    add_product(m, n, w + n * n + n * m, next, prediction);
}

static double loss(const double *w, int n, int m, const double *signal, int length) {
    double *state = calloc(n, sizeof *state), *next = malloc(n * sizeof *next);
    double *prediction = malloc(m * sizeof *prediction), sum = 0;
    for (int t = 0; t < length; t++) {
        advance(w, n, m, signal + t * m, state, next, prediction);
        for (int i = 0; i < m; i++) {
            double error = prediction[i] - signal[(t + 1) * m + i];
            sum += error * error;
        }
        memcpy(state, next, n * sizeof *state);
    }
    free(state);
    free(next);
    free(prediction);
    return sum;
}

static int n_hidden, n_channels, n_samples;
static double *samples, *hand_states, *hand_predictions;

static size_t setup(double scale, double **x) {
    n_hidden = 60, n_channels = 10, n_samples = scaled(400, scale);
    samples = uniform_array((n_samples + 1) * n_channels, -1, 1);
    hand_states = allocate((n_samples + 1) * n_hidden, sizeof *hand_states);
    hand_predictions = allocate(n_samples * n_channels, sizeof *hand_predictions);
    size_t count = n_hidden * (n_hidden + 2 * n_channels + 1);
    *x = uniform_array(count, -0.15, 0.15);
    return count;
}

static double value(const double *x) { return loss(x, n_hidden, n_channels, samples, n_samples); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(loss, ad_dup, x, dx, ad_const, n_hidden, ad_const, n_channels, ad_const, samples,
                  ad_const, n_samples);
}

static void add_scaled(int n, double factor, const double *restrict v, double *restrict to) {
    for (int i = 0; i < n; i++)
        to[i] += factor * v[i];
}

/* Backpropagation through time, from the state of each step. */
static void hand(const double *x, double *dx) {
    int n = n_hidden, m = n_channels, input = n * n, output = input + n * m, bias = output + n * m;
    double (*state)[n] = (void *)hand_states, (*prediction)[m] = (void *)hand_predictions;
    for (int t = 0; t < n_samples; t++)
        advance(x, n, m, samples + t * m, state[t], state[t + 1], prediction[t]);

    double by_state[n], delta[n];
    memset(by_state, 0, sizeof by_state);
    for (int t = n_samples - 1; t >= 0; t--) {
        for (int i = 0; i < m; i++) {
            double by_prediction = 2 * (prediction[t][i] - samples[(t + 1) * m + i]);
            add_scaled(n, by_prediction, state[t + 1], dx + output + i * n);
            add_scaled(n, by_prediction, x + output + i * n, by_state);
        }
        for (int i = 0; i < n; i++) {
            dx[bias + i] += delta[i] = by_state[i] * (1 - state[t + 1][i] * state[t + 1][i]);
            by_state[i] = 0;
        }
        for (int i = 0; i < n; i++) {
            add_scaled(m, delta[i], samples + t * m, dx + input + i * m);
            add_scaled(n, delta[i], state[t], dx + i * n);
            add_scaled(n, delta[i], x + i * n, by_state);
        }
    }
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "rnn", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
