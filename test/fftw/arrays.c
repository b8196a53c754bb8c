// Wherever the arrays of a plan lie, their derivatives are found; also under a budget.
// RUN: %clang_ad -O2 %s -lfftw3 -lm -o %t && %t
#include "all_modes.h"

#include <fftw3.h>

enum { N = 6, HALF = N / 2 + 1, STEPS = 600 };

static double through(const double *x, double *in, const double *out, fftw_plan plan) {
    for (int i = 0; i < N; i++)
        in[i] = x[i] * x[i];
    fftw_execute(plan);
    return out[1] * out[2] + out[N - 1] * in[0];
}

static fftw_plan plan_for(double *in, double *out) {
    return fftw_plan_r2r_1d(N, in, out, FFTW_REDFT10, FFTW_ESTIMATE);
}

static double on_stack(const double *x) {
    double in[N], out[N];
    fftw_plan plan = plan_for(in, out);
    double result = through(x, in, out, plan);
    fftw_destroy_plan(plan);
    return result;
}

static double global_in[N], global_out[N];
static fftw_plan global_plan;

static double in_globals(const double *x) { return through(x, global_in, global_out, global_plan); }

static double made_once(const double *x) {
    static double in[N], out[N];
    static fftw_plan plan;
    if (!plan)
        plan = plan_for(in, out);
    return through(x, in, out, plan);
}

static double on_new_arrays(const double *x) {
    double in[N], out[N];
    for (int i = 0; i < N; i++)
        in[i] = x[i] * x[i];
    fftw_execute_r2r(global_plan, in, out);
    return out[1] * out[2] + out[N - 1] * in[0];
}

typedef struct {
    fftw_plan plan;
    double *in, *out, *never_set;
} Pointers;

typedef struct {
    fftw_plan plan;
    double in[N], out[N];
} Members;

static double by_pointers(const double *x, Pointers *s) {
    return through(x, s->in, s->out, s->plan);
}
static double by_members(const double *x, Members *s) { return through(x, s->in, s->out, s->plan); }

static void only_execute(double *in, double *out, fftw_plan plan) {
    (void)in, (void)out;
    fftw_execute(plan);
}

#define CHECK_CALL(...)                                                                            \
    do {                                                                                           \
        double dx[N] = {0};                                                                        \
        __ad_autodiff(__VA_ARGS__);                                                                \
        check_gradient(#__VA_ARGS__, dx, on_stack, x, N);                                          \
    } while (0)

static void check_callers_arrays(const double *x) {
    double in[N], out[N], din[N] = {0}, dout[N] = {0};
    Pointers s = {plan_for(in, out), in, out, (double *)8}, ds = {NULL, din, dout, NULL};
    Members m, dm = {0};
    m.plan = plan_for(m.in, m.out);
    CHECK_CALL(through, x, dx, in, din, out, dout, ad_const, s.plan);
    CHECK_CALL(through, x, dx, ad_const, in, ad_const, out, ad_const, s.plan);
    CHECK_CALL(through, x, dx, ad_context, in, ad_context, out, ad_const, s.plan);
    CHECK_CALL(through, x, dx, ad_scratch, in, sizeof in, ad_scratch, out, sizeof out, ad_const,
               s.plan);
    CHECK_CALL(by_pointers, x, dx, &s, &ds);
    CHECK_CALL(by_pointers, x, dx, ad_context, &s);
    CHECK_CALL(by_pointers, x, dx, ad_const, &s);
    CHECK_CALL(by_members, x, dx, &m, &dm);

    double jacobian[N][N];
    __ad_jacobian(only_execute, ad_into, jacobian[0], ad_input, in, N, ad_output, out, N, s.plan);
    for (int k = 0; k < N; k++)
        for (int j = 0; j < N; j++)
            check_close("Jacobian", jacobian[k][j], 2 * cos(M_PI * (j + 0.5) * k / N), TOL_EXACT);
}

static void execute_within(double *work, fftw_plan plan) { (void)work, fftw_execute(plan); }

/* The output starts in the middle of an argument, which the function never touches by name. */
#define CHECK_WITHIN(work, shadow)                                                                 \
    do {                                                                                           \
        fftw_plan plan = plan_for(work, (work) + N);                                               \
        for (int i = 0; i < 2 * N; i++)                                                            \
            (work)[i] = 1, (shadow)[i] = i == N + 1;                                               \
        __ad_autodiff(execute_within, work, shadow, ad_const, plan);                               \
        for (int j = 0; j < N; j++)                                                                \
            check_close(#work, (shadow)[j], 2 * cos(M_PI * (j + 0.5) / N), TOL_EXACT);             \
        fftw_destroy_plan(plan);                                                                   \
    } while (0)

static void check_offsets(void) {
    enum { MAPPED = 1 << 20 };
    static double global[2 * N];
    double local[2 * N], shadow[2 * N];
    double *heap = fftw_alloc_real(2 * N), *large = fftw_alloc_real(MAPPED);
    double *heap_shadow = calloc(2 * N, sizeof *heap), *large_shadow = calloc(MAPPED, sizeof *heap);
    CHECK_WITHIN(local, shadow);
    CHECK_WITHIN(global, shadow);
    CHECK_WITHIN(heap, heap_shadow);
    CHECK_WITHIN(large, large_shadow);
}

/* A time loop that makes its plans itself, one of them anew in each step. */
static double evolve(const double *x) {
    double *u = fftw_alloc_real(N), *v = fftw_alloc_real(N);
    fftw_complex *modes = fftw_alloc_complex(HALF);
    fftw_plan forth = fftw_plan_dft_r2c_1d(N, u, modes, FFTW_MEASURE);
    memcpy(u, x, N * sizeof *u);
    for (int step = 0; step < STEPS; step++) {
        fftw_plan back = fftw_plan_dft_c2r_1d(N, modes, step % 2 ? u : v, FFTW_ESTIMATE);
        fftw_execute(forth);
        for (int k = 0; k < HALF; k++)
            modes[k][1] *= 1 - 1e-3 * k;
        if (step % 2)
            fftw_execute_dft_c2r(back, modes, v);
        else
            fftw_execute(back);
        fftw_destroy_plan(back);
        for (int i = 0; i < N; i++)
            u[i] = v[i] / N + 1e-3 * sin(v[i] / N);
    }
    double result = u[1] * u[2];
    fftw_destroy_plan(forth);
    fftw_free(modes);
    fftw_free(v);
    fftw_free(u);
    fftw_cleanup();
    return result;
}

int main(void) {
    global_plan = plan_for(global_in, global_out);
    CHECK_MODES(on_stack, N);
    CHECK_MODES(in_globals, N);
    CHECK_MODES(made_once, N);
    CHECK_MODES(on_new_arrays, N);
    check_callers_arrays(any_point());
    check_offsets();

    double dx[N] = {0};
    ad_tape_peak();
    __ad_autodiff(evolve, ad_budget, 16 << 10, any_point(), dx);
    check_true("within the budget", ad_tape_peak() <= 16 << 10);
    check_gradient("under a budget", dx, evolve, any_point(), N);
    return check_status();
}
