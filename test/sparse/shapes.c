// Patterns of each shape take few directions, and equal the dense matrices.
// RUN: %check
#include "sparse.h"

enum { N = 60 };

static double x[N], y[N], dense[N * N];

static void move_to(int point) {
    fill(x, N, point);
    for (int i = 0; !point && i < N; i++)
        x[i] = 0; /* where products have no slope */
    fill(y, N, 7);
}

static void band(const double *x, double *y, int n) {
    for (int i = 0; i < n; i++)
        y[i] = x[(i + n - 1) % n] * x[i] + fmax(x[(i + 1) % n], 10);
}

static void arrow(const double *x, double *y, int n) {
    double *squares = malloc(n * sizeof *squares);
    y[0] = 0;
    for (int i = 0; i < n; i++)
        y[0] += squares[i] = x[i] * x[i];
    for (int i = 1; i < n; i++)
        y[i] = sin(x[0]) * squares[i];
    free(squares);
}

/* Two sums over all inputs; the second output is also read. */
static void wide(const double *x, double *y, int n) {
    y[0] = 0;
    for (int i = 0; i < n; i++) {
        y[0] += (float)x[i] * 3.0F;
        y[1] += (double)((long double)x[i] * x[n - 1 - i]);
    }
}

/* Each doubling doubles the ways, which a sum modulo a power of two would lose. */
static void in_place(double *x, int n) {
    for (int i = 0; i + 1 < n; i += 2) {
        double mixed = x[i] + x[i + 1];
        for (int k = 0; k < 70; k++)
            mixed = 0.5 * (mixed + sin(mixed));
        memcpy(&x[i], &mixed, sizeof mixed);
    }
}

/* All rows share a long computation on two inputs. */
static void shared(const double *x, double *y, int n) {
    double rate = x[0];
    for (int k = 0; k < 3000; k++)
        rate = 0.999 * rate + 0.001 * cos(rate + x[1]);
    for (int i = 0; i < n; i++)
        y[i] = rate * x[i];
}

static double chain(const double *x, int n) {
    double sum = 0;
    for (int i = 1; i + 1 < n; i++)
        sum += pow(x[i + 1] - x[i] * x[i], 2) + exp(x[0] * x[i]) + 3 * x[i];
    return sum;
}

static void check_layouts(int n) {
    ad_sparse matrix = {0};
    double gradient[N], wanted[N];
    __ad_hessian(chain, ad_into, dense, ad_gradient, wanted, ad_input, x, n, n);
    for (int layout = 0; layout < 4; layout++) {
        matrix.by_columns = layout & 1, matrix.lower = layout & 2;
        double value =
            __ad_hessian(chain, ad_into, &matrix, ad_gradient, gradient, ad_input, x, n, n);
        check_close("value", value, chain(x, n), TOL_EXACT);
        check_array("gradient", gradient, wanted, n, TOL_EXACT);
        check_sparse("chain", &matrix, dense, n + (matrix.lower ? 2 : 4) * (n - 2), 4, TOL_EXACT);
    }
    ad_sparse_free(&matrix);
}

int main(void) {
    int n = opaque_int(N);
#define JACOBIAN(f, count, most, ...) CHECK_SPARSE(__ad_jacobian, f, count, most, 1e-6, __VA_ARGS__)
    JACOBIAN(band, 3L * N, 3, ad_input, x, n, ad_output, y, n, n);
    JACOBIAN(band, 3L * N, 3, ad_backward, ad_width, 2, ad_input, x, n, ad_output, y, n, n);
    JACOBIAN(arrow, 3L * N - 2, 3, ad_input, x, n, ad_output, y, n, n);
    JACOBIAN(wide, 2L * N, 2, ad_input, x, n, ad_output, y, 2, n);
    JACOBIAN(in_place, 3L * N / 2, 2, ad_inout, x, n, n);
    JACOBIAN(shared, 3L * N - 2, 3, ad_forward, ad_input, x, n, ad_output, y, n, n);
    check_layouts(n);

    ad_sparse empty = {0};
    __ad_jacobian(wide, ad_into, &empty, ad_input, x, n - N, ad_output, y, 2, 0);
    check_true("empty", !empty.count && !empty.starts[2] && !empty.directions && y[0] == 0);
    ad_sparse_free(&empty);
    return check_status();
}
