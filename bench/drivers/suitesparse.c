/* Times the gradient through one factorisation and one solve, by the matrix's entries and the right side,
 * against those calls. The matrix is the Laplacian of a grid, analysed before. -DSIDE= is the grid's, and
 * -DKLU, -DKLU_REFACTOR, -DUMFPACK or -DCHOLMOD chooses the library. */
#include "turns.h"

#include <suitesparse/cholmod.h>
#include <suitesparse/klu.h>
#include <suitesparse/umfpack.h>

#ifndef SIDE
#define SIDE 8
#define KLU
#endif

enum { N = SIDE * SIDE, ENTRIES = 5 * N - 4 * SIDE, ALL = ENTRIES + N };

static int starts[N + 1], rows[ENTRIES];
static double x[ALL], dx[ALL], solution[N], seed[N]; /* x has the entries, and the right side */

#if defined KLU || defined KLU_REFACTOR
static klu_common common;
static klu_symbolic *symbolic;
static klu_numeric *lasting;

static void analyse(void) {
    klu_defaults(&common);
    symbolic = klu_analyze(N, starts, rows, &common);
    lasting = klu_factor(starts, rows, x, symbolic, &common);
}

static void solve(double *a, const double *b, double *u) {
    memcpy(u, b, N * sizeof *u);
#ifdef KLU
    klu_numeric *numeric = klu_factor(starts, rows, a, symbolic, &common);
    klu_solve(symbolic, numeric, N, 1, u, &common);
    klu_free_numeric(&numeric, &common);
#else
    klu_refactor(starts, rows, a, symbolic, lasting, &common);
    klu_solve(symbolic, lasting, N, 1, u, &common);
#endif
}
#elif defined UMFPACK
static void *symbolic;

static void analyse(void) { umfpack_di_symbolic(N, N, starts, rows, x, &symbolic, NULL, NULL); }

static void solve(double *a, const double *b, double *u) {
    void *numeric = NULL;
    umfpack_di_numeric(starts, rows, a, symbolic, &numeric, NULL, NULL);
    umfpack_di_solve(UMFPACK_A, starts, rows, a, u, b, numeric, NULL, NULL);
    umfpack_di_free_numeric(&numeric);
}
#else
static cholmod_common common;
static cholmod_factor *factor;

static cholmod_sparse matrix_of(double *a) {
    return (cholmod_sparse){
        N, N, ENTRIES, starts, rows, .x = a, .stype = 1, .xtype = CHOLMOD_REAL, .packed = 1};
}

static void analyse(void) {
    cholmod_sparse matrix = matrix_of(x);
    cholmod_start(&common);
    factor = cholmod_analyze(&matrix, &common);
}

static void solve(double *a, const double *b, double *u) {
    cholmod_sparse matrix = matrix_of(a);
    cholmod_dense side = {N, 1, N, N, (double *)b, .xtype = CHOLMOD_REAL};
    cholmod_factorize(&matrix, factor, &common);
    cholmod_dense *result = cholmod_solve(CHOLMOD_A, factor, &side, &common);
    memcpy(u, result->x, N * sizeof *u);
    cholmod_free_dense(&result, &common);
}
#endif

static void call(void) { solve(x, x + ENTRIES, solution); }

/* The gradient clears its seed. */
static void gradient(void) {
    for (int i = 0; i < N; i++)
        seed[i] = 1;
    __ad_autodiff(solve, x, dx, x + ENTRIES, dx + ENTRIES, solution, seed);
}

static void fill_laplacian(void) {
    int count = 0;
    for (int j = 0; j < N; starts[++j] = count) {
        int around[] = {j - SIDE, j % SIDE ? j - 1 : -1, j, (j + 1) % SIDE ? j + 1 : -1, j + SIDE};
        for (int k = 0; k < 5; k++)
            if (around[k] >= 0 && around[k] < N) {
                rows[count] = around[k];
                x[count++] = k == 2 ? 5 : -1;
            }
        x[ENTRIES + j] = 1;
    }
}

static double sum_of_solution(const double *at) {
    double sum = 0;
    solve((double *)at, at + ENTRIES, solution);
    for (int i = 0; i < N; i++)
        sum += solution[i];
    return sum;
}

int main(void) {
    const struct workload w = {.name = "suitesparse", .value = sum_of_solution};
    fill_laplacian();
    analyse();
    gradient();
    check_differences(&w, "gradient", ALL, x, dx);
    time_in_turns(w.name, (struct task){"call_s", call}, (struct task){"gradient_s", gradient});
    return 0;
}
