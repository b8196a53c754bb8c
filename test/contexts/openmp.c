// The threads of a region share the map of their call, and calls on different threads share nothing.
// REQUIRES: openmp
// RUN: %clang_ad -O2 -fopenmp %s -lm -o %t && %t
// RUN: %clang_ad -O0 -fopenmp -fplugin-arg-ad-no-inline %s -lm -o %t && %t
#include "contexts.h"

#include <omp.h>
#include <stdatomic.h>
#include <unistd.h>

enum { N = 3, CELLS = 3000 };

struct field {
    double *rates, *now, *next;
    const double *table;
    int n;
};

static double relax(void *handle) {
    struct field *f = handle;
    double sum = 0;
#pragma omp parallel num_threads(3)
    {
#pragma omp for
        for (int i = 0; i < f->n; i++)
            f->now[i] = f->rates[i % N] * f->table[i];
#pragma omp for
        for (int i = 0; i < f->n; i++)
            f->next[i] = sin(f->now[(i + 700) % f->n] * f->rates[0]) * f->table[f->n - 1 - i];
#pragma omp for reduction(+ : sum)
        for (int i = 1; i < f->n; i++)
            sum += f->next[i] * f->next[i - 1];
    }
    return sum / f->n;
}

struct pipe {
    double *rates, *in, *out;
    atomic_int *filled;
};

// The reader starts its loop before anything is written, and knows the numbers by another name.
static double piped(void *handle) {
    const struct pipe *p = handle;
    double sum = 0;
    *p->filled = 0;
#pragma omp parallel num_threads(2)
    {
        double *rates = p->rates, *in = p->in, *out = p->out;
        atomic_int *filled = p->filled;
        int n = opaque_int(N);
        if (omp_get_thread_num() == 0) {
            usleep(20000);
            for (int i = 0; i < n; i++) {
                in[i] = rates[i] * rates[0];
                atomic_store(filled, i + 1);
            }
        } else {
            double own = 0;
            for (int i = 0; i < n; i++) {
                while (atomic_load(filled) <= i)
                    continue;
                own += out[i];
            }
            sum = own;
        }
    }
    return sum;
}

static double cubic(const struct field *f) { return f->rates[0] * f->rates[1] * f->rates[2]; }

int main(void) {
    static double table[CELLS];
    double rates[N], *memory = malloc(2 * sizeof table), gradients[4][N] = {{0}};
    fill(table, CELLS, 4);
    struct field field = {rates, memory, memory + CELLS, table, CELLS};
    CHECK_CONTEXT(relax, &field, rates, N);
    atomic_int filled;
    struct pipe pipe = {rates, memory + CELLS, memory + CELLS, &filled};
    CHECK_CONTEXT(piped, &pipe, rates, N);

#pragma omp parallel for num_threads(4)
    for (int t = 0; t < 4; t++)
        for (int call = 0; call < 2000; call++)
            __ad_autodiff(cubic, ad_seed, t / 2000.0, ad_wrt, rates, gradients[t], N, ad_context,
                          &field);
    for (int t = 0; t < 4; t++)
        check_close("its own shadows", gradients[t][0], t * rates[1] * rates[2], 1e-10);
    free(memory);
    return check_status();
}
