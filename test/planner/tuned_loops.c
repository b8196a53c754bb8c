// Each step that reshapes a loop takes place, and keeps the primal's bits and the derivatives.
// RUN: %clang_ad -O2 -fno-math-errno -Rpass='^ad$' %s -lm -o %t 2>&1 | FileCheck %s
// RUN: %t
// RUN: %if avx2 && fma %{ %clang_ad -O1 -fno-math-errno -march=native -Rpass='^ad$' %s -lm -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WIDE && %t %}
#include "nests.h"

// clang-format off
NEST(periodic) {
    // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} splits the edges off this loop
    UPTO (i, n) UPTO (j, m) c[i * m + j] = a[i * m + (j + 1) % m] * b[(j + m - 1) % m] + p;
}

NEST(clamped) {
    // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} splits the edges off this loop
    for (size_t i = 0, size = p > 0 && m > 0 ? (size_t)p : 0; i < size; i++) c[i] = a[i < 2 ? 0 : i - 2] * b[i + 1 < size ? i + 1 : i] + n;
}

NEST(rows) {
    // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} runs the adjoint of this loop upwards
    UPTO (i, n) UPTO (j, m) c[i * m + j] += 0.1 * (a[i * m + j] - a[(i + 1) * m + j + 1]) + p * b[ROOM / 2 + j];
}

NEST(substitution) {
    // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} passes on in a register
    UPTO (i, m) { c[i + 1] = a[i] * c[i] + n; b[i] += p; }
}

static char *volatile notes = (char[ROOM]){0};

// A note might change the factor, which is therefore loaded in each iteration.
NEST(shared_factor) {
    char *seen = notes;
    double sum = 0;
    // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} sums in a register
    UPTO (i, m) { sum += a[n + p] * b[i]; seen[i] = 1; }
    *c = sum;
}

// The factor of a row without terms lies far outside the array.
NEST(rare_factor) {
    double sum = 0;
    UPTO (i, n) UPTO (j, m)
        // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} sums in a register
        if (i % 2 && j != p) sum += a[i + (i + 1) % 2 * (1L << 40)] * a[j] * b[j];
    *c = sqrt(1 + sum * sum);
}

static int ends[ROOM];

NEST(springs) {
    UPTO (e, n * m + p) {
        // WIDE: .c:{{.*}} computes the arithmetic of this loop in vectors
        double d = a[ends[e]] - a[e], length = sqrt(1 + d * d);
        c[ends[e]] += e % 3 ? b[e] * d / length / (2 + d) : sqrt(length) / (3 + d * length);
    }
}
// clang-format on

int main(void) {
    UPTO (e, ROOM)
        ends[e] = e * 7 % 23;
    CHECK_NEST(periodic);
    CHECK_NEST(clamped);
    CHECK_NEST(rows);
    CHECK_NEST(substitution);
    CHECK_NEST(shared_factor);
    CHECK_NEST(rare_factor);
    CHECK_NEST(springs);
    return check_status();
}
