// A rule for a function with a callback and a context, whose members are constant or active.
// REQUIRES: x86_64
// RUN: %check
#include "modes.h"

enum { N = 3 };

typedef struct {
    const double *weights, *points;
    double scale;
    int count;
} Sum;

static const double table[N] = {1, 2, 3}; /* a write to it would crash */

/* The assembly keeps the body from being differentiated. */
static double total(double (*shape)(double), void *context) {
    const Sum *s = context;
    double sum = 0;
    for (int i = 0; i < s->count; i++)
        sum += s->scale * s->weights[i] * shape(s->points[i]);
    __asm__("movsd %0, %0" : "+x"(sum));
    return sum;
}

static double total_tangent(double (*shape)(double), const void *context, const void *dcontext,
                            double *dresult) {
    const Sum *s = context, *d = dcontext;
    for (int i = 0; i < s->count; i++) {
        double value = shape(s->points[i]), slope = __ad_fwddiff(shape, s->points[i], 1.0);
        *dresult += d->scale * s->weights[i] * value;
        *dresult += d->weights ? s->scale * d->weights[i] * value : 0;
        *dresult += d->points ? s->scale * s->weights[i] * slope * d->points[i] : 0;
    }
    return total(shape, (void *)context);
}

static double total_augment(ad_tape *tape, Sum **saved, double (*shape)(double),
                            const void *context) {
    *saved = ad_allocate(tape, sizeof **saved);
    **saved = *(const Sum *)context;
    return total(shape, (void *)context);
}

static void total_reverse(const Sum *s, double (*shape)(double), const void *context,
                          void *dcontext, double dresult) {
    (void)context;
    Sum *d = dcontext;
    for (int i = 0; i < s->count; i++) {
        double value = shape(s->points[i]), slope = __ad_autodiff(shape, s->points[i]);
        d->scale += dresult * s->weights[i] * value;
        if (d->weights)
            ((double *)d->weights)[i] += dresult * s->scale * value;
        if (d->points)
            ((double *)d->points)[i] += dresult * s->scale * s->weights[i] * slope;
    }
}

AD_TANGENT_RULE(total, total_tangent);
AD_ADJOINT_RULE(total, total_augment, total_reverse);

static double bump(double x) { return x * sin(x); }

static double with_constant_member(const double *x) {
    Sum s = {table, x, x[0], N};
    return total(bump, &s);
}

static double with_changing_members(const double *x) {
    Sum s = {x, table, 2, 2};
    double sum = 0;
    for (int i = 0; i < opaque_int(2); i++) {
        sum += total(bump, &s);
        s.points = x + i;
        s.weights = table;
        s.scale = sum;
    }
    return sum;
}

/* The reverse rule reads `local` after this has returned. */
NOINLINE static double from_local(const double *x) {
    double local[N] = {x[0] * x[1], x[1], x[2]};
    return total(bump, &(Sum){table, local, 1, N});
}

static double with_local(const double *x) { return from_local(x) * from_local(x + 1); }

static double of_struct(Sum *s) { return total(bump, s); }

static double first_partial(const double *x) {
    double dx[N] = {0};
    __ad_autodiff(with_constant_member, x, dx);
    return dx[0] * dx[1];
}

int main(void) {
    CHECK_MODES(first_partial, N);
    CHECK_MODES(with_constant_member, N);
    CHECK_MODES(with_changing_members, N);
    CHECK_MODES(with_local, N + 1);

    double x[N] = {0.1, 0.2, 0.3}, dx[N] = {0};
    Sum s = {table, x, x[0], N}, ds = {table, dx, 0, 0};
    __ad_autodiff(of_struct, ad_runtime_activity, &s, &ds);
    dx[0] += ds.scale;
    check_gradient("runtime activity", dx, with_constant_member, x, N);
    check_true("the shadow keeps its pointers", ds.weights == table && ds.points == dx);
    return check_status();
}
