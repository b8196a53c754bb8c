// What a region or a taskloop promises about who sees which variable, and when.
// RUN: %check_threads
#include "teams.h"
#include <unistd.h>

enum { N = 7 };

/* The region only reads `count` by its name, but writes it through a pointer. */
static double written_by_pointer(const double *x) {
    int count = 2, *pointer = &count;
    double result = 0;
#pragma omp parallel
    {
#pragma omp single
        *pointer = 5;
#pragma omp single
        result = count * x[0];
    }
    return result;
}

/* Slow enough for a second task to overtake. */
static void advance(double *v, int i) {
    double before = v[i - 1];
    usleep(100);
    v[i] *= sin(before);
}

static void in_one_task(double *v) {
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskloop if (opaque_int(0))
        for (int i = 1; i < N; i++)
            advance(v, i);
#pragma omp taskloop num_tasks(1)
        for (int i = 1; i < N; i++)
            advance(v, i);
#pragma omp taskloop grainsize(N)
        for (int i = 1; i < N; i++)
            advance(v, i);
    }
}

static void in_strict_chunks(double *v) {
    double sum = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskloop grainsize(strict : 3) firstprivate(sum)
        for (int i = 0; i < N; i++)
            v[i] = sum += sin(v[i]);
#pragma omp taskloop num_tasks(strict : 2) firstprivate(sum)
        for (int i = 0; i < N; i++)
            v[i] = sum += sin(v[i]);
    }
}

int main(void) {
    CHECK_MODES(written_by_pointer, 1);
    CHECK_MODES_IN_PLACE(in_one_task, N);
    CHECK_MODES_IN_PLACE(in_strict_chunks, N);
    return check_status();
}
