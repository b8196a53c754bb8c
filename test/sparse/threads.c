// Threads share one graph.
// REQUIRES: openmp
// RUN: %clang_ad -O2 -fopenmp %s -lm -o %t && env OMP_NUM_THREADS=3 %t
#include "sparse.h"

enum { N = 48 };

static double x[N], y[N], dense[N * N];

static void move_to(int point) { fill(x, N, point); }

static void scatter(const double *in, double *out, int n) {
    double total = 0;
    memset(out, 0, n * sizeof *out);
#pragma omp parallel for reduction(+ : total) schedule(dynamic)
    for (int i = 1; i < n - 1; i++) {
        double flow = sin(in[i] * in[i + 1]);
        total += flow;
#pragma omp atomic
        out[i] += flow;
#pragma omp atomic
        out[i + 1] -= flow;
    }
    out[0] = total;
}

static double energy(const double *in, int n) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i < n; i++)
        sum += cos(in[i] - in[i - 1]);
    return sum;
}

int main(void) {
    int n = opaque_int(N);
    CHECK_SPARSE(__ad_jacobian, scatter, 4L * N - 6, 4, TOL_EXACT, ad_input, x, n, ad_output, y, n,
                 n);
    CHECK_SPARSE(__ad_hessian, energy, 3L * N - 2, 3, TOL_EXACT, ad_input, x, n, n);
    return check_status();
}
