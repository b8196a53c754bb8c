// A rerun repeats the order in which threads drew slots, took locks and were given work.
// REQUIRES: openmp
// RUN: %clang_ad -O2 -fopenmp -fplugin-arg-ad-rerun-all %s -lm -o %t
// RUN: env OMP_WAIT_POLICY=passive %t
// RUN: not --crash env OMP_WAIT_POLICY=passive %t nested 2>&1 | FileCheck %s
// CHECK: error: a rerun was granted another number of threads
#include "budget.h"

#include <omp.h>
#include <sched.h>

enum { N = 12, STEPS = 6, THREADS = 3 };

/* Of the only run that counts: each step's inputs, by the slots that they took. */
static int taken[STEPS][N];

static void note(int step, int slot, int input) { taken[step][slot] = input; }
AD_INACTIVE(note);

static double weigh(double state, const double *list) {
    for (int i = 0; i < N; i++)
        state = sin(state + (i + 1) * list[i] / N);
    return state;
}

static void append(double *list, int step, int slot, int input, double value) {
    note(step, slot, input);
    if (rand() % 2)
        sched_yield();
    list[slot] = value;
}

static double racing(const double *x) {
    double list[N] = {0}, state = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
    for (int t = 0; t < opaque_int(STEPS); t++) {
        state = weigh(state, list);
        int counted = 0, locked = N / 3, by_task = 2 * N / 3;
#pragma omp parallel num_threads(THREADS)
        {
#pragma omp for schedule(dynamic) nowait
            for (int i = 0; i < N / 3; i++) {
                int slot;
#pragma omp atomic capture
                slot = counted++;
                append(list, t, slot, i, x[i] * cos(state));
            }
#pragma omp for schedule(static, 1)
            for (int i = N / 3; i < 2 * N / 3; i++) {
                if (!omp_test_lock(&lock))
                    omp_set_lock(&lock);
                append(list, t, locked++, i, x[i] * cos(state));
                omp_unset_lock(&lock);
            }
#pragma omp single
            for (int i = 2 * N / 3; i < N; i++)
#pragma omp task
                append(list, t, __atomic_fetch_add(&by_task, 1, __ATOMIC_RELAXED), i,
                       x[i] * cos(state));
        }
    }
    omp_destroy_lock(&lock);
    return weigh(state, list);
}

static double as_it_ran(const double *x) {
    double list[N] = {0}, state = 0;
    for (int t = 0; t < STEPS; t++) {
        state = weigh(state, list);
        for (int slot = 0; slot < N; slot++)
            list[slot] = x[taken[t][slot]] * cos(state);
    }
    return weigh(state, list);
}

int main(int argc, char **argv) {
    double x[N];
    fill(x, N, 1);
    for (int trial = 0; trial < 10; trial++) {
        double dx[N] = {0};
        ad_tape *tape = __ad_augment(racing, ad_budget, 1024 * KIB, x, dx);
        if (argc > 1 && *argv[1]) {
#pragma omp parallel num_threads(2)
#pragma omp single
            __ad_reverse(racing, tape, x, dx);
        } else {
            __ad_reverse(racing, tape, x, dx);
        }
        check_gradient("gradient", dx, as_it_ran, x, N);
    }
    return check_status();
}
