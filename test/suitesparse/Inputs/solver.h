/* One way to call each of the three libraries. It is KLU unless -DUMFPACK or -DCHOLMOD, and -DLONG
 * chooses wide indices. `variant` chooses among the library's options and calls. */
#ifndef SOLVER_H
#define SOLVER_H

#include <stdint.h>
#include <string.h>

#ifdef LONG
typedef int64_t Int;
#define NAME(narrow, wide) wide
#else
typedef int Int;
#define NAME(narrow, wide) narrow
#endif

/* Its graph has two components that are joined in one direction only, and a column of its own. */
enum { N = 6, ENTRIES = 17, LEAD = N + 1, SIDES = 2 };

static Int starts[N + 1] = {0, 3, 6, 9, 13, 16, 17};
static Int rows[ENTRIES] = {0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 2, 3, 4, 1, 3, 4, 5};
static int variant;

#if !defined UMFPACK && !defined CHOLMOD
#include <suitesparse/klu.h>
#define F(name) NAME(klu_##name, klu_l_##name)
enum { VARIANTS = 2 };

typedef struct {
    F(common) common;
    F(symbolic) * symbolic;
    F(numeric) * numeric;
} Solver;

static void open_solver(Solver *s, double *a) {
    F(defaults)(&s->common);
    s->symbolic = variant ? F(analyze_given)(N, starts, rows, NULL, NULL, &s->common)
                          : F(analyze)(N, starts, rows, &s->common);
    s->numeric = F(factor)(starts, rows, a, s->symbolic, &s->common);
    F(condest)(starts, a, s->symbolic, s->numeric, &s->common);
}

static void change(Solver *s, double *a) {
    F(refactor)(starts, rows, a, s->symbolic, s->numeric, &s->common);
    F(rgrowth)(starts, rows, a, s->symbolic, s->numeric, &s->common);
    F(rcond)(s->symbolic, s->numeric, &s->common);
}

static int solve(Solver *s, const double *a, double *b) {
    (void)a;
    if (variant)
        F(tsolve)(s->symbolic, s->numeric, LEAD, SIDES, b, &s->common);
    else
        F(solve)(s->symbolic, s->numeric, LEAD, SIDES, b, &s->common);
    return s->common.status == KLU_OK;
}

static void close_solver(Solver *s) {
    F(free_symbolic)(&s->symbolic, &s->common);
    F(free_numeric)(&s->numeric, &s->common);
}
#endif

#ifdef UMFPACK
#include <suitesparse/umfpack.h>
#define F(name) NAME(umfpack_di_##name, umfpack_dl_##name)
enum { VARIANTS = 3 };

typedef struct {
    double control[UMFPACK_CONTROL], info[UMFPACK_INFO];
    void *symbolic, *numeric;
} Solver;

/* From triplets, of which the first two are for one entry. */
static void change(Solver *s, double *a) {
    Int i[ENTRIES + 1] = {0}, j[ENTRIES + 1] = {0}, p[N + 1], r[ENTRIES + 1];
    double terms[ENTRIES + 1] = {a[0] / 4}, sums[ENTRIES + 1];
    for (Int column = 0; column < N; column++)
        for (Int k = starts[column]; k < starts[column + 1]; k++)
            i[k + 1] = rows[k], j[k + 1] = column, terms[k + 1] = a[k] * (k ? 1 : 0.75);
    F(triplet_to_col)(N, N, ENTRIES + 1, i, j, terms, p, r, sums, NULL);
    F(free_numeric)(&s->numeric);
    F(numeric)(p, r, sums, s->symbolic, &s->numeric, s->control, s->info);
}

static void open_solver(Solver *s, double *a) {
    F(defaults)(s->control);
    s->control[UMFPACK_IRSTEP] = variant == 2 ? 0 : 2;
    F(symbolic)(N, N, starts, rows, a, &s->symbolic, s->control, NULL);
    F(numeric)(starts, rows, a, s->symbolic, &s->numeric, NULL, NULL);
}

static int solve(Solver *s, const double *a, double *b) {
    double x[N], numbers[5 * N];
    Int integers[N];
    F(solve)(variant == 1 ? UMFPACK_At : UMFPACK_A, starts, rows, variant == 2 ? NULL : a, x, b,
             s->numeric, s->control, s->info);
    memcpy(b, x, sizeof x);
    F(wsolve)(UMFPACK_Aat, starts, rows, a, b + LEAD, x, s->numeric, s->control, NULL, integers,
              numbers);
    return s->info[UMFPACK_STATUS] == UMFPACK_OK;
}

static void close_solver(Solver *s) {
    F(free_symbolic)(&s->symbolic);
    F(free_numeric)(&s->numeric);
}
#endif

#ifdef CHOLMOD
#include <suitesparse/cholmod.h>
#define F(name) NAME(cholmod_##name, cholmod_l_##name)
enum { VARIANTS = 6 };

typedef struct {
    cholmod_common common;
    cholmod_factor *factor;
} Solver;

/* The upper triangle, the lower, the product with the transpose, and triplets from both triangles.
 * Then with a shift: a product of some columns, and the upper triangle with updates and a downdate. */
static cholmod_sparse *matrix_of(Solver *s, const double *a) {
    int stype = variant == 1 ? -1 : variant != 2 && variant != 4;
    if (variant == 3) {
        cholmod_triplet *t = F(allocate_triplet)(N, N, ENTRIES, stype, CHOLMOD_REAL, &s->common);
        for (Int column = 0; column < N; column++)
            for (Int k = starts[column]; k < starts[column + 1]; k++, t->nnz++)
                ((Int *)t->i)[k] = rows[k], ((Int *)t->j)[k] = column, ((double *)t->x)[k] = a[k];
        cholmod_sparse *m = F(triplet_to_sparse)(t, 0, &s->common);
        F(free_triplet)(&t, &s->common);
        return m;
    }
    cholmod_sparse *m =
        F(allocate_sparse)(N, N, ENTRIES, 1, variant != 1, stype, CHOLMOD_REAL, &s->common);
    memcpy(m->p, starts, sizeof starts);
    memcpy(m->i, rows, sizeof rows);
    memcpy(m->x, a, ENTRIES * sizeof *a);
    for (int j = 0; j < N && !m->packed; j++)
        ((Int *)m->nz)[j] = starts[j + 1] - starts[j] - (j == 0);
    return m;
}

static void change(Solver *s, double *a) {
    cholmod_sparse *m = matrix_of(s, a);
    if (!s->factor)
        s->factor = F(analyze)(m, &s->common);
    if (variant < 4)
        F(factorize)(m, s->factor, &s->common);
    else
        F(factorize_p)(m, (double[]){a[1] * a[1] + 4, 0}, (Int[]){4, 0, 3}, 3, s->factor,
                       &s->common);
    for (int k = 0; variant == 5 && k < 3; k++) {
        double c[] = {a[k + 1] / 2, 0.5, a[5] / 4};
        cholmod_sparse update = {N,
                                 2,
                                 3,
                                 (Int[]){0, 2, 3},
                                 (Int[]){k, 4, 3},
                                 .x = c,
                                 .itype = m->itype,
                                 .xtype = CHOLMOD_REAL,
                                 .sorted = 1,
                                 .packed = 1};
        F(updown)(k != 1, &update, s->factor, &s->common);
    }
    F(free_sparse)(&m, &s->common);
}

static void open_solver(Solver *s, double *a) {
    F(start)(&s->common);
    s->common.supernodal = variant % 2 ? CHOLMOD_SUPERNODAL : CHOLMOD_SIMPLICIAL;
    s->factor = NULL;
    change(s, a);
}

static int solve(Solver *s, const double *a, double *b) {
    (void)a;
    cholmod_dense view = {N, SIDES, LEAD * SIDES, LEAD, b, .xtype = CHOLMOD_REAL};
    cholmod_dense *copy = F(copy_dense)(&view, &s->common), *x = NULL, *y = NULL, *e = NULL;
    cholmod_dense *ones = F(ones)(N, 1, CHOLMOD_REAL, &s->common);
    if (variant < 2)
        x = F(solve)(CHOLMOD_A, s->factor, &view, &s->common);
    else
        F(solve2)(CHOLMOD_A, s->factor, copy, NULL, &x, NULL, &y, &e, &s->common);
    for (int i = 0; i < N * SIDES; i++)
        b[i / N * LEAD + i % N] = ((double *)x->x)[i] * ((double *)ones->x)[i % N];
    cholmod_dense *all[] = {copy, ones, x, y, e};
    for (int i = 0; i < 5; i++)
        F(free_dense)(&all[i], &s->common);
    return s->factor->minor == N;
}

static void close_solver(Solver *s) {
    F(free_factor)(&s->factor, &s->common);
    F(finish)(&s->common);
}
#endif

#endif
