/* y = tanh(W x) for each sample, with its Jacobian in closed form. */
#ifndef LAYER_H
#define LAYER_H

#include "modes.h"

enum { MOST = 20, MOST_SAMPLES = 3 };

static _Atomic int runs;

/* No sweep takes this back. */
static void count_run(void) { runs++; }
AD_INACTIVE(count_run);

NOINLINE static void layer(const double *w, const double *x, double *y, int n, int m, int batch) {
    count_run();
    for (int b = 0; b < batch; b++)
        for (int i = 0; i < m; i++)
            y[b * m + i] = tanh(dot(w + i * n, x + b * n, n) / MOST);
}

/* The arrays have their exact sizes, so that a sanitizer sees every stray access. */
typedef struct {
    int n, m, batch;
    double *w, *x, *y, *J;
} Layer;

static inline double *filled(int count, int seed) {
    double *array = malloc((size_t)count * sizeof *array);
    fill(array, count, seed);
    return array;
}

static inline Layer open_layer(int n, int m, int batch) {
    runs = 0;
    return (Layer){opaque_int(n),           opaque_int(m),        opaque_int(batch),
                   filled(m * n, 1),        filled(batch * n, 2), filled(batch * m, 3),
                   filled(batch * m * n, 4)};
}

static inline void check_and_close(const char *what, Layer l, int expected_runs) {
    int failures_before = check_failures;
    check_close("runs", runs, expected_runs, 0);
    double want[MOST_SAMPLES * MOST];
    layer(l.w, l.x, want, l.n, l.m, l.batch);
    check_array("output", l.y, want, l.batch * l.m, TOL_EXACT);
    for (int k = 0; k < l.batch * l.m; k++)
        for (int j = 0; j < l.n; j++)
            check_close("entry", l.J[k * l.n + j],
                        (1 - want[k] * want[k]) * l.w[k % l.m * l.n + j] / MOST, TOL_EXACT);
    if (check_failures > failures_before)
        printf("  %s, with n = %d, m = %d, batch = %d\n", what, l.n, l.m, l.batch);
    free(l.w);
    free(l.x);
    free(l.y);
    free(l.J);
}

#endif
