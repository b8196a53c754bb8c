// A library's call makes the arrays that it writes depend on those that it reads.
// REQUIRES: openblas
// RUN: %clang_ad -O2 %s %openblas -lm -o %t && %t
#include "sparse.h"

#include <cblas.h>

enum { N = 48 };

static double x[N], y[N], dense[N * N];

static void move_to(int point) { fill(x, N, point); }

static void blocks(const double *in, double *out, int n) {
    for (int i = 0; i < n; i += 3) {
        memcpy(out + i, in + i, 3 * sizeof *in);
        cblas_dscal(3, cblas_ddot(3, in + i, 1, in + i, 1), out + i, 1);
    }
}

int main(void) {
    int n = opaque_int(N);
    CHECK_SPARSE(__ad_jacobian, blocks, 3L * N, 3, TOL_EXACT, ad_input, x, n, ad_output, y, n, n);
    return check_status();
}
