// Parallel regions inside a step: the threads share one budget.
// REQUIRES: openmp
// RUN: %clang_ad -O2 -fopenmp %s -lm -o %t
// RUN: env OMP_NUM_THREADS=1 %t && env OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %t
#include "budget.h"

enum { N = 200, STEPS = 300 };

static double simulate(double *x) {
    double *u = x, *next = malloc(N * sizeof *next), *own = next, loss = 0;
    for (int t = 0; t < STEPS; t++) {
        double mean = 0;
#pragma omp parallel
        {
            double *scratch = malloc(2 * sizeof *scratch);
#pragma omp for reduction(+ : mean)
            for (int i = 0; i < N; i++)
                mean += u[i] * u[i] / N;
#pragma omp for schedule(dynamic, 16)
            for (int i = 0; i < N; i++) {
                scratch[i % 2] = sin(u[(i + 1) % N] * u[i]);
                next[i * 7 % N] = u[i] + 0.01 * scratch[i % 2] - 0.01 * mean;
            }
            free(scratch);
        }
        double *old = u;
        u = next;
        next = old;
        loss += mean / STEPS;
    }
    free(own);
    return loss;
}

static double accumulate(double *total, double y) {
    int *counts = calloc(4, sizeof *counts);
#pragma omp parallel for
    for (int i = 0; i < 8; i++) {
#pragma omp atomic
        *total += sin(y + i);
#pragma omp atomic
        counts[i % 4]++;
    }
    double result = *total * *total / counts[1];
    free(counts);
    return result;
}
AD_RERUN(accumulate);

static double accumulated(double y) {
    double total = 0.4, sum = 0;
    for (int k = 0; k < 5; k++)
        sum += accumulate(&total, y);
    return sum;
}

int main(void) {
    check_close("atomic updates in a marked call", __ad_autodiff(accumulated, 0.7),
                __ad_fwddiff(accumulated, 0.7, 1.0), 1e-10);
    CHECK_BUDGET(simulate, N, 160 * KIB);
    return check_status();
}
