/* Checks a function in forward and reverse mode against finite differences of plain calls.
 * Adjoints start from values other than zero, so that a store in the place of an add shows. */
#ifndef MODES_H
#define MODES_H

#include "check.h"
#include <ad.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

enum { MAX_INPUTS = 24 };

/* Checks `double f(const double *x)` at a point of `fill`. */
#define CHECK_MODES(f, n) CHECK_MODES_AT(f, any_point(), n)
#define CHECK_MODES_AT(f, x, n) CHECK_MODES_LIKE(f, f, x, n, TOL_FD)

/* For an `f` too coarse or too stateful to difference: `reference` computes the same. */
#define CHECK_MODES_LIKE(f, reference, point, n, tolerance)                                        \
    do {                                                                                           \
        Probe p = probe(point, n);                                                                 \
        __ad_autodiff(f, ad_primal, &p.results[0], ad_dup, p.x[0], p.adjoint);                     \
        double slope = __ad_fwddiff(f, ad_primal, &p.results[1], ad_dup, p.x[1], p.tangent);       \
        check_scalar_probe(#f, &p, slope, reference, tolerance);                                   \
    } while (0)

/* Checks `void f(double *v)`, for which each element of `v` is an input and an output. */
#define CHECK_MODES_IN_PLACE(f, n)                                                                 \
    do {                                                                                           \
        Probe p = probe(any_point(), n);                                                           \
        __ad_autodiff(f, ad_dup, p.x[0], p.adjoint);                                               \
        __ad_fwddiff(f, ad_dup, p.x[1], p.tangent);                                                \
        check_in_place_probe(#f, &p, f);                                                           \
    } while (0)

typedef struct {
    int n;
    double point[MAX_INPUTS], seed[MAX_INPUTS], direction[MAX_INPUTS]; /* never passed to f */
    double x[2][MAX_INPUTS], results[2];                               /* one for each mode */
    double adjoint[MAX_INPUTS], tangent[MAX_INPUTS];
} Probe;

static inline const double *any_point(void) {
    static double point[MAX_INPUTS];
    fill(point, MAX_INPUTS, 1);
    return point;
}

static inline Probe probe(const double *point, int n) {
    Probe p;
    memset(&p, 0, sizeof p);
    p.n = n;
    fill(p.seed, n, 2);
    fill(p.direction, n, 3);
    for (int i = 0; i < n; i++) {
        p.point[i] = p.x[0][i] = p.x[1][i] = opaque(point[i]);
        p.adjoint[i] = p.seed[i];
        p.tangent[i] = p.direction[i];
    }
    return p;
}

static inline void check_true(const char *what, int holds) { check_close(what, holds != 0, 1, 0); }
static inline void check_nan(const char *what, double value) { check_true(what, isnan(value)); }

static inline void name_failures(const char *function, int failures_before) {
    if (check_failures > failures_before)
        printf("  in %s\n", function);
}

static inline void check_scalar_probe(const char *name, const Probe *p, double slope,
                                      check_fn *reference, double tolerance) {
    int failures_before = check_failures;
    double want[MAX_INPUTS];
    fd_gradient(reference, p->point, p->n, want);
    check_true("reference: the gradient is not zero", dot(want, want, p->n) > 0);
    check_close("forward", slope, dot(want, p->direction, p->n), tolerance);
    check_array("tangent of the input", p->tangent, p->direction, p->n, 0);
    for (int i = 0; i < p->n; i++)
        want[i] += p->seed[i];
    check_array("reverse", p->adjoint, want, p->n, tolerance);
    for (int mode = 0; mode < 2; mode++) {
        check_close("result", p->results[mode], reference(p->point), tolerance);
        check_array("input afterwards", p->x[mode], p->point, p->n, 0);
    }
    name_failures(name, failures_before);
}

/* One output of an in-place function, in the form that fd_gradient takes. */
static struct {
    void (*function)(double *);
    int n, output;
} selected;

static inline double selected_output(const double *x) {
    double v[MAX_INPUTS];
    memcpy(v, x, (size_t)selected.n * sizeof *v);
    selected.function(v);
    return v[selected.output];
}

static inline void check_in_place_probe(const char *name, const Probe *p, void (*f)(double *)) {
    int failures_before = check_failures;
    double outputs[MAX_INPUTS], tangent[MAX_INPUTS], adjoint[MAX_INPUTS] = {0}, row[MAX_INPUTS];
    selected.function = f;
    selected.n = p->n;
    for (int i = 0; i < p->n; i++) {
        selected.output = i;
        outputs[i] = selected_output(p->point);
        fd_gradient(selected_output, p->point, p->n, row);
        tangent[i] = dot(row, p->direction, p->n);
        for (int j = 0; j < p->n; j++)
            adjoint[j] += p->seed[i] * row[j];
    }
    check_array("forward", p->tangent, tangent, p->n, TOL_FD);
    check_array("reverse", p->adjoint, adjoint, p->n, TOL_FD);
    for (int mode = 0; mode < 2; mode++)
        check_array("output", p->x[mode], outputs, p->n, TOL_EXACT);
    name_failures(name, failures_before);
}

#endif
