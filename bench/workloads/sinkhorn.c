/* The cost of entropic optimal transport between two clouds of points in the plane, after a fixed
 * number of Sinkhorn's iterations; gradient by the first cloud. */
#include "harness.h"

static const double epsilon = 0.1;

static double cost(const double *p, const double *q) {
    return (p[0] - q[0]) * (p[0] - q[0]) + (p[1] - q[1]) * (p[1] - q[1]);
}

static void fill_kernel(int n, const double *from, const double *to, double *kernel) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            kernel[i * n + j] = exp(-cost(from + 2 * i, to + 2 * j) / epsilon);
}

/* `next_v` may be `v`. */
static void iterate(int n, const double *kernel, const double *v, double *u, double *next_v) {
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int j = 0; j < n; j++)
            sum += kernel[i * n + j] * v[j];
        u[i] = 1 / sum;
    }
    for (int j = 0; j < n; j++) {
        double sum = 0;
        for (int i = 0; i < n; i++)
            sum += kernel[i * n + j] * u[i];
        next_v[j] = 1 / sum;
    }
}

static double transport(const double *from, const double *to, int n, int iterations) {
    double *kernel = malloc(n * n * sizeof *kernel), total = 0;
    double *u = calloc(n, sizeof *u), *v = malloc(n * sizeof *v);
    fill_kernel(n, from, to, kernel);
    for (int j = 0; j < n; j++)
        v[j] = 1;
    for (int t = 0; t < iterations; t++)
        iterate(n, kernel, v, u, v);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            total += u[i] * kernel[i * n + j] * v[j] * cost(from + 2 * i, to + 2 * j);
    free(kernel);
    free(u);
    free(v);
    return total;
}

static int n_points, n_iterations;
static double *targets, *hand_matrices, *hand_scalings;

static size_t setup(double scale, double **x) {
    n_points = scaled(150, sqrt(scale)), n_iterations = 30;
    targets = uniform_array(2 * n_points, 0, 1);
    hand_matrices = allocate(2 * n_points * n_points, sizeof *hand_matrices);
    hand_scalings = allocate((2 * n_iterations + 1) * n_points, sizeof *hand_scalings);
    *x = uniform_array(2 * n_points, 0, 1);
    return 2 * n_points;
}

static double value(const double *x) { return transport(x, targets, n_points, n_iterations); }

static void gradient(const double *x, double *dx) {
    __ad_autodiff(transport, ad_dup, x, dx, ad_const, targets, ad_const, n_points, ad_const,
                  n_iterations);
}

/* One iteration backwards, in one pass over the rows. It leaves `by_u` zero. */
static void iterate_back(int n, const double *restrict kernel, const double *v, const double *u,
                         const double *next_v, double *restrict by_kernel, double *restrict by_u,
                         double *restrict by_v) {
    SUMS_IN_ANY_ORDER
    double by_column[n];
    for (int j = 0; j < n; j++) {
        by_column[j] = -by_v[j] * next_v[j] * next_v[j];
        by_v[j] = 0;
    }
    for (int i = 0; i < n; i++) {
        double sum = by_u[i];
        for (int j = 0; j < n; j++)
            sum += kernel[i * n + j] * by_column[j];
        double by_row = -sum * u[i] * u[i];
        for (int j = 0; j < n; j++) {
            by_kernel[i * n + j] += u[i] * by_column[j] + by_row * v[j];
            by_v[j] += by_row * kernel[i * n + j];
        }
        by_u[i] = 0;
    }
}

/* Keeps the scalings of each iteration. */
static void hand(const double *x, double *dx) {
    SUMS_IN_ANY_ORDER
    int n = n_points, last = 2 * n_iterations;
    double *kernel = hand_matrices, *by_kernel = kernel + n * n, by_u[n], by_v[n];
    double (*scaling)[n] = (void *)hand_scalings, *u = scaling[last - 1], *v = scaling[last];
    fill_kernel(n, x, targets, kernel);
    for (int j = 0; j < n; j++)
        scaling[0][j] = 1, by_u[j] = by_v[j] = 0;
    for (int t = 0; t < last; t += 2)
        iterate(n, kernel, scaling[t], scaling[t + 1], scaling[t + 2]);

    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double c = cost(x + 2 * i, targets + 2 * j);
            by_kernel[i * n + j] = u[i] * v[j] * c;
            by_u[i] += kernel[i * n + j] * v[j] * c;
            by_v[j] += kernel[i * n + j] * u[i] * c;
        }
    for (int t = last - 2; t >= 0; t -= 2)
        iterate_back(n, kernel, scaling[t], scaling[t + 1], scaling[t + 2], by_kernel, by_u, by_v);
    for (int i = 0; i < n; i++) {
        double by_x = 0, by_y = 0;
        for (int j = 0; j < n; j++) {
            double by_cost =
                kernel[i * n + j] * (u[i] * v[j] - by_kernel[i * n + j] * (1 / epsilon));
            by_x += by_cost * (x[2 * i] - targets[2 * j]);
            by_y += by_cost * (x[2 * i + 1] - targets[2 * j + 1]);
        }
        dx[2 * i] += 2 * by_x;
        dx[2 * i + 1] += 2 * by_y;
    }
}

int main(int argc, char **argv) {
    struct workload w = {
        .name = "sinkhorn", .setup = setup, .value = value, .gradient = gradient, .hand = hand};
    return run_workload(&w, argc, argv);
}
