// The caches that callbacks of optimisers keep, each full from a plain call at the same point.
// RUN: %check
#include "modes.h"

enum { N = 2 };

typedef struct {
    int n, is_valid;
    double *last, *terms, value;
    float rough[N];
} Problem;

typedef struct {
    int size;
    double *data;
} Vector;

static double model(const double *x) { return x[0] * x[0] * x[1]; }

__attribute__((noinline)) static int same_point(const double *a, const double *b, int n) {
    for (int i = 0; i < n; i++)
        if (a[i] != b[i])
            return 0;
    return 1;
}

static double with_helper(const double *x, Problem *p) {
    if (!p->is_valid || !same_point(x, p->last, p->n)) {
        memcpy(p->last, x, p->n * sizeof *x);
        p->value = model(x);
        p->is_valid = 1;
    }
    return p->value;
}

static double early_exit(const double *x, Problem *p) {
    int i = 0;
    while (i < p->n && x[i] == p->last[i])
        i++;
    if (i < p->n) {
        for (i = 0; i < p->n; i++) {
            p->last[i] = x[i];
            p->terms[i] = i ? x[i] : x[i] * x[i];
        }
    }
    return p->terms[0] * p->terms[1];
}

static void update(const double *x, Problem *p) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the idiom is under test
    if (memcmp(x, p->last, p->n * sizeof *x) == 0)
        return;
    memcpy(p->last, x, p->n * sizeof *x);
    p->value = p->last[0] * p->last[0];
}

static double from_key(const double *x, Problem *p) {
    update(x, p);
    double square = p->value;
    update(x, p);
    return square * p->last[1];
}

static double only_key(const double *x, Problem *p) {
    static double last[N];
    if (!same_point(x, last, p->n))
        for (int i = 0; i < p->n; i++)
            last[i] = x[i];
    return model(last);
}

static double scalar_keys(const double *x, Problem *p) {
    static double a, b, product;
    if (x[0] != a || x[1] != b) {
        a = x[0];
        b = x[1];
        product = a * b;
    }
    return p->n ? product * a : 0;
}

static double float_key(const double *x, Problem *p) {
    if ((float)x[0] != p->rough[0] || x[1] != p->rough[1]) {
        p->rough[0] = (float)x[0];
        p->rough[1] = (float)x[1];
        p->value = model(x);
    }
    return p->value;
}

static double computed_key(const double *x, Problem *p) {
    static double last, cached;
    double key = x[0] * x[0] / p->n;
    if (key != last) {
        last = key;
        cached = key * p->n;
    }
    return cached * x[1];
}

static double tolerant(const double *x, Problem *p) {
    int is_new = 0;
    for (int i = 0; i < p->n; i++)
        if (fabs(x[i] - p->last[i]) > 1e-14)
            is_new = 1;
    if (is_new) {
        memcpy(p->last, x, p->n * sizeof *x);
        p->value = model(x);
    }
    return p->value;
}

static double in_vector(const Vector *x, Problem *p) { return with_helper(x->data, p); }

/* No caches: a dead band, and a test for convergence. */
static double dead_band(double x) {
    static double held, output;
    if (fabs(x - held) > 0.5) {
        held = x;
        output = x * x;
    }
    return output;
}

static double converged(const double *x, Problem *p) {
    p->terms[0] = p->terms[1] = 1;
    for (p->last[0] = 0; !same_point(p->terms, p->last, p->n);) {
        memcpy(p->last, p->terms, p->n * sizeof *x);
        p->terms[0] = p->terms[0] / 2 + model(x) / 2;
    }
    return p->terms[0];
}

#define CHECK_CACHE(f)                                                                             \
    do {                                                                                           \
        double x[N] = {2, 3}, dx[N] = {0}, last[N] = {0}, terms[N] = {0};                          \
        Problem p = {.n = opaque_int(N), .last = last, .terms = terms};                            \
        f(x, &p);                                                                                  \
        __ad_autodiff(f, x, dx, ad_context, &p);                                                   \
        check_array(#f, dx, (double[]){12, 4}, N, TOL_EXACT);                                      \
        check_close(#f, __ad_fwddiff(f, x, dx, ad_context, &p), 160, TOL_EXACT);                   \
    } while (0)

int main(void) {
    CHECK_CACHE(with_helper);
    CHECK_CACHE(early_exit);
    CHECK_CACHE(from_key);
    CHECK_CACHE(only_key);
    CHECK_CACHE(scalar_keys);
    CHECK_CACHE(float_key);
    CHECK_CACHE(computed_key);
    CHECK_CACHE(tolerant);
    CHECK_CACHE(converged);

    double x[N] = {2, 3}, dx[N] = {0}, last[N] = {0}, held = 0;
    Problem p = {.n = opaque_int(N), .last = last};
    Vector v = {N, x}, dv = {N, dx};
    in_vector(&v, &p);
    __ad_autodiff(in_vector, &v, &dv, ad_context, &p);
    check_array("in a struct", dx, (double[]){12, 4}, N, TOL_EXACT);
    __ad_autodiff(in_vector, ad_wrt, x, dx, N, ad_context, &v, ad_context, &p);
    check_array("in a context", dx, (double[]){24, 8}, N, TOL_EXACT);

    dead_band(2);
    __ad_autodiff(dead_band, ad_primal, &held, 2.25);
    check_close("dead band", held, 4, 0);
    return check_status();
}
