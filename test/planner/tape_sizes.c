// However a product is written, its tape is one copy of each operand. Blocks that never both run share their slots.
// RUN: %clang_ad -O1 -Wno-gnu-folding-constant %s -lm -o %t && %t
#include "nests.h"

enum { N = 32, BLOCK = 8, STEPS = 1000 };

// clang-format off
NEST(blocked) {
    for (int i = 0; i < n; i += BLOCK) UPTO (j, m) {
        double sums[BLOCK] = {0};
        UPTO (k, p) UPTO (r, BLOCK) sums[r] += a[(i + r) * p + k] * b[j * p + k];
        UPTO (r, BLOCK) c[(i + r) * m + j] = sums[r];
    }
}

NEST(constant_length) {
    const int parts = 1;
    UPTO (i, n) UPTO (j, m) {
        double sum[parts];
        sum[0] = 0;
        UPTO (k, p) sum[0] += a[i * p + k] * b[j * p + k];
        c[i * m + j] = sum[0];
    }
}

NEST(by_columns) { UPTO (j, m) UPTO (k, p) UPTO (i, n) c[i * m + j] += a[i * p + k] * b[k * m + j]; }

NEST(filter) { UPTO (i, n * m - p) UPTO (k, p) c[i] += a[i + k] * b[k]; }
// clang-format on

#define CHECK_COPIES(f)                                                                            \
    do {                                                                                           \
        static double v[6][N * N];                                                                 \
        double *volatile at = v[0], *a = at, *b = at + N * N, *c = at + 2 * N * N;                 \
        UPTO (i, N * N)                                                                            \
            v[0][i] = 2, v[1][i] = 3, v[5][i] = 1;                                                 \
        int n = opaque_int(N);                                                                     \
        __ad_autodiff(f, a, v[3], b, v[4], c, v[5], n, opaque_int(N), opaque_int(N));              \
        check_close(#f, v[3][N * N / 2], 3 * N, 0);                                                \
        check_true("the tape of " #f, ad_tape_peak() <= 3 * sizeof v[0]);                          \
    } while (0)

#define TWICE(f, v) f(f(v))
#define OFTEN(f, v) TWICE(f, TWICE(f, TWICE(f, v)))

/* Each case has six numbers to store, and one more in a loop of its own. */
static double machine(const double *x) {
    double v = x[0], total = 0;
    for (int step = 0, n = opaque_int(STEPS); step < n; step++) {
        switch (step % 4) {
        case 0:
            v = OFTEN(sin, v + x[1]);
            break;
        case 1:
            v = OFTEN(tanh, v * x[2]);
            break;
        case 2:
            v = OFTEN(atan, v - x[1]);
            for (int i = 0; i < step % 3; i++)
                v = v * cos(v);
            break;
        default:
            v = OFTEN(erf, v);
        }
        total += v / n;
    }
    return total * total;
}

static double machine_slope(const double *x) {
    double gradient[3] = {0};
    __ad_autodiff(machine, x, gradient);
    return gradient[1];
}

int main(void) {
    CHECK_COPIES(blocked);
    CHECK_COPIES(constant_length);
    CHECK_COPIES(by_columns);
    CHECK_COPIES(filter);
    CHECK_MODES(machine, 3);
    check_true("the cases share their slots", ad_tape_peak() < 2 * 6 * sizeof(double) * STEPS);
    CHECK_MODES(machine_slope, 3);
    return check_status();
}
