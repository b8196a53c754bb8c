// Constructs that order threads. The reverse sweep must keep their order, backwards.
// RUN: %check_threads
#include "teams.h"

enum { N = 12 };

static double one_thread_at_a_time(const double *x) {
    double first = 0, second = 0, parts[3], sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
#pragma omp single
        first = x[0] * x[1];
#pragma omp masked
        second = first * x[2];
#pragma omp barrier
#pragma omp sections
        {
            parts[0] = sin(second);
#pragma omp section
            parts[1] = first * second;
#pragma omp section
            parts[2] = second * x[3];
        }
#pragma omp for
        for (int i = 0; i < N; i++)
            sum += parts[i % 3] * x[i];
    }
    return sum;
}

/* The result is the same in any order, but the values on the way are not. */
static double critical_sections(const double *x) {
    double product = x[0], best = -9, locked = x[1];
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < N; i++) {
#pragma omp critical
        product *= 1 + x[i] / 4;
#pragma omp critical(best)
        if (x[i] * x[0] > best)
            best = x[i] * x[0];
        omp_set_lock(&lock);
        locked += x[i] / 4 + locked * x[i] / 4;
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
    return product * best + locked;
}

static double in_order(const double *x) {
    double state = x[0];
#pragma omp parallel for ordered schedule(dynamic)
    for (int i = 0; i < N; i++) {
        double own = x[i] * x[i];
#pragma omp ordered
        state = sin(state + own);
    }
    return state;
}

static void atomic_additions(double *v) {
    int count = 0;
#pragma omp parallel for
    for (int i = 3; i < N; i++) {
#pragma omp atomic
        v[i % 2] += v[i] * v[N - 1];
#pragma omp atomic
        v[2] -= sin(v[i]);
#pragma omp atomic
        count++;
    }
    v[0] *= count * v[1];
}

/* The value of `zero` never changes, but its derivative does. */
static double other_atomics(const double *x) {
    double product = x[0], zero = x[0] - __ad_stop(x[0]), total = 0, seen = 0, copy = 0;
#pragma omp parallel
    {
#pragma omp for reduction(+ : seen)
        for (int i = 0; i < N; i++) {
            double old;
#pragma omp atomic
            product *= 1 + x[i] / 4;
#pragma omp atomic
            zero *= 2;
#pragma omp atomic capture
            {
                old = total;
                total += x[i];
            }
            seen += old * x[i];
        }
#pragma omp single
        {
            double read;
#pragma omp atomic read
            read = product;
#pragma omp atomic write seq_cst
            copy = read * seen;
        }
    }
    return copy + total + zero / (1 << N);
}

/* Each thread adds 0, so all expect the right value from before the barrier, with an old derivative. */
static double own_swaps(const double *x) {
    double sum = x[0];
#pragma omp parallel
    {
        double seen, next;
        __atomic_load(&sum, &seen, __ATOMIC_RELAXED);
#pragma omp barrier
#pragma omp for schedule(static, 1)
        for (int i = 1; i < N; i++)
            while (seen < 100) {
                next = seen + (x[i] - __ad_stop(x[i])) * i;
                if (__atomic_compare_exchange(&sum, &seen, &next, 1, __ATOMIC_ACQ_REL,
                                              __ATOMIC_RELAXED))
                    break;
            }
    }
    return sum;
}

static double without_swaps(const double *x) {
    double sum = x[0];
    for (int i = 1; i < N; i++)
        sum += (x[i] - any_point()[i]) * i;
    return sum;
}

static double without_atomics(const double *x) {
    double product = x[0], total = 0, seen = 0;
    for (int i = 0; i < N; i++) {
        product *= 1 + x[i] / 4;
        seen += total * x[i];
        total += x[i];
    }
    return product * seen + total + x[0] - any_point()[0];
}

static double nested_regions(const double *x) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
    for (int i = 0; i < 4; i++) {
        double inner = x[i];
#pragma omp parallel for reduction(* : inner) num_threads(2)
        for (int j = 4; j < N; j++)
            inner *= 1 + x[i] * x[j] / 8;
        sum += inner;
    }
    return sum;
}

int main(void) {
    CHECK_MODES(one_thread_at_a_time, N);
    CHECK_MODES(critical_sections, N);
    CHECK_MODES(in_order, N);
    CHECK_MODES_IN_PLACE(atomic_additions, N);
    CHECK_MODES_LIKE(other_atomics, without_atomics, any_point(), N, TOL_FD);
    CHECK_MODES_LIKE(own_swaps, without_swaps, any_point(), N, TOL_FD);
    for (int levels = 1; levels <= 2; levels++) {
        omp_set_max_active_levels(levels);
        CHECK_MODES(nested_regions, N);
    }
    return check_status();
}
