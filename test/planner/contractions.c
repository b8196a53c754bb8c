// Nests that sum products go to the runtime's kernel, in any order of their loops and on the caller's arrays.
// RUN: %clang_ad -O1 -Rpass='^ad$' %s -lm -o %t 2>&1 | FileCheck %s
// RUN: %t
// RUN: %if avx2 && fma %{ %clang_ad -O1 -march=native %s -lm -o %t && %t %}
// RUN: %clang_ad -O0 -ffast-math -Wno-nan-infinity-disabled -DIN_A_ROW %s -lm -o %t && %t
#include "nests.h"

#define A a[i * p + k]
#define B b[k * m + j]
#define C c[i * m + j]

// clang-format off
#ifdef IN_A_ROW
// The second sum starts from what the first has stored, which may be bypassed too.
NEST(in_a_row) {
    UPTO (i, n) UPTO (j, m) {
        C = p / 64.0;
        UPTO (k, 40) C += a[i * 40 + k] * B;
        UPTO (k, 40) C += a[i * 40 + k + 1] * B;
    }
}
#else
NEST(in_register) {
    UPTO (i, n) UPTO (j, m) {
        double sum = C;
        // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} runs 3 loops as a matrix product
        UPTO (k, p) sum -= A * B;
        C = sum;
    }
}

// CHECK-DAG: .c:[[@LINE+1]]:{{.*}} runs 3 loops as a matrix product
NEST(in_memory) { UPTO (i, n) UPTO (j, m) UPTO (k, p) C += A * B; }

// CHECK-DAG: .c:[[@LINE+1]]:{{.*}} runs 3 loops as a matrix product
NEST(depth_first) { UPTO (k, p) UPTO (j, m) UPTO (i, n) C += A * B; }

NEST(scaled) {
    double scale = 1.1 / (n + 2);
    UPTO (i, n) UPTO (j, m) {
        double sum = 0;
        // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} runs 3 loops as a matrix product
        UPTO (k, p) sum += scale * A * B;
        C = tanh(sum);
    }
}

NEST(convolution) {
    int taps = p / 6;
    UPTO (i, n) UPTO (j, m) {
        C = 0.5;
        // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} runs 4 loops as a matrix product
        UPTO (k, n) UPTO (t, taps) C += a[k * (m + taps) + j + t] * b[(i * n + k) * taps + t];
    }
}

NEST(by_columns) {
    UPTO (j, m) {
        double sum = n;
        // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} interchanges this loop
        UPTO (k, p) sum += 0.3 * a[k] * B;
        c[j] = sum;
    }
}
// clang-format on

/* The last column of `b` is infinite, and has no adjoint. */
static void check_infinities(void) {
    enum { N = 24 };
    static double a[N * N], b[N * N], c[N * N], da[N * N], db[N * N], dc[N * N];
    UPTO (i, N * N) {
        a[i] = 2;
        b[i] = i % N == N - 1 ? INFINITY : 3;
        dc[i] = i % N != N - 1;
    }
    __ad_autodiff(in_memory, a, da, b, db, c, dc, opaque_int(N), opaque_int(N), opaque_int(N));
    UPTO (i, N * N) {
        check_close("beside infinities", da[i], 3 * (N - 1), 0);
        check_close("of infinities", db[i], i % N == N - 1 ? 0 : 2 * N, 0);
    }
}
#endif

int main(void) {
#ifdef IN_A_ROW
    CHECK_NEST(in_a_row);
#else
    CHECK_NEST(in_register);
    CHECK_NEST(in_memory);
    CHECK_NEST(depth_first);
    CHECK_NEST(scaled);
    CHECK_NEST(convolution);
    CHECK_NEST(by_columns);
    check_infinities();
#endif
    return check_status();
}
