// Tasks, with their clauses on data, their dependences and their reductions.
// RUN: %check_threads
#include "teams.h"

#include <unistd.h>

enum { N = 12 };

static double halves(const double *x, int n) {
    if (n == 1)
        return sin(x[0]);
    double left, right;
#pragma omp task shared(left) if (n > 3)
    left = halves(x, n / 2);
#pragma omp task shared(right) untied
    {
        right = halves(x + n / 2, n - n / 2);
#pragma omp taskyield
        right *= x[0];
    }
#pragma omp taskwait
    return left * right + left;
}

static double recursive(const double *x) {
    double result = 0;
#pragma omp parallel
#pragma omp single
    result = halves(x, N);
    return result;
}

static void update(double *product, double factor) {
#pragma omp task
    {
        double old = *product;
        usleep(200);
        *product = sin(old * factor) + 1;
    }
}

/* The descendants of a final task run in the order of their creation. */
static double included(const double *x) {
    double product = 1;
#pragma omp parallel
#pragma omp single
#pragma omp task final(opaque_int(1)) shared(product)
    for (int i = 0; i < N; i += 2) {
        update(&product, x[i]);
#pragma omp task shared(product)
        {
            update(&product, x[i + 1]);
            product *= x[0];
        }
    }
    return product;
}

static void dependent(double *v) {
#pragma omp parallel
#pragma omp single
    for (int i = 1; i < N; i++) {
        double weight = i * 0.1;
#pragma omp task depend(in : v[i - 1]) depend(inout : v[i])
        v[i] += weight * sin(v[i - 1]);
    }
}

static double task_loops(const double *x) {
    double squares[N], scale = x[0] * x[1], sum = 0, last = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskloop grainsize(2) firstprivate(scale) lastprivate(last)
        for (int i = 0; i < N; i++)
            last = squares[i] = scale * x[i] * x[i];
#pragma omp taskloop reduction(+ : sum) num_tasks(3)
        for (int i = 0; i < N; i++)
            sum += sin(squares[i]) * last;
    }
    return sum;
}

static double from_every_thread(const double *x) {
    double parts[N];
#pragma omp parallel for
    for (int i = 0; i < N; i++) {
        double own = x[i] * x[0];
#pragma omp task shared(parts)
        parts[i] = sin(own) * x[N - 1 - i];
    }
    return dot(parts, x, N);
}

/* Each task reads what the loop has just written, and a lock keeps the last from being deferred. */
static void fed_in_turn(double *v) {
    double fed[N], made[N], product = 1;
#pragma omp parallel
#pragma omp single
    {
        for (int i = 0; i < N; i++) {
            fed[i] = v[i] * v[0];
#pragma omp task final(i > 3)
            made[i] = sin(fed[i]) * v[N - 1 - i];
        }
#pragma omp taskwait
        for (int i = 0; i < N; i++) {
#pragma omp task
            v[i] = made[i] * made[0];
#pragma omp task
#pragma omp critical
            product *= 1 + made[i];
        }
    }
    v[0] *= product;
}

static double thirds(const double *x) {
    double parts[3];
#pragma omp taskloop shared(parts)
    for (int i = 0; i < 3; i++)
        parts[i] = sin(x[i] * x[3]) * x[i + 1];
    return parts[0] * parts[1] + parts[2];
}

DEFINE_SLOPES(thirds, 4)

int main(void) {
    CHECK_WIDTH(fed_in_turn, N, 2);
    /* The tasks of these calls go to the caller's team. */
#pragma omp parallel
#pragma omp single
    CHECK_MIXES(thirds, 4);
    CHECK_MODES(recursive, N);
    CHECK_MODES(included, N);
    CHECK_MODES_IN_PLACE(dependent, N);
    CHECK_MODES(task_loops, N);
    CHECK_MODES(from_every_thread, N);
    return check_status();
}
