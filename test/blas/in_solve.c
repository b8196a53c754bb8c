// The solver is LAPACK's or has no body, and the residual calls BLAS: under a budget, and in threads.
// REQUIRES: openblas, openmp
// RUN: %clang -DSOLVER -c %s -o %t.o
// RUN: %clang_ad -O1 -fopenmp %s %t.o %openblas -lm -o %t && env OMP_NUM_THREADS=3 %t
enum { N = 4 };

#ifdef SOLVER
void dgesv_(const int *, const int *, double *, const int *, int *, double *, const int *, int *);

void divide(double *u, const double *a, const double *b) {
    double factors[N * N];
    int n = N, pivots[N], status = 0;
    __builtin_memcpy(factors, a, sizeof factors);
    __builtin_memcpy(u, b, N * sizeof *u);
    dgesv_(&n, &(int){1}, factors, &n, pivots, u, &n, &status);
}
#else
#include "modes.h"

#include <cblas.h>

void divide(double *u, const double *a, const double *b);

static void residual(double *r, const double *u, const double *a, const double *b) {
    memcpy(r, b, N * sizeof *r);
    cblas_dgemv(CblasColMajor, CblasNoTrans, N, N, 1, a, N, u, 1, -1, r, 1);
}

static double steps(const double *p, int count) {
    double a[N * N], u[N], b[N];
    for (int i = 0; i < N * N; i++)
        a[i] = (i % (N + 1) == 0) + 0.002 * p[i % N];
    memcpy(b, p, sizeof b);
    for (int step = 0; step < count; step++) {
        __ad_solve(divide, residual, ad_inout, u, N, a, b);
        for (int i = 0; i < N; i++)
            b[i] = u[i] + 0.01 * sin(u[i]);
    }
    return u[0] * u[3];
}

static double long_run(const double *p) { return steps(p, 200); }

static double short_runs(const double *p) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int count = 1; count < 7; count++)
        sum += steps(p, count);
    return sum;
}

int main(void) {
    double got[N];
    __ad_gradient(long_run, ad_into, got, ad_budget, 50000, ad_input, any_point(), N);
    check_gradient("budget", got, long_run, any_point(), N);
    CHECK_MODES(short_runs, N);
    return check_status();
}
#endif
