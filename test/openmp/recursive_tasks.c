// Two functions that start each other as tasks must not make the plugin import them for ever.
// RUN: %check_threads
#include "teams.h"

static double product(const double *x, int n);

static double sum(const double *x, int n) {
    if (n == 1)
        return sin(*x);
    double left, right;
#pragma omp task shared(left)
    left = product(x, n / 2);
#pragma omp task shared(right)
    right = sum(x + n / 2, n - n / 2);
#pragma omp taskwait
    return left + right;
}

static double product(const double *x, int n) {
    if (n == 1)
        return *x * *x;
    double left, right;
#pragma omp task shared(left)
    left = sum(x, n / 2);
#pragma omp task shared(right)
    right = product(x + n / 2, n - n / 2);
#pragma omp taskwait
    return left * right;
}

static double tree(const double *x) {
    double result = 0;
#pragma omp parallel
#pragma omp single
    result = sum(x, 11);
    return result;
}

int main(void) {
    CHECK_MODES(tree, 11);
    return check_status();
}
