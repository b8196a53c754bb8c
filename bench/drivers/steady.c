/* Times the gradient through a steady state by its conductivities, beside the solve and one factorisation. The
 * solver is Newton's method on UMFPACK. -DSIDE= is that of the grid. */
#include "../workloads/harness.h"

#include <suitesparse/umfpack.h>

#ifndef SIDE
#define SIDE 8
#endif

enum { N = SIDE * SIDE };

static double u[N], p[N], gradient[N], factor_seconds = INFINITY;

static double cpu_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

static void residual(double *r, const double *t, const double *k, int iterations) {
    (void)iterations;
    for (int c = 0; c < N; c++) {
        int around[] = {c - SIDE, c % SIDE ? c - 1 : -1, (c + 1) % SIDE ? c + 1 : -1, c + SIDE};
        r[c] = (t[c] * t[c] * t[c] - 1) / N;
        for (int i = 0; i < 4; i++) {
            int other = around[i];
            r[c] +=
                other < 0 || other >= N ? k[c] * t[c] : (k[c] + k[other]) * (t[c] - t[other]) / 2;
        }
    }
}

static void newton(double *t, const double *k, int iterations) {
    static ad_sparse a = {.by_columns = true};
    static double r[N], step[N];
    static void *symbolic;
    memset(t, 0, N * sizeof *t);
    for (int iteration = 0; iteration < iterations; iteration++) {
        void *numeric = NULL;
        __ad_jacobian(residual, ad_into, &a, ad_output, r, N, ad_input, t, N, k, 0);
        if (!symbolic)
            umfpack_dl_symbolic(N, N, a.starts, a.indices, a.values, &symbolic, NULL, NULL);
        double start = cpu_seconds();
        umfpack_dl_numeric(a.starts, a.indices, a.values, symbolic, &numeric, NULL, NULL);
        factor_seconds = fmin(factor_seconds, cpu_seconds() - start);
        umfpack_dl_solve(UMFPACK_A, a.starts, a.indices, a.values, step, r, numeric, NULL, NULL);
        umfpack_dl_free_numeric(&numeric);
        for (int c = 0; c < N; c++)
            t[c] -= step[c];
    }
}

static double heat(const double *k, int iterations) {
    double sum = 0;
    __ad_solve(newton, residual, ad_inout, u, N, k, iterations);
    for (int c = 0; c < N; c++)
        sum += u[c];
    return sum;
}

static double time_gradient(int iterations) {
    double start = cpu_seconds();
    __ad_gradient(heat, ad_into, gradient, ad_input, p, N, iterations);
    return cpu_seconds() - start;
}

static double heat_at(double step, double *least_seconds) {
    for (int c = 0; c < N; c++)
        p[c] = 1.5 + 0.5 * sin(c) + step * (1 + cos(c));
    double start = cpu_seconds(), sum = heat(p, 3);
    *least_seconds = fmin(*least_seconds, cpu_seconds() - start);
    return sum;
}

int main(void) {
    double solve = INFINITY, got = 0;
    double want = (heat_at(1e-6, &solve) - heat_at(-1e-6, &solve)) / 2e-6;
    time_gradient(6);
    size_t longer_tape = ad_tape_peak();
    double seconds = time_gradient(3);
    for (int c = 0; c < N; c++)
        got += gradient[c] * (1 + cos(c));
    if (!(fabs(got - want) <= 1e-5 * fabs(want))) {
        fprintf(stderr, "the gradient differs from finite differences\n");
        return 1;
    }
    printf("steady solve_s=%.3e factor_s=%.3e gradient_s=%.3e tape=%zu longer_tape=%zu\n", solve,
           factor_seconds, seconds, ad_tape_peak(), longer_tape);
    return 0;
}
