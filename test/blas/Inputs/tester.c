/* Checks each routine of routines.def on seeded cases, as a map of all its memory onto itself.
 * Tangents must agree with finite differences of plain calls, and adjoints with tangents. Each
 * derivative is such a map again, which gives the second order.
 *
 * -DOF_LAPACK takes lapack.def instead. -DLETTER=, -DCBLAS, -DWORK_FORMS, -DWIDE and -DENDING= choose
 * the library's names. -DSPLIT adds split mode under a width, -DSECOND two mixes of modes, and -DALL_MIXES the other two. */
#include "calls.h"
#include "check.h"

#include <ad.h>
#include <string.h>

enum { LARGEST = 100, SMALL_CASES = 60, LARGE_CASES = 6, ARRAYS = 4 };

/* All but ANY are also run at sizes where the rules work by blocks, which differences in float cannot
 * resolve. */
typedef enum { ANY, LARGE, DOMINANT, PIVOTING } Need;

/* Added to a need. Such an array may not be constant, which would be an error. */
enum { REREADS_A = 4, REREADS_B = 8, REREADS_C = 16, REREADS_ALL = 28 };

typedef struct {
    int by_rows, trans, transb, upper, unit, right;
    Int m, n, k, kl, ku, lead, incx, incy;
    Int size;             /* of each of the arrays, in reals */
    int constant[ARRAYS]; /* whether it is passed as its own shadow */
    Int pivots[LARGEST];
    Real scalars[4];
} Case;

/* Of the arrays side by side; a derivative has their shadows after them. */
typedef void Map(const Case *p, Real *v);

typedef struct {
    const char *name;
    Need need;
    int rereads;
    Map *plain, *forward, *reverse, *split, *second[2][2];
} Routine;

__attribute__((unused)) static void expect_success(Int status) {
    if (status != 0)
        abort();
}

#define ARRAY(i) (v + (i) * p->size)
#define SHADOW(i, lane) (p->constant[i] ? ARRAY(i) : ARRAY((i) + ((lane) + 1) * ARRAYS))
#define DUP(i) ad_dup, ARRAY(i), SHADOW(i, 0)
#define ARGUMENTS ad_runtime_activity, ad_const, p, DUP(0), DUP(1), DUP(2), DUP(3)
#define DUP2(i) DUP(i), SHADOW(i, 1)
#define ARGUMENTS2 ad_runtime_activity, ad_width, 2, ad_const, p, DUP2(0), DUP2(1), DUP2(2), DUP2(3)

#define MAP(name, ...)                                                                             \
    static inline void name(const Case *p, Real *v) { __VA_ARGS__; }
#define OVER(entry, inner) entry(inner, ad_const, p, ad_dup, v, ARRAY(2 * ARRAYS))

__attribute__((unused)) static void spoil(Real *v, Int count) {
    for (Int i = 0; i < count; i++)
        v[i] = NAN;
}

#define ROUTINE(name, need, ...)                                                                   \
    static void name##_call(const Case *p, Real *a, Real *b, Real *c, const Real *s) {             \
        (void)p, (void)a, (void)b, (void)c, (void)s;                                               \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    MAP(name##_plain, name##_call(p, ARRAY(0), ARRAY(1), ARRAY(2), ARRAY(3)))                      \
    MAP(name##_forward, __ad_fwddiff(name##_call, ARGUMENTS))                                      \
    MAP(name##_reverse, __ad_autodiff(name##_call, ARGUMENTS))                                     \
    IF_SPLIT(MAP(name##_split, ad_tape *tape = __ad_augment(name##_call, ARGUMENTS2);              \
                 spoil(v, ARRAYS * p->size); __ad_reverse(name##_call, tape, ARGUMENTS2)))         \
    IF_SECOND(MAP(name##_fr, OVER(__ad_fwddiff, name##_reverse)))                                  \
    IF_SECOND(MAP(name##_rf, OVER(__ad_autodiff, name##_forward)))                                 \
    IF_ALL_MIXES(MAP(name##_ff, OVER(__ad_fwddiff, name##_forward)))                               \
    IF_ALL_MIXES(MAP(name##_rr, OVER(__ad_autodiff, name##_reverse)))

#ifdef SPLIT
#define IF_SPLIT(...) __VA_ARGS__
#else
#define IF_SPLIT(...)
#endif
#ifdef SECOND
#define IF_SECOND(...) __VA_ARGS__
#else
#define IF_SECOND(...)
#endif
#ifdef ALL_MIXES
#define IF_ALL_MIXES(...) __VA_ARGS__
#else
#define IF_ALL_MIXES(...)
#endif

#include ROUTINES
#undef ROUTINE

/* `second` goes by the inner mode, then the outer one. */
static const Routine routines[] = {
#define ROUTINE(id, needs, ...)                                                                    \
    {.name = #id,                                                                                  \
     .need = (needs) % REREADS_A,                                                                  \
     .rereads = (needs),                                                                           \
     .plain = id##_plain,                                                                          \
     .forward = id##_forward,                                                                      \
     .reverse = id##_reverse,                                                                      \
     IF_SPLIT(.split = id##_split, ) IF_SECOND(.second[1][0] = id##_fr, .second[0][1] = id##_rf, ) \
         IF_ALL_MIXES(.second[0][0] = id##_ff, .second[1][1] = id##_rr)},
#include ROUTINES
};

/* Cases. */

static uint64_t seed;

static int below(int limit) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (uint64_t)limit);
}

/* Away from zero, where asum has its kink and a diagonal is singular. */
static Real any_number(void) { return (Real)((below(2) ? 1 : -1) * (0.6 + below(1000) / 2500.0)); }

static Real *any_numbers(Int count) {
    Real *v = malloc((size_t)count * sizeof *v);
    for (Int i = 0; i < count; i++)
        v[i] = any_number();
    return v;
}

static Int any_size(int is_large) { return is_large ? 60 + below(LARGEST - 60) : below(5); }

static Case any_case(int is_large) {
    Case p = {.by_rows = below(2),
              .trans = below(3),
              .transb = below(3),
              .upper = below(2),
              .unit = below(2),
              .right = below(2)};
    p.m = any_size(is_large), p.n = any_size(is_large), p.k = any_size(is_large);
    p.kl = below(3), p.ku = below(3);
    p.incx = below(5) - 2, p.incy = below(5) - 2;
    p.lead = (is_large ? LARGEST : 5) - (!is_large && p.kl + p.ku < 4 && below(2));
    p.size = p.lead * p.lead * (Int)(sizeof(Scalar) / sizeof(Real));
    for (int i = 0; i < ARRAYS; i++)
        p.constant[i] = below(4) == 0;
    for (Int i = 0; i < p.n; i++)
        p.pivots[i] = i + 1 + below((int)(p.n - i));
    for (int i = 0; i < 4; i++)
        p.scalars[i] = below(3) ? any_number() : (Real)below(2);
    /* The reference cblas_zgemv does not return from this case. */
    if (sizeof(Scalar) > sizeof(Real) && p.by_rows && p.trans == 2 && p.m == 0)
        p.m = 1;
#ifndef CBLAS
    p.by_rows = 0;
#endif
    return p;
}

/* Distinct large entries on the diagonal or, to need pivots, beside it. */
static void make_dominant(const Case *p, Real *a, int is_shifted) {
    for (Int i = 0; i < p->size; i++)
        a[i] /= (Real)p->lead;
    Int shifted = !is_shifted ? 0 : p->m < p->n ? p->m : p->n;
    for (Int column = 0; column < p->lead; column++) {
        Int row = column < shifted ? (column + 1) % shifted : column;
        A[PLACE(row, column)] = (Real)(2 + column);
    }
}

/* With shadows after it. The scalars keep rotg and rotmg away from their jumps. */
static Real *any_point(const Case *p, Need need) {
    Real *v = any_numbers(2 * ARRAYS * p->size);
    if (need >= DOMINANT)
        make_dominant(p, v, need == PIVOTING);
    for (int i = 0, first = below(4); i < 4; i++)
        ARRAY(3)[i] = (Real)(0.5 * pow(1.6, (first + i) % 4));
    return v;
}

/* Comparisons. */

static const double step = sizeof(Real) == 4 ? 0x1p-7 : 0x1p-12;
static const double tolerance_of_differences = sizeof(Real) == 4 ? 4e-3 : TOL_FD;
static const double tolerance_of_rounding = sizeof(Real) == 4 ? 4 * TOL_FLOAT : 100 * TOL_EXACT;

/* Relative to the largest entry. */
static void compare(const char *what, const Real *got, const Real *want, Int count,
                    double tolerance) {
    double largest = 1;
    for (Int i = 0; i < count; i++)
        largest = fmax(largest, fabs(want[i]));
    for (Int i = 0, before = check_failures; i < count && check_failures == before; i++)
        check_close(what, got[i] / largest, want[i] / largest, tolerance);
}

static Real *joined(const Real *first, const Real *second, Int count) {
    Real *v = malloc(3 * (size_t)count * sizeof *v);
    memcpy(v, first, (size_t)count * sizeof *v);
    memcpy(v + count, second, (size_t)count * sizeof *v);
    return v;
}

static Real *differences(Map *f, const Case *p, const Real *x, const Real *dx, Int count) {
    Real *sum = calloc((size_t)count, sizeof *sum), *v = malloc((size_t)count * sizeof *v);
    for (int k = -2; k <= 2; k += k == -1 ? 2 : 1) {
        for (Int i = 0; i < count; i++)
            v[i] = (Real)(x[i] + k * step * dx[i]);
        f(p, v);
        for (Int i = 0; i < count; i++)
            sum[i] += (Real)(v[i] * (abs(k) == 1 ? 8.0 * k : -0.5 * k) / (12 * step));
    }
    free(v);
    return sum;
}

/* Whether seed . tangent = adjoint . direction, relative to the size of the terms. */
static void compare_products(const Real *seeds, const Real *tangent, const Real *adjoint,
                             const Real *direction, Int count, double tolerance) {
    double difference = 0, squares = 1;
    for (Int i = 0; i < count; i++) {
        difference += (double)seeds[i] * tangent[i] - (double)adjoint[i] * direction[i];
        squares += (double)tangent[i] * tangent[i];
    }
    check_close("adjoint", difference / sqrt(squares), 0, tolerance);
}

static void clear_constants(const Case *p, Real *v) {
    for (int i = 0; i < ARRAYS; i++)
        if (p->constant[i])
            memset(ARRAY(i), 0, (size_t)p->size * sizeof *v);
}

/* The first lane gets the seeds, and the second twice as much. */
static void check_split(Map *split, const Case *p, const Real *x, const Real *seeds,
                        const Real *adjoint) {
    Int count = ARRAYS * p->size;
    Real *v = joined(x, seeds, count);
    for (Int i = 0; i < count; i++)
        v[2 * count + i] = 2 * seeds[i];
    split(p, v);
    compare("split", v + count, adjoint, count, tolerance_of_rounding);
    for (Int i = 0; i < count; i++)
        v[2 * count + i] /= 2;
    compare("second direction", v + 2 * count, adjoint, count, tolerance_of_rounding);
    free(v);
}

static void check_first_order(const Routine *routine, const Case *p, const Real *x) {
    Int count = ARRAYS * p->size;
    Real *direction = any_numbers(count), *seeds = any_numbers(count);
    clear_constants(p, direction);
    clear_constants(p, seeds);
    Real *plain = joined(x, x, count),
         *slopes = differences(routine->plain, p, x, direction, count);
    Real *forward = joined(x, direction, count), *reverse = joined(x, seeds, count);
    clear_constants(p, slopes);
    routine->plain(p, plain);
    routine->forward(p, forward);
    routine->reverse(p, reverse);
    compare("value in forward mode", forward, plain, count, tolerance_of_rounding);
    compare("value in reverse mode", reverse, plain, count, tolerance_of_rounding);
    compare("tangent", forward + count, slopes, count, tolerance_of_differences);
    compare_products(seeds, forward + count, reverse + count, direction, count,
                     tolerance_of_rounding);
    if (routine->split)
        check_split(routine->split, p, x, seeds, reverse + count);
    free(direction), free(seeds), free(plain), free(slopes), free(forward), free(reverse);
}

static void check_second_order(Map *inner, Map *const outer[2], const Case *p, const Real *x) {
    Int count = 2 * ARRAYS * p->size;
    Real *direction = any_numbers(count), *seeds = any_numbers(count);
    Real *slopes = differences(inner, p, x, direction, count);
    Real *forward = joined(x, direction, count), *reverse = joined(x, seeds, count);
    if (outer[0]) {
        outer[0](p, forward);
        compare("tangent of a derivative", forward + count, slopes, count,
                tolerance_of_differences);
    }
    if (outer[1]) {
        outer[1](p, reverse);
        compare_products(seeds, slopes, reverse + count, direction, count,
                         tolerance_of_differences);
    }
    free(direction), free(seeds), free(slopes), free(forward), free(reverse);
}

static void check_routine(const Routine *routine) {
    int has_large = routine->need != ANY && sizeof(Real) == sizeof(double);
    int cases = SMALL_CASES + (has_large ? LARGE_CASES : 0), before = check_failures;
    for (int i = 0; i < cases && check_failures == before; i++) {
        seed = (uint64_t)i;
        Case p = any_case(i >= SMALL_CASES);
        for (int array = 0; array < ARRAYS; array++)
            p.constant[array] &= !(routine->rereads & REREADS_A << array);
        Real *x = any_point(&p, routine->need);
        check_first_order(routine, &p, x);
        if (routine->second[0][1] && i <= SMALL_CASES) {
            check_second_order(routine->forward, routine->second[0], &p, x);
            check_second_order(routine->reverse, routine->second[1], &p, x);
        }
        if (check_failures != before)
            printf("  in case %d of %s\n", i, routine->name);
        free(x);
    }
}

int main(void) {
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++)
        check_routine(&routines[i]);
    return check_status();
}
