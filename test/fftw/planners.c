// Every planner and kind, made before the entry call or inside it, in both modes and at second order.
// The inputs of the complex-to-real transforms are not Hermitian.
// RUN: %clang_ad -O1 %s -lfftw3 -lm -o %t && %t
// RUN: %clang_ad -DSINGLE %s -lfftw3f -lm -o %t && %t
#include "all_modes.h"

#include <fftw3.h>

#ifdef SINGLE
typedef float Real;
#define F(name) fftwf_##name
#else
typedef double Real;
#define F(name) fftw_##name
#endif

enum {
    N = 5,
    ROOM = 160,
    KINDS = 11,
    E = FFTW_ESTIMATE,
    GENERAL = 30,
    CASES = GENERAL + 3 * KINDS
};

static int which;

#define C(array) ((F(complex) *)(array))
#define INTS(...) ((const int[]){__VA_ARGS__})
#define DIMS(...) ((const F(iodim)[]){__VA_ARGS__})
#define KINDS_OF(...) ((const F(r2r_kind)[]){__VA_ARGS__})

/* The cases below IN_PLACE write to `a`. */
enum { IN_PLACE = 6, PADDED_OUTPUT = 0 };

static F(plan) make(Real *a, Real *b) {
    switch (which) {
    case PADDED_OUTPUT:
        return F(plan_dft_c2r_2d)(3, 4, C(a), a, E);
    case 1:
        return F(plan_dft_r2c_3d)(2, 3, 5, a, C(a), E);
    case 2:
        return F(plan_dft_1d)(12, C(a), C(a), FFTW_BACKWARD, FFTW_MEASURE);
    case 3:
        return F(plan_r2r_2d)(4, 5, a, a, FFTW_REDFT00, FFTW_RODFT10, E);
    case 4: /* a transposition */
        return F(plan_guru_r2r)(0, NULL, 2, DIMS({3, 4, 1}, {4, 1, 3}), a, a, NULL, E);
    case 5:
        return F(plan_many_dft)(1, INTS(5), 3, C(a), NULL, 4, 1, C(a), NULL, 4, 1, -1, E);
    case 6:
        return F(plan_dft_2d)(3, 4, C(a), C(b), FFTW_FORWARD, E);
    case 7:
        return F(plan_dft_3d)(2, 3, 4, C(a), C(b), FFTW_BACKWARD, E | FFTW_DESTROY_INPUT);
    case 8:
        return F(plan_dft)(4, INTS(2, 1, 3, 2), C(a), C(b), FFTW_FORWARD, E);
    case 9:
        return F(plan_dft_r2c_1d)(8, a, C(b), FFTW_MEASURE);
    case 10:
        return F(plan_dft_r2c_1d)(7, a + 1, C(b + 1), E);
    case 11:
        return F(plan_dft_r2c_2d)(4, 6, a, C(b), E);
    case 12:
        return F(plan_dft_r2c)(2, INTS(5, 1), a, C(b), E);
    case 13:
        return F(plan_dft_c2r_1d)(8, C(a), b, E);
    case 14:
        return F(plan_dft_c2r_1d)(9, C(a), b, E | FFTW_PRESERVE_INPUT);
    case 15:
        return F(plan_dft_c2r_3d)(3, 2, 6, C(a), b, E);
    case 16:
        return F(plan_dft_c2r)(4, INTS(2, 3, 2, 3), C(a), b, E | FFTW_UNALIGNED);
    case 17:
        return F(plan_dft_c2r)(0, NULL, C(a), b, E);
    case 18:
        return F(plan_r2r_3d)(3, 4, 2, a, b, FFTW_HC2R, FFTW_REDFT01, FFTW_R2HC, E);
    case 19:
        return F(plan_r2r)(3, INTS(1, 4, 1), a, b, KINDS_OF(FFTW_REDFT10, FFTW_HC2R, FFTW_RODFT01),
                           E);
    case 20:
        return F(plan_many_dft)(2, INTS(2, 3), 2, C(a), INTS(3, 4), 2, 1, C(b), INTS(2, 5), 1, 13,
                                FFTW_FORWARD, E);
    case 21: /* windows that overlap */
        return F(plan_many_dft_r2c)(1, INTS(6), 4, a, NULL, 1, 2, C(b), NULL, 1, 4, E);
    case 22:
        return F(plan_many_dft_c2r)(2, INTS(3, 4), 2, C(a), INTS(3, 5), 2, 1, b, NULL, 3, 1, E);
    case 23:
        return F(plan_many_r2r)(2, INTS(3, 4), 3, a, NULL, 3, 1, b, INTS(4, 5), 1, 21,
                                KINDS_OF(FFTW_REDFT00, FFTW_HC2R), E);
    case 24:
        return F(plan_guru_dft)(1, DIMS({4, 3, 1}), 2, DIMS({3, 1, 4}, {2, 12, 13}), C(a), C(b), 1,
                                E);
    case 25:
        return F(plan_guru_dft_r2c)(2, DIMS({3, 1, 3}, {4, 3, 1}), 0, NULL, a, C(b), E);
    case 26:
        return F(plan_guru_dft_c2r)(1, DIMS({6, 2, 1}), 1, DIMS({2, 1, 7}), C(a), b, E);
    case 27:
        return F(plan_guru_r2r)(1, DIMS({5, 2, 3}), 1, DIMS({2, 1, 1}), a, b,
                                KINDS_OF(FFTW_RODFT01), E);
    case 28:
        return F(plan_dft_c2r_2d)(4, 1, C(a), b, E);
    case 29:
        return F(plan_many_dft)(1, INTS(4), 0, C(a), NULL, 1, 4, C(b), NULL, 1, 4, -1, E);
    default:
        return F(plan_r2r_1d)(INTS(2, 5, 6)[(which - GENERAL) / KINDS], a, b,
                              (F(r2r_kind))((which - GENERAL) % KINDS), E);
    }
}

/* What the transform leaves of `b` keeps its derivatives. */
static double through(F(plan) plan, const double *x, Real *a, Real *b) {
    for (int i = 0; i < ROOM; i++) {
        a[i] = (Real)(x[i % N] * x[i % 3] * ((i * i % 7 - 3) / 8.0));
        b[i] = (Real)(x[i % N] / 4);
    }
    F(execute)(plan);
    const Real *y = which < IN_PLACE ? a : b;
    double sum = 0;
    for (int i = 0; i < ROOM; i++)
        if (which != PADDED_OUTPUT || i % 6 < 4)
            sum += (y[i] + 1 + i % 4) * y[i] * (i % 11 + 1) / 512;
    return sum;
}

static struct {
    F(plan) plan;
    Real *a, *b;
} kept;

static double before(const double *x) { return through(kept.plan, x, kept.a, kept.b); }

static double inside(const double *x) {
    Real *a = F(alloc_real)(ROOM), *b = (Real *)F(alloc_complex)(ROOM / 2);
    F(plan) plan = make(a, b);
    double sum = through(plan, x, a, b);
    F(destroy_plan)(plan);
    F(free)(b);
    F(free)(a);
    return sum;
}

#ifdef SINGLE
/* A polynomial of degree four, for which this formula is exact at any step. */
static void check_all(void) {
    double x[N], gradient[N] = {0}, at[4], weights[] = {-8, 8, 1, -1}, slope = 0;
    for (int k = 0; k < 4; k++) {
        for (int i = 0; i < N; i++)
            x[i] = any_point()[i] + INTS(-1, 1, -2, 2)[k] * inner_direction[i] / 4;
        at[k] = before(x);
        slope += weights[k] * at[k] / 3;
    }
    __ad_autodiff(before, any_point(), gradient);
    check_close("reverse", dot(gradient, inner_direction, N), slope, TOL_FLOAT);
    check_close("forward", __ad_fwddiff(inside, any_point(), inner_direction), slope, TOL_FLOAT);
}
#else
DEFINE_SLOPES(before, N)
static double inside_reverse(const double *x) {
    double gradient[N] = {0};
    __ad_autodiff(inside, x, gradient);
    return dot(gradient, inner_direction, N);
}

static void check_all(void) {
    CHECK_FIRST_ORDER(before, N);
    CHECK_MIXES(before, N);
    CHECK_MODES(inside, N);
    CHECK_SLOPE(inside_reverse, inside, N);
}
#endif

int main(void) {
    kept.a = F(alloc_real)(ROOM);
    kept.b = F(alloc_real)(ROOM);
    for (which = 0; which < CASES; which++) {
        int failures = check_failures;
        kept.plan = make(kept.a, kept.b);
        check_true("there is a plan", kept.plan != NULL);
        check_all();
        F(destroy_plan)(kept.plan);
        if (which % 16 == 0)
            F(cleanup)();
        if (check_failures > failures)
            printf("  in case %d\n", which);
    }
    return check_status();
}
