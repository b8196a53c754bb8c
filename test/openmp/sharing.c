// What a region or a taskloop promises about who sees which variable, and when.
// RUN: %check_threads
#include "teams.h"
#include <stdint.h>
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

static void in_chunks(double *v) {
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
#pragma omp taskloop num_tasks(3) firstprivate(sum)
        for (int i = 0; i < N; i++)
            v[i] = sum += sin(v[i]);
#pragma omp taskloop grainsize(3) firstprivate(sum) if (opaque_int(0))
        for (int i = 0; i < N; i++)
            v[i] = sum += sin(v[i]);
    }
}

static NOINLINE int surroundings(void) { return 1 + omp_in_final() + 2 * omp_in_explicit_task(); }

/* A task can tell what kind it is, and where its copies lie. */
static void self_aware(double *v) {
    struct {
        _Alignas(64) double at[2];
    } line = {{v[0], v[1]}};
#pragma omp parallel
#pragma omp single
    {
        v[0] *= surroundings();
#pragma omp task if (0)
        v[1] *= surroundings();
#pragma omp task final(1)
        {
#pragma omp task
            v[2] *= surroundings();
            v[3] *= surroundings();
        }
        for (int i = 4; i < N; i++)
#pragma omp task firstprivate(line)
            v[i] *= line.at[i % 2] + opaque_int((int)((uintptr_t)&line % 64));
    }
}

int main(void) {
    CHECK_MODES(written_by_pointer, 1);
    CHECK_MODES_IN_PLACE(in_one_task, N);
    CHECK_MODES_IN_PLACE(in_chunks, N);
    CHECK_MODES_IN_PLACE(self_aware, N);
    return check_status();
}
