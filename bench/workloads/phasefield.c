/* The Allen-Cahn equation u' = lap u + u - u^3 in a periodic cube, by explicit steps between two
 * buffers. The loss is the final distance from a target; gradient by the initial field. */
#include "harness.h"

static const double dt = 0.1;

static void step(int n, const double *u, double *next) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) {
                int ip = (i + 1) % n, jp = (j + 1) % n, kp = (k + 1) % n;
                int im = (i + n - 1) % n, jm = (j + n - 1) % n, km = (k + n - 1) % n;
                double c = u[(i * n + j) * n + k];
                double laplacian = u[(ip * n + j) * n + k] + u[(im * n + j) * n + k] +
                                   u[(i * n + jp) * n + k] + u[(i * n + jm) * n + k] +
                                   u[(i * n + j) * n + kp] + u[(i * n + j) * n + km] - 6 * c;
                next[(i * n + j) * n + k] = c + dt * (laplacian + c - c * c * c);
            }
}

static double misfit(const double *initial, int n, int steps, const double *target) {
    int size = n * n * n;
    double *u = malloc(size * sizeof *u), *next = malloc(size * sizeof *next), sum = 0;
    memcpy(u, initial, size * sizeof *u);
    for (int t = 0; t < steps; t++) {
        step(n, u, next);
        double *old = u;
        u = next, next = old;
    }
    for (int i = 0; i < size; i++)
        sum += (u[i] - target[i]) * (u[i] - target[i]);
    free(u);
    free(next);
    return sum;
}

static int side, n_steps;
static double *wanted, *hand_history;

static size_t setup(double scale, double **x) {
    side = scaled(24, pow(scale, 0.25)), n_steps = scaled(20, pow(scale, 0.25));
    size_t size = (size_t)side * side * side;
    wanted = uniform_array(size, -1, 1);
    hand_history = allocate((n_steps + 2) * size, sizeof *hand_history);
    *x = uniform_array(size, -0.5, 1);
    return size;
}

static double value(const double *x) { return misfit(x, side, n_steps, wanted); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(misfit, ad_dup, x, dx, ad_const, side, ad_const, n_steps, ad_const, wanted);
}

/* The Laplacian is symmetric, so the adjoint gathers too. Only the ends of a row wrap around. */
static void step_back(int n, const double (*restrict u)[n][n], const double (*restrict a)[n][n],
                      double (*restrict by_u)[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            const double *row = a[i][j], *c = u[i][j];
            const double *up = a[i ? i - 1 : n - 1][j], *down = a[i < n - 1 ? i + 1 : 0][j];
            const double *front = a[i][j ? j - 1 : n - 1], *back = a[i][j < n - 1 ? j + 1 : 0];
            double *out = by_u[i][j];
            for (int k = 0; k < n; k++)
                out[k] = row[k] * (1 - 5 * dt - 3 * dt * c[k] * c[k]) +
                         dt * (up[k] + down[k] + front[k] + back[k]);
            for (int k = 1; k < n - 1; k++)
                out[k] += dt * (row[k - 1] + row[k + 1]);
            out[0] += dt * (row[n - 1] + row[1]);
            out[n - 1] += dt * (row[n - 2] + row[0]);
        }
}

static void hand(const double *x, double *dx) {
    int size = side * side * side;
    double (*u)[size] = (void *)hand_history, *a = u[n_steps], *other = u[n_steps + 1];
    memcpy(u[0], x, sizeof *u);
    for (int t = 0; t < n_steps; t++)
        step(side, u[t], u[t + 1]);
    for (int i = 0; i < size; i++)
        a[i] = 2 * (a[i] - wanted[i]);
    for (int t = n_steps - 1; t >= 0; t--) {
        step_back(side, (void *)u[t], (void *)a, (void *)other);
        double *old = a;
        a = other, other = old;
    }
    for (int i = 0; i < size; i++)
        dx[i] += a[i];
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "phasefield", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
