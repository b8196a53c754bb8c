// A library's call makes the arrays that it writes depend on those that it reads. Level 1 of BLAS goes by
// entries, and a beta of zero forgets what a workspace held.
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

static void vectors(const double *in, double *out, int n) {
    cblas_dcopy(n, in, 1, out, 1);
    cblas_dscal(n / 2, in[0], out, 2);
    cblas_daxpy(n - 1, 0.5, in + 1, 1, out, 1);
}

static void reuse(const double *in, double *out, int n) {
    double work[2];
    for (int i = 0; i < n; i += 2) {
        cblas_dgemv(CblasRowMajor, CblasNoTrans, 2, 2, 1, (double[]){1, 2, 3, 4}, 2, in + i, 1, 0,
                    work, 1);
        out[i] = work[0], out[i + 1] = work[1];
    }
}

static double quartic(const double *in, int n) {
    double steps[N], sum = 0;
    cblas_dcopy(n - 1, in, 1, steps, 1);
    cblas_daxpy(n - 1, -1, in + 1, 1, steps, 1);
    for (int i = 0; i + 1 < n; i++)
        sum += pow(steps[i], 4);
    return sum;
}

int main(void) {
    int n = opaque_int(N);
    CHECK_SPARSE(__ad_jacobian, blocks, 3L * N, 3, TOL_EXACT, ad_input, x, n, ad_output, y, n, n);
    CHECK_SPARSE(__ad_jacobian, vectors, 5L * N / 2 - 2, 3, TOL_EXACT, ad_input, x, n, ad_output, y,
                 n, n);
    CHECK_SPARSE(__ad_jacobian, reuse, 2L * N, 2, TOL_EXACT, ad_input, x, n, ad_output, y, n, n);
    CHECK_SPARSE(__ad_hessian, quartic, 3L * N - 2, 3, TOL_EXACT, ad_input, x, n, n);
    return check_status();
}
