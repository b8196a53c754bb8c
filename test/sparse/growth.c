// A pattern follows the path and the indices, however small the new entry, and refuses if it is frozen.
// RUN: %check
// RUN: not --crash %t frozen 2>&1 | FileCheck %s
#include "sparse.h"

enum { N = 20 };

static void carry(const float *x, double *y, int n) {
    for (int i = 0; i < n; i++)
        if (x[i] < 5)
            y[i] = x[i] + 1e-300 * x[(i + (int)x[i]) % n];
}

/* Numbers steer through memory. */
static void steered(const double *x, double *y, int n) {
    for (int i = 0; i < n; i++)
        y[i] = x[i] * x[i];
    for (int i = 1; i < n; i++)
        y[i] += y[i - 1] > 1 ? x[0] : 0;
}

/* And through memory that has two names. */
static double limits[1];

static void aliased(const double *x, double *y, double k, double *work, const double *view) {
    work[1] = limits[0] = 2 * k;
    y[0] = *view > 1 ? x[0] : x[1];
    work[1] = limits[0] = 0;
}

static void constants(const double *x, double *y, int n) { y[0] = n, y[1] = __ad_stop(x[1]); }

static void check_steering(void) {
    double x[N], y[N], dense[N * N];
    ad_sparse matrix = {0};
    for (int point = 0; point < 4; point++) {
        fill(x, N, point);
        __ad_jacobian(steered, ad_into, dense, ad_input, x, N, ad_output, y, N, N);
        __ad_jacobian(steered, ad_into, &matrix, ad_input, x, N, ad_output, y, N, N);
        check_sparse("steered", &matrix, dense, -1, 2, 0);
    }
    for (int is_global = 0; is_global < 2; is_global++) {
        ad_sparse_free(&matrix);
        __ad_jacobian(aliased, ad_into, &matrix, ad_input, x, 2, ad_output, y, 1, opaque(3), dense,
                      is_global ? limits : dense + 1);
        check_sparse("aliased", &matrix, (double[]){1, 0}, 1, 1, 0);
    }
    __ad_jacobian(constants, ad_into, &matrix, ad_input, x, 2, ad_output, y, 2, 3);
    check_true("results without entries", !matrix.count && y[0] == 3 && y[1] == x[1]);
    ad_sparse_free(&matrix);
}

int main(int argc, char **argv) {
    (void)argv;
    static const float thirds[] = {0.5F, 1.5F, 0.5F, 7, 1.5F, 2.5F};
    static const int counts[] = {N, N + 1, N + 1, N + 1, N + 1, N + 2};
    float x[N] = {0};
    double y[N], dense[N * N];
    ad_sparse matrix = {.by_columns = true, .frozen = false};
    const int64_t *indices = NULL;
    for (int call = 0; call < 6; call++) {
        x[2] = thirds[call];
        matrix.frozen = argc > 1 && call > 1;
        __ad_jacobian(carry, ad_into, dense, ad_input, x, N, ad_output, y, N, N);
        // CHECK: growth.c:[[@LINE+1]]:{{.*}} error: this call needs an entry outside the frozen
        __ad_jacobian(carry, ad_into, &matrix, ad_input, x, N, ad_output, y, N, N);
        check_sparse("carry", &matrix, dense, counts[call], 3, 0);
        check_true("grew", matrix.grew == (!call || counts[call] > counts[call - 1]));
        check_true("the arrays stay", matrix.grew || matrix.indices == indices);
        indices = matrix.indices;
    }
    ad_sparse_free(&matrix);
    check_steering();
    return check_status();
}
