/* Full-waveform inversion: an acoustic wave on a square, by a stencil of eighth order and three
 * buffers that take turns. The loss compares a line of receivers with a recording; gradient by the
 * wave speeds. */
#include "harness.h"

enum { HALO = 4 };
static const double weights[HALO + 1] = {-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};

static double misfit(const double *speed, int n, int steps, const double *recorded) {
    double *block = calloc(3 * (size_t)n * n, sizeof *block);
    double *before = block, *now = before + n * n, *next = now + n * n, sum = 0;
    for (int t = 0; t < steps; t++) {
        for (int i = HALO; i < n - HALO; i++)
            for (int j = HALO; j < n - HALO; j++) {
                int c = i * n + j;
                double laplacian = 2 * weights[0] * now[c];
                for (int k = 1; k <= HALO; k++)
                    laplacian +=
                        weights[k] * (now[c - k] + now[c + k] + now[c - k * n] + now[c + k * n]);
                next[c] = 2 * now[c] - before[c] + speed[c] * speed[c] * laplacian;
            }
        double phase = 0.2 * (t - 10);
        next[n / 2 * n + n / 2] += (1 - 2 * phase * phase) * exp(-phase * phase);
        for (int j = HALO; j < n - HALO; j++) {
            double error = next[(n / 2 + 6) * n + j] - recorded[t * n + j];
            sum += error * error;
        }
        double *oldest = before;
        before = now, now = next, next = oldest;
    }
    free(block);
    return sum;
}

static int side, n_steps;
static double *recording, *hand_fields, *hand_errors;

static size_t setup(double scale, double **x) {
    side = scaled(96, cbrt(scale)), n_steps = scaled(80, cbrt(scale));
    recording = uniform_array((size_t)n_steps * side, -0.1, 0.1);
    hand_fields = allocate((size_t)(n_steps + 3) * side * side, sizeof *hand_fields);
    hand_errors = allocate((size_t)n_steps * side, sizeof *hand_errors);
    *x = uniform_array((size_t)side * side, 0.3, 0.4);
    return (size_t)side * side;
}

static double value(const double *x) { return misfit(x, side, n_steps, recording); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(misfit, ad_dup, x, dx, ad_const, side, ad_const, n_steps, ad_const, recording);
}

static inline double laplacian_at(const double *u, int c, int n) {
    double sum = 2 * weights[0] * u[c];
    for (int k = 1; k <= HALO; k++)
        sum += weights[k] * (u[c - k] + u[c + k] + u[c - k * n] + u[c + k * n]);
    return sum;
}

/* The field before becomes the next one. */
static void step(int n, const double *restrict speed, const double *restrict now,
                 double *restrict other, double *restrict laplacian) {
    for (int i = HALO; i < n - HALO; i++)
        for (int c = i * n + HALO; c < (i + 1) * n - HALO; c++) {
            laplacian[c] = laplacian_at(now, c, n);
            other[c] = 2 * now[c] - other[c] + speed[c] * speed[c] * laplacian[c];
        }
}

/* The halo of `weighted` stays zero. */
static void step_back(int n, const double *restrict speed, const double *restrict laplacian,
                      const double *restrict now, double *restrict other, double *restrict weighted,
                      double *restrict by_speed) {
    for (int i = HALO; i < n - HALO; i++)
        for (int c = i * n + HALO; c < (i + 1) * n - HALO; c++) {
            by_speed[c] += 2 * speed[c] * now[c] * laplacian[c];
            weighted[c] = speed[c] * now[c] * speed[c];
        }
    for (int i = HALO; i < n - HALO; i++)
        for (int c = i * n + HALO; c < (i + 1) * n - HALO; c++)
            other[c] = 2 * now[c] - other[c] + laplacian_at(weighted, c, n);
}

/* The adjoint-state method: the errors travel back in time as a wave, which is correlated with the
 * Laplacians that were kept. */
static void hand(const double *x, double *dx) {
    int n = side, receivers = (n / 2 + 6) * n;
    double (*field)[n * n] = (void *)hand_fields, (*laplacian)[n * n] = field + 3;
    memset(field, 0, 2 * sizeof *field);
    for (int t = 0; t < n_steps; t++) {
        double *next = field[(t + 1) % 2], phase = 0.2 * (t - 10);
        step(n, x, field[t % 2], next, laplacian[t]);
        next[n / 2 * n + n / 2] += (1 - 2 * phase * phase) * exp(-phase * phase);
        for (int j = HALO; j < n - HALO; j++)
            hand_errors[t * n + j] = next[receivers + j] - recording[t * n + j];
    }

    memset(field, 0, 2 * sizeof *field);
    for (int t = n_steps - 1; t >= 0; t--) {
        for (int j = HALO; j < n - HALO; j++)
            field[t % 2][receivers + j] += 2 * hand_errors[t * n + j];
        step_back(n, x, laplacian[t], field[t % 2], field[(t + 1) % 2], field[2], dx);
    }
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "wave", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
