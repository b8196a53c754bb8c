// What cannot be differentiated is refused at its line, but only if a derivative meets it.
// REDEFINE: %{flags} = -fopenmp
// RUN: %check_error
#include <ad.h>
#include <pthread.h>

static double cancelled(const double *x) {
    double found = 0;
#pragma omp parallel for
    for (int i = 0; i < 8; i++)
        if (x[i] > 1) {
            found = x[i];
        // CHECK-DAG: errors.c:[[@LINE+1]]:{{[0-9]+}}: error: OpenMP's 'cancel' cannot be
#pragma omp cancel for
        }
    return found;
}

static double broadcast(const double *x) {
    double sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
        double own;
        // CHECK-DAG: errors.c:{{[0-9:]+}} error: OpenMP's 'copyprivate' cannot be
#pragma omp single copyprivate(own)
        own = x[0];
        sum += own;
    }
    return sum;
}

static double in_teams(const double *x) {
    double y = 0;
    // CHECK-DAG: errors.c:{{[0-9:]+}} error: OpenMP's 'teams' cannot be
#pragma omp teams num_teams(1)
    y = x[0];
    return y;
}

static double kept;
#pragma omp threadprivate(kept)

static double per_thread(const double *x) {
    double sum = 0;
#pragma omp parallel reduction(+ : sum)
    // CHECK-DAG: errors.c:[[@LINE+1]]:{{[0-9]+}}: error: a threadprivate variable is active
    sum += kept += x[0];
    return sum;
}

static void *square(void *number) {
    *(double *)number *= *(double *)number;
    return NULL;
}

static double own_thread(const double *x) {
    double y = x[0];
    pthread_t thread;
    // CHECK-DAG: errors.c:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}a thread that the function starts
    pthread_create(&thread, NULL, square, &y);
    pthread_join(thread, NULL);
    return y;
}

static double branches_before_swap(const double *x) {
    double total = 1;
#pragma omp parallel for
    for (int i = 0; i < 8; i++) {
        double seen = 1, next;
        do {
            next = seen;
            for (int k = 0; k < i; k++)
                next *= x[k];
            // CHECK-DAG: errors.c:[[@LINE+1]]:{{[0-9]+}}: error: another thread may change the
        } while (!__atomic_compare_exchange(&total, &seen, &next, 0, __ATOMIC_SEQ_CST,
                                            __ATOMIC_SEQ_CST));
    }
    return total;
}

static double beside_derivative(const double *x) {
    int count = 0;
#pragma omp parallel reduction(+ : count)
    {
#pragma omp cancel parallel if (count > 1)
        count++;
    }
    return count * x[0];
}

// CHECK-NOT: beside_derivative
void gradients(const double *x, double *dx) {
    __ad_autodiff(cancelled, x, dx);
    __ad_autodiff(broadcast, x, dx);
    __ad_autodiff(in_teams, x, dx);
    __ad_fwddiff(per_thread, x, dx);
    __ad_autodiff(own_thread, x, dx);
    __ad_fwddiff(branches_before_swap, x, dx);
    __ad_autodiff(beside_derivative, x, dx);
}
