/* Times the gradient through one transform of FFTW's against the call, with a measured plan from before
 * the entry call. -DTRANSFORM= and -DSIDE= choose it. Timing runs on zeros, which need no restoring. */
#include "turns.h"

#include <fftw3.h>

#ifndef TRANSFORM
#define TRANSFORM dft_2d
#define SIDE 16
#endif

enum { POINTS = SIDE * SIDE, ROOM = 2 * POINTS };

static double *x, *y, *dx, *dy;
static fftw_plan plan;

#define C(array) ((fftw_complex *)(array))
#define PLAN_dft_1d fftw_plan_dft_1d(POINTS, C(x), C(y), FFTW_FORWARD, FFTW_MEASURE)
#define PLAN_dft_2d fftw_plan_dft_2d(SIDE, SIDE, C(x), C(y), FFTW_FORWARD, FFTW_MEASURE)
#define PLAN_in_place fftw_plan_dft_2d(SIDE, SIDE, C(x), C(x), FFTW_FORWARD, FFTW_MEASURE)
#define PLAN_r2c_2d fftw_plan_dft_r2c_2d(SIDE, SIDE, x, C(y), FFTW_MEASURE)
#define PLAN_c2r_2d fftw_plan_dft_c2r_2d(SIDE, SIDE, C(x), y, FFTW_MEASURE)
#define PLAN_dct_2d fftw_plan_r2r_2d(SIDE, SIDE, x, y, FFTW_REDFT10, FFTW_REDFT10, FFTW_MEASURE)
#define PASTED(a, b) a##b
#define PLAN_OF(name) PASTED(PLAN_, name)
#define QUOTED(name) #name
#define NAME_OF(name) QUOTED(name)

/* The arrays are parameters so that they have shadows. */
static void transform(double *in, double *out, fftw_plan p) {
    (void)in, (void)out;
    fftw_execute(p);
}

static void call(void) { transform(x, y, plan); }
static void gradient(void) { __ad_autodiff(transform, x, dx, y, dy, ad_const, plan); }

static void zero_all(void) {
    for (int i = 0; i < ROOM; i++)
        x[i] = y[i] = dx[i] = dy[i] = 0;
}

/* A linear map's gradient, times its input, is the seed times its output. */
static int is_right(void) {
    zero_all();
    int is_in_place = strcmp(NAME_OF(TRANSFORM), "in_place") == 0;
    double *out = is_in_place ? x : y, *seed = is_in_place ? dx : dy, want = 0, got = 0;
    for (int i = 0; i < ROOM; i++) {
        x[i] = 1 + sin(i);
        seed[i] = i < POINTS ? cos(0.7 * i) : 0;
    }
    gradient();
    for (int i = 0; i < ROOM; i++) {
        want += i < POINTS ? cos(0.7 * i) * out[i] : 0;
        got += dx[i] * (1 + sin(i));
    }
    zero_all();
    return fabs(got - want) <= 1e-8 * fabs(want);
}

int main(void) {
    x = fftw_alloc_real(ROOM), y = fftw_alloc_real(ROOM);
    dx = fftw_alloc_real(ROOM), dy = fftw_alloc_real(ROOM);
    plan = PLAN_OF(TRANSFORM);
    if (!is_right()) {
        fprintf(stderr, "the gradient is not the transpose of the transform\n");
        return 1;
    }
    time_in_turns("fftw", (struct task){"call_s", call}, (struct task){"gradient_s", gradient});
    return 0;
}
