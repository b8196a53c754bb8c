/* An option's price under local volatility, by implicit steps that each solve a tridiagonal system.
 * Gradient by the volatility at each node of the grid. */
#include "harness.h"

/* Overwrites `diagonal`, and leaves the solution in `right`. */
static void solve(int n, const double *lower, double *diagonal, const double *upper,
                  double *right) {
    for (int i = 1; i < n; i++) {
        double factor = lower[i] / diagonal[i - 1];
        diagonal[i] -= factor * upper[i - 1];
        right[i] -= factor * right[i - 1];
    }
    right[n - 1] /= diagonal[n - 1];
    for (int i = n - 2; i >= 0; i--)
        right[i] = (right[i] - upper[i] * right[i + 1]) / diagonal[i];
}

static double price(const double *volatility, int n, int steps) {
    double *v = malloc(4 * n * sizeof *v), *lower = v + n, *diagonal = lower + n,
           *upper = diagonal + n;
    double dt = 1.0 / steps, h = 4.0 / n;
    for (int i = 0; i < n; i++)
        v[i] = fmax(1 - exp(-2 + i * h), 0);
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++) {
            double variance = volatility[i] * volatility[i] * (1 + 0.3 * t * dt);
            double spread = dt * variance / (2 * h * h),
                   drift = dt * (0.03 - variance / 2) / (2 * h);
            int inner = i > 0 && i < n - 1;
            lower[i] = inner ? drift - spread : 0;
            upper[i] = inner ? -drift - spread : 0;
            diagonal[i] = inner ? 1 + 2 * spread + 0.03 * dt : 1;
        }
        solve(n, lower, diagonal, upper, v);
    }
    double result = v[n / 2];
    free(v);
    return result;
}

static int n_nodes, n_steps;
static double *hand_history;

static size_t setup(double scale, double **x) {
    n_nodes = scaled(600, sqrt(scale)), n_steps = scaled(300, sqrt(scale));
    hand_history = allocate((size_t)(2 * n_steps + 1) * n_nodes, sizeof *hand_history);
    *x = uniform_array(n_nodes, 0.2, 0.3);
    return n_nodes;
}

static double value(const double *x) { return price(x, n_nodes, n_steps); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(price, ad_dup, x, dx, ad_const, n_nodes, ad_const, n_steps);
}

static void assemble(int n, const double *volatility, double growth, double *restrict lower,
                     double *restrict diagonal, double *restrict upper) {
    double dt = 1.0 / n_steps, h = 4.0 / n, per_variance = dt / (2 * h * h),
           per_rate = dt / (2 * h);
    lower[0] = upper[0] = lower[n - 1] = upper[n - 1] = 0;
    diagonal[0] = diagonal[n - 1] = 1;
    for (int i = 1; i < n - 1; i++) {
        double variance = volatility[i] * volatility[i] * growth;
        double spread = per_variance * variance, drift = per_rate * (0.03 - variance / 2);
        lower[i] = drift - spread;
        upper[i] = -drift - spread;
        diagonal[i] = 1 + 2 * spread + 0.03 * dt;
    }
}

/* Solves the transposed system with the pivots that `solve` has left, and overwrites the
 * rest. No division waits for another. */
static void solve_transposed(int n, double *restrict lower, const double *restrict pivot,
                             double *restrict upper, double *restrict right) {
    double carried = right[0] /= pivot[0];
    for (int i = 1; i < n; i++) {
        double inverse = 1 / pivot[i];
        right[i] *= inverse, upper[i - 1] *= inverse, lower[i] /= pivot[i - 1];
    }
    for (int i = 1; i < n; i++)
        right[i] = carried = right[i] - upper[i - 1] * carried;
    for (int i = n - 2; i >= 0; i--)
        right[i] = carried = right[i] - lower[i + 1] * carried;
}

/* Keeps the solution and the pivots of each step, and differentiates the system, not its solver. */
static void hand(const double *x, double *dx) {
    int n = n_nodes;
    double (*v)[n] = (void *)hand_history, (*pivot)[n] = v + n_steps + 1;
    double dt = 1.0 / n_steps, h = 4.0 / n, lower[n], diagonal[n], upper[n], by_v[n];
    for (int i = 0; i < n; i++)
        v[0][i] = fmax(1 - exp(-2 + i * h), 0), by_v[i] = i == n / 2;
    for (int t = 0; t < n_steps; t++) {
        assemble(n, x, 1 + 0.3 * t * dt, lower, pivot[t], upper);
        solve(n, lower, pivot[t], upper, memcpy(v[t + 1], v[t], sizeof *v));
    }

    for (int t = n_steps - 1; t >= 0; t--) {
        double growth = 1 + 0.3 * t * dt, *u = v[t + 1];
        double spread = growth * dt / (h * h), drift = growth * dt / (2 * h);
        assemble(n, x, growth, lower, diagonal, upper);
        solve_transposed(n, lower, pivot[t], upper, by_v);
        for (int i = 1; i < n - 1; i++)
            dx[i] += by_v[i] * x[i] *
                     (spread * (u[i - 1] - 2 * u[i] + u[i + 1]) + drift * (u[i - 1] - u[i + 1]));
    }
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "tridiagonal", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
