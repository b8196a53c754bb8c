// Sparse solves of float and of nothing, in threads and inside a Jacobian of several sweeps. Nothing leaks.
// REQUIRES: suitesparse, openmp, asan
// RUN: %clang_ad -O0 -fopenmp -fsanitize=address %s -lumfpack -lm -o %t && env OMP_NUM_THREADS=2 %t
#include "sparse.h"

enum { N = 12 };

static double x[N], y[N], dense[N * N];
static float guess[N];
static int solves;

static void move_to(int point) { fill(x, N, point), solves = 0; }

static void residual(float *r, const float *u, const double *p, int n) {
    for (int i = 0; i < n; i++)
        r[i] = u[i] * (i ? u[i - 1] : 1) - (float)p[i];
}

static void march(float *u, const double *p, int n) {
    for (int i = 0; i < n; i++)
        u[i] = (float)p[i] / (i ? u[i - 1] : 1);
}

static void counted(float *u, const double *p, int n) { solves++, march(u, p, n); }

static void blocks(const double *p, double *out, int n) {
    for (int i = 0; i < N; i += n) {
        __ad_solve(counted, residual, ad_inout, guess, n, p + i, n);
        for (int k = 0; k < n; k++)
            out[i + k] = guess[k];
    }
}

/* The solver's own derivative is the same here, and the solve leaves it one. */
static double sizes(const double *p, bool is_solve) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int n = 0; n < N; n++) {
        float u[N] = {0};
        if (is_solve)
            __ad_solve(march, residual, ad_inout, u, n, p, n);
        else
            march(u, p, n);
        sum += u[n / 2];
    }
    return sum;
}

int main(void) {
    CHECK_SPARSE(__ad_jacobian, blocks, 3L * N, 3, TOL_FLOAT, ad_width, 2, ad_input, x, N,
                 ad_output, y, N, opaque_int(3));
    check_close("entry", dense[N + 1], 1 / x[0], TOL_FLOAT);
    check_true("as after one call", solves == N / 3);
    double got[N], wanted[N];
    __ad_gradient(sizes, ad_into, got, ad_input, x, N, true);
    __ad_gradient(sizes, ad_into, wanted, ad_input, x, N, false);
    check_array("threads", got, wanted, N, TOL_FLOAT);
    check_true("slopes", wanted[0] != 0);
    return check_status();
}
