// Jacobians and Hessians whose arrays lie behind a context, which each sweep must find as at the entry.
// RUN: %clang_ad -O2 %s -lm -o %t && %t
// RUN: %clang_ad -O0 -fplugin-arg-ad-no-inline %s -lm -o %t && %t
#include "modes.h"

enum { N = 5, M = 6 };

struct vector {
    size_t size;
    double *data;
};

struct solver {
    struct vector *x, *y;
    double time, *history;
    int steps;
    unsigned seed;
    double layers[3][M];
};

// Every call goes on from where the last one stopped.
static void advance(struct solver *s) {
    s->time += 0.25 * s->x->data[0];
    s->history = realloc(s->history, (size_t)(++s->steps + 1) * sizeof *s->history);
    s->history[s->steps] = s->history[s->steps - 1] * s->x->data[1];
    for (size_t i = 0; i < s->y->size; i++)
        s->y->data[i] += sin(s->x->data[i % N] * s->time) * s->history[s->steps];
}

// These loops save their ranges before they start: downwards, with gaps, and in one place.
static void advance_layers(struct solver *s) {
    int count = (int)s->y->size;
    for (int i = count - 1; i >= 0; i--)
        s->layers[0][i] += s->x->data[i % N];
    for (int i = count - 1; i >= 0; i -= 2)
        s->layers[1][i] += s->layers[0][i] * s->x->data[0];
    for (int i = 0; i < count; i++) {
        s->layers[2][0] += sin(s->layers[1][i]);
        s->y->data[i] *= s->layers[2][0] + s->layers[0][i];
    }
    advance(s);
}

// Nothing says how much a library writes, so the function may run only once.
static void advance_at_random(struct solver *s) {
    s->time += rand_r(&s->seed) % 7 * 0.1;
    advance(s);
}

static unsigned seed;
static int ticks;

static void tick(void) { ticks++; }
AD_INACTIVE(tick);

static void advance_with_globals(struct solver *s) {
    tick();
    s->time += rand_r(&seed) % 7 * 0.1 + ticks;
    advance(s);
}

static void advance_by(const double *x, struct solver *s, double *y) {
    advance(s);
    y[0] *= x[2];
}

static double misfit(struct solver *s) {
    advance(s);
    return dot(s->y->data, s->y->data, M);
}

static double x[N], y[M], got[M][N];
static struct vector x_vector = {N, x}, y_vector = {M, y};
static struct solver solver;

static struct solver *start(const double *point) {
    free(solver.history);
    solver = (struct solver){&x_vector, &y_vector, 0.5, malloc(sizeof(double)), 0, 42, {{0}}};
    solver.history[0] = 1.5;
    seed = 42, ticks = 0;
    memcpy(x, point, sizeof x);
    fill(y, M, 7);
    return &solver;
}

static void (*plain)(struct solver *);
static int row;

static double one_output(const double *point) {
    plain(start(point));
    return y[row];
}

static void check_jacobian(const char *what, void (*function)(struct solver *)) {
    double after[M], want[N], time = solver.time;
    memcpy(after, y, sizeof y);
    check_close("steps", solver.steps, 1, 0);
    plain = function;
    for (row = 0; row < M; row++) {
        fd_gradient(one_output, any_point(), N, want);
        check_array(what, got[row], want, N, TOL_FD);
    }
    function(start(any_point()));
    check_array("outputs afterwards", after, y, M, TOL_EXACT);
    check_close("time afterwards", time, solver.time, TOL_EXACT);
    start(any_point());
}

static void advance_by_own(struct solver *s) { advance_by(x, s, y); }

static struct solver *current;

static void advance_current(const double *weights, double *outputs) {
    advance(current);
    for (int i = 0; i < M; i++)
        outputs[i] = y[i] * weights[i % N];
}

static void check_global_pointer(void) {
    double outputs[M];
    current = start(any_point());
    __ad_jacobian(advance_current, ad_into, &got[0][0], ad_width, 2, ad_input, any_point(), N,
                  ad_output, outputs, M);
    check_close("steps", solver.steps, 1, 0);
    for (int i = 0; i < M; i++)
        check_close("behind a global pointer", got[i][i % N], y[i], TOL_EXACT);
}

static double misfit_at(const double *point) { return misfit(start(point)); }

static double one_slope(const double *point) {
    double gradient[N];
    __ad_gradient(misfit, ad_into, gradient, ad_input, x, N, ad_context, start(point));
    return gradient[row];
}

static void check_hessian(void) {
    double gradient[N], want[N], product[N];
    __ad_hessian(misfit, ad_into, &got[0][0], ad_gradient, gradient, ad_width, 2, ad_input, x, N,
                 ad_context, start(any_point()));
    check_close("steps", solver.steps, 1, 0);
    __ad_hessian_vector(misfit, ad_into, product, ad_along, any_point(), ad_input, x, N, ad_context,
                        start(any_point()));
    check_gradient("gradient", gradient, misfit_at, any_point(), N);
    for (row = 0; row < N; row++) {
        fd_gradient(one_slope, any_point(), N, want);
        check_array("Hessian", got[row], want, N, TOL_FD);
        check_close("product", product[row], dot(want, any_point(), N), TOL_FD);
    }
}

#define ARRAYS ad_into, &got[0][0], ad_width, 2, ad_input, x, opaque_int(N), ad_output, y, M

int main(void) {
    start(any_point());
    __ad_jacobian(advance, ad_forward, ARRAYS, ad_context, &solver);
    check_jacobian("forward", advance);
    __ad_jacobian(advance, ARRAYS, ad_backward, ad_context, &solver);
    check_jacobian("backward", advance);
    __ad_jacobian(advance_layers, ad_forward, ARRAYS, ad_context, &solver);
    check_jacobian("ranges of loops", advance_layers);
    __ad_jacobian(advance_at_random, ad_forward, ARRAYS, ad_context, &solver);
    check_jacobian("a library's state", advance_at_random);
    __ad_jacobian(advance_with_globals, ad_forward, ARRAYS, ad_context, &solver);
    check_jacobian("globals that calls write", advance_with_globals);
    __ad_jacobian(advance_by, ad_into, &got[0][0], ad_width, 2, ad_input, x, N, ad_context, &solver,
                  ad_output, y, M);
    check_jacobian("parameters that the context reaches too", advance_by_own);
    check_hessian();
    check_global_pointer();
    free(solver.history);
    return check_status();
}
