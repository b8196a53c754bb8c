// Threads share one graph, and one journal that puts a context back.
// REQUIRES: openmp
// RUN: %clang_ad -O2 -fopenmp %s -lm -o %t && env OMP_NUM_THREADS=3 %t
#include "sparse.h"

enum { N = 48 };

static double x[N], y[N], dense[N * N];

typedef struct {
    double *flux;
    int calls;
} Pipe;

static double flux[N];
static Pipe pipe = {flux, 0};

static void move_to(int point) {
    fill(x, N, point);
    fill(flux, N, 5);
    pipe.calls = 0;
}

static void scatter(const double *in, double *out, int n) {
    double total = 0;
    memset(out, 0, n * sizeof *out);
#pragma omp parallel for reduction(+ : total) schedule(dynamic)
    for (int i = 1; i < n - 1; i++) {
        double flow = sin(in[i] * in[i + 1]);
        total += flow;
#pragma omp atomic
        out[i] += flow;
#pragma omp atomic
        out[i + 1] -= flow;
    }
    out[0] = total;
}

static double energy(const double *in, int n) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i < n; i++)
        sum += cos(in[i] - in[i - 1]);
    return sum;
}

/* Threads write the context, and through one pointer also their own variables. */
NOINLINE static void set(double *place, double value) { *place = value; }

static void drain(Pipe *line, const double *in, double *out, int n) {
#pragma omp parallel
    {
        double own = 0;
#pragma omp for
        for (int i = 0; i < n; i++)
            set(&line->flux[i], line->flux[i] + in[i] * in[i]);
#pragma omp for
        for (int i = 0; i < n; i++) {
            set(&own, line->flux[i] * line->flux[(i + 1) % n]);
            out[i] = own;
#pragma omp atomic
            line->calls++;
        }
    }
}

int main(void) {
    int n = opaque_int(N);
    CHECK_SPARSE(__ad_jacobian, scatter, 4L * N - 6, 4, TOL_EXACT, ad_input, x, n, ad_output, y, n,
                 n);
    CHECK_SPARSE(__ad_hessian, energy, 3L * N - 2, 3, TOL_EXACT, ad_input, x, n, n);
    CHECK_SPARSE(__ad_jacobian, drain, 2L * N, 2, TOL_EXACT, ad_context, &pipe, ad_input, x, n,
                 ad_output, y, n, n);
    check_true("one call", pipe.calls == N);
    return check_status();
}
