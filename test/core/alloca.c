// Blocks from alloca in a loop all stay alive; those of a callee die before its reverse sweep.
// RUN: %check
#include "modes.h"
#include <alloca.h>

enum { N = 4 };

static double keeps_every_block(const double *x) {
    double *rows[N];
    int n = opaque_int(N);
    for (int i = 0; i < n; i++) {
        rows[i] = alloca((size_t)(i + 1) * sizeof(double));
        for (int j = 0; j <= i; j++)
            rows[i][j] = j < i ? rows[i - 1][j] * x[i] : sin(x[i]);
    }
    return dot(rows[n - 1], rows[n - 2], n - 1);
}

/* The block of a short array ends just before each `alloca`, which must not end with it. */
static double after_a_scope(const double *x) {
    double *squares[N];
    int n = opaque_int(N), two = 2;
    for (int i = 0; i < n; i++) {
        double square;
        {
            double pair[two];
            pair[i % 2] = pair[1 - i % 2] = x[i];
            square = pair[0] * pair[1];
        }
        squares[i] = alloca(sizeof square);
        *squares[i] = square;
    }
    return *squares[0] * *squares[n - 1];
}

NOINLINE static double sum_of_squares(const double *x, int n, double shift) {
    double *shifted = alloca((size_t)n * sizeof *shifted);
    for (int i = 0; i < n; i++)
        shifted[i] = x[i] - shift;
    return dot(shifted, shifted, n);
}

static double reuses_the_stack(const double *x) {
    return sum_of_squares(x, opaque_int(N), sum_of_squares(x + 1, opaque_int(N - 1), x[0]));
}

int main(void) {
    CHECK_MODES(keeps_every_block, N);
    CHECK_MODES(after_a_scope, N);
    CHECK_MODES(reuses_the_stack, N);
    return check_status();
}
