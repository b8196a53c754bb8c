// The caller's memory may overlap. The derivative is then right, or the program stops.
// RUN: %check
// RUN: not --crash %t 1 2>&1 | FileCheck %s --check-prefix=HALF
// RUN: not --crash %t 2 2>&1 | FileCheck %s --check-prefix=HALF
// RUN: not --crash %t 3 2>&1 | FileCheck %s --check-prefix=HALF
// RUN: not --crash %t 4 2>&1 | FileCheck %s --check-prefix=CONTEXT
#include "modes.h"

typedef struct {
    double *data, *row[2];
} Matrix;

static double through_rows(double x, Matrix *m) {
    m->data[3] = x * x;
    return 3 * m->row[1][1];
}

static double work[2];

static double through_global(double x, const double *in) {
    work[1] = x * x;
    return 3 * in[1];
}

static double powers(double a, double *out, const double *in, int n) {
    for (int i = 0; i < n; i++)
        // HALF: overlaps.c:[[@LINE+1]]:{{.*}} error: this memory is also written through a pointer with another shadow
        out[i] = a * in[i];
    return out[n - 1];
}

typedef struct {
    const double *rates;
} Solver;

// CONTEXT: overlaps.c:[[@LINE+1]]:{{.*}} error: a context or a global leads to an argument that has a shadow
static double twice(const double *rates, const Solver *s) { return rates[0] * s->rates[0]; }

static double reused(const double *x, double *numbers, int *indices, int n) {
    double s = 0;
    for (int i = 0; i < n; i++)
        numbers[i] = x[i] * x[i];
    for (int i = 0; i < n; i++)
        s += sin(numbers[i]);
    s = s * s;
    for (int i = 0; i < 2 * n; i++)
        indices[i] = i;
    return s;
}

int main(int argc, char **argv) {
    double data[4], u[8] = {1}, du[8] = {0}, other[8] = {0};
    Matrix m = {data, {data, data + 2}};
    int n = opaque_int(3), mistake = argc > 1 ? *argv[1] - '0' : 0;
    check_close("rows, forward", __ad_fwddiff(through_rows, 2.0, 1.0, ad_const, &m), 12, TOL_EXACT);
    check_close("rows, reverse", __ad_autodiff(through_rows, 2.0, ad_const, &m), 12, TOL_EXACT);
    const double *volatile hidden = work;
    check_close("global", __ad_autodiff(through_global, 2.0, ad_const, hidden), 12, TOL_EXACT);

    check_close("shadows that overlap alike", __ad_autodiff(powers, 2.0, u + 1, du + 1, u, du, n),
                12, TOL_EXACT);
    check_close("side by side", __ad_autodiff(powers, 2.0, u + 3, other, ad_const, u, n), 4,
                TOL_EXACT);
    if (mistake == 1)
        __ad_autodiff(powers, 2.0, u + 1, du + 1, ad_const, u, n);
    if (mistake == 2)
        __ad_fwddiff(powers, 2.0, 1.0, u + 2, du + 2, ad_const, u, n);
    if (mistake == 3)
        __ad_autodiff(powers, 2.0, u + 1, du + 1, u, other, n);
    if (mistake == 4)
        __ad_autodiff(twice, u, du, ad_context, &(Solver){u});

    double x = 0.7, dx = 0;
    void *space = malloc(sizeof x), *shadow = calloc(1, sizeof x);
    __ad_autodiff(reused, &x, &dx, (double *)space, (double *)shadow, ad_const, (int *)space,
                  opaque_int(1));
    check_close("two types in turn", dx, 2 * x * sin(2 * x * x), TOL_EXACT);
    free(space);
    free(shadow);
    return check_status();
}
