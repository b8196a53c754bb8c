/* Compares a gradient with central differences, for `ad_check_gradient` of <ad.h>.
 *
 * The macro evaluates the user's expression in a loop, and __ad_check_next moves x in between. No
 * one step suits every function, so each element's step shrinks until a difference agrees. If none does,
 * the run of differences tells why: a wrong derivative leaves them on a *plateau* elsewhere, noise
 * scatters them more as the step shrinks, and across a jump the rise stays as it is. */
#include "runtime/failure.h"

#define __AD_NEEDS_PLUGIN /* or the definitions would carry the error too */
#include <ad.h>
#include <float.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The builtins need no libm. */
#define ABS __builtin_fabsl
#define NOT_A_NUMBER __builtin_nanl("")

enum { STEPS = 14, SHRINKAGE = 4, MOST_ROUNDINGS = 16 };
static const double longest_step = 1.0 / 64; /* as a part of x, or of 1 if that is more */

typedef long double Real;

/* The search for one element's difference. */
typedef struct {
    Real centre, derivative, allowed;
    Real step, width; /* width: from the point behind to the one ahead, after rounding */
    Real ahead;       /* the value there */
    Real last_quotient, last_estimate;
    Real best_estimate, least_doubt;
    Real quotients[STEPS], estimates[STEPS], lengths[STEPS]; /* of each step so far */
    unsigned steps, best;
    bool has_slope; /* two steps in a row have shown the same one, on both sides */
    bool is_coarse; /* and a shorter step has moved nothing, as where the code computes in float */
} Search;

typedef struct __ad_checker {
    const char *place;
    void *x;
    const void *dx;
    ptrdiff_t count, index;
    size_t size;
    Real epsilon, tolerance;
    Real value, steepest; /* at the centre: the value, and the largest finite derivative */
    enum { AT_CENTRE, AHEAD, BEHIND } position;
    Search search;
    ptrdiff_t counts[ad_check_wrong + 1]; /* by verdict */
    ad_check worst;
    Real elsewhere; /* where the long steps of a sawtooth settle */
    bool is_coarse; /* the worst element's search was */
} Checker;

/* The lines of the roundings that derivatives have passed since the last check. */
const char *_Atomic __ad_roundings[MOST_ROUNDINGS];

void __ad_check_rounding(const char *place) {
    for (int i = 0; i < MOST_ROUNDINGS; i++) {
        const char *known = atomic_load_explicit(&__ad_roundings[i], memory_order_relaxed);
        if (known == place ||
            (!known && atomic_compare_exchange_strong(&__ad_roundings[i], &known, place)) ||
            strcmp(known, place) == 0)
            return;
    }
}

static Real larger(Real a, Real b) { return b > a ? b : a; }

static Real element(const Checker *c, const void *array, ptrdiff_t i) {
    return c->size == sizeof(float)    ? ((const float *)array)[i]
           : c->size == sizeof(double) ? ((const double *)array)[i]
                                       : ((const Real *)array)[i];
}

/* Returns the element as it was rounded. */
static Real move_to(const Checker *c, Real to) {
    if (c->size == sizeof(float))
        return ((float *)c->x)[c->index] = (float)to;
    if (c->size == sizeof(double))
        return ((double *)c->x)[c->index] = (double)to;
    return ((Real *)c->x)[c->index] = to;
}

/* The first step is a part of x, so that small parameters keep their sign. It is longer only where
 * the value's rounding would drown it. What rounding is allowed does not grow as the step shrinks. */
static void start_search(Checker *c) {
    Real centre = element(c, c->x, c->index), derivative = element(c, c->dx, c->index);
    Real rounding = 32 * c->epsilon * ABS(c->value), allowed = c->tolerance * ABS(derivative);
    Real needed =
        centre != 0 && rounding < longest_step * allowed ? rounding / allowed : longest_step;
    Real step = larger(longest_step * ABS(centre), needed);
    c->search =
        (Search){.centre = centre,
                 .derivative = derivative,
                 .allowed = allowed + rounding / step + 8 * c->epsilon * c->steepest / longest_step,
                 .step = step,
                 .last_quotient = NOT_A_NUMBER,
                 .last_estimate = NOT_A_NUMBER,
                 .best_estimate = NOT_A_NUMBER,
                 .least_doubt = __builtin_infl()};
}

static Real error_of(const Search *s, Real estimate) {
    Real error = estimate == s->derivative ? 0 : ABS(estimate - s->derivative) / s->allowed;
    return error == error ? error : __builtin_infl();
}

static bool is_near(Real a, Real b, Real part) {
    return ABS(a - b) <= part * larger(ABS(a), ABS(b));
}

/* Whether a step that has moved nothing is lost in rounding, and so must not vouch for a slope of zero. One stair of a
 * rounding that the derivative has passed does have that slope. */
static bool is_lost(const Checker *c, Search *s) {
    Real expected_rise = ABS(s->last_quotient) * s->width;
    s->is_coarse = s->has_slope && (!__ad_roundings[0] || s->step < FLT_EPSILON * ABS(s->centre) ||
                                    expected_rise < FLT_EPSILON * ABS(c->value));
    return s->is_coarse || (expected_rise > 0 && expected_rise < 4 * c->epsilon * ABS(c->value));
}

/* Takes in one more quotient. Returns whether the search is over. */
static bool refine(Checker *c, Real behind) {
    Search *s = &c->search;
    Real quotient = (s->ahead - behind) / s->width, estimate = quotient;
    bool has_last = __builtin_isfinite(s->last_quotient);
    if (quotient == 0 && is_lost(c, s))
        return true;
    s->has_slope |= has_last && quotient != 0 && is_near(quotient, s->last_quotient, 0.03) &&
                    is_near(s->ahead - c->value, c->value - behind, 0.5);
    if (has_last)
        estimate += (quotient - s->last_quotient) / (SHRINKAGE * SHRINKAGE - 1); /* Richardson */

    /* A mismatch is reported against the estimate that changed least from the one before. */
    Real doubt = ABS(estimate - s->last_estimate) + c->epsilon * ABS(c->value) / s->step;
    bool agrees = error_of(s, estimate) <= 1;
    if (agrees || doubt < s->least_doubt || !__builtin_isfinite(s->least_doubt)) {
        s->best_estimate = estimate;
        s->least_doubt = doubt;
        s->best = s->steps;
    }
    s->quotients[s->steps] = quotient;
    s->estimates[s->steps] = estimate;
    s->lengths[s->steps++] = s->step;
    s->last_quotient = quotient;
    s->last_estimate = estimate;
    s->step /= SHRINKAGE;
    return agrees || s->steps == STEPS;
}

/* Whether the last few steps all rise by the same amount. */
static bool has_jump(const Search *s) {
    enum { LAST = 4 };
    Real rise = s->steps ? s->quotients[s->steps - 1] * s->lengths[s->steps - 1] : 0;
    if (s->steps < LAST || rise == 0)
        return false;
    for (unsigned i = s->steps - LAST; i < s->steps; i++)
        if (!is_near(s->quotients[i] * s->lengths[i], rise, 0.01))
            return false;
    return true;
}

/* The first of two long steps that agree with each other, and not with the derivative; or -1. */
static int find_plateau(const Search *s) {
    for (unsigned i = 0; i + 1 < s->best; i++)
        if (is_near(s->quotients[i], s->quotients[i + 1], 0.1) &&
            !is_near(s->quotients[i + 1], s->derivative, 0.25) &&
            ABS(s->quotients[i + 1] - s->derivative) > s->allowed)
            return (int)i;
    return -1;
}

/* The scatter is that of the best step and its neighbours. The first has no estimate of its own. */
static bool is_within_noise(const Search *s) {
    Real scatter = 0;
    for (unsigned i = s->best > 1 ? s->best - 1 : 1; i <= s->best + 1 && i < s->steps; i++)
        scatter = larger(scatter, ABS(s->estimates[i] - s->best_estimate));
    return ABS(s->best_estimate - s->derivative) <= 4 * scatter;
}

static ad_check_verdict verdict_of(const Search *s) {
    if (error_of(s, s->best_estimate) <= 1)
        return __ad_roundings[0] && find_plateau(s) >= 0 ? ad_check_sawtooth : ad_check_agrees;
    return has_jump(s) ? ad_check_jump : is_within_noise(s) ? ad_check_noisy : ad_check_wrong;
}

static void end_search(Checker *c) {
    const Search *s = &c->search;
    move_to(c, s->centre);
    __builtin_assume(s->best < STEPS && s->steps <= STEPS); /* for the static analyser */
    unsigned first = s->best, last = s->best;
    while (first > 0 && is_near(s->quotients[first - 1], s->best_estimate, 0.01))
        first--;
    while (last + 1 < s->steps && is_near(s->quotients[last + 1], s->best_estimate, 0.01))
        last++;
    ad_check found = {.index = (size_t)c->index,
                      .derivative = (double)s->derivative,
                      .difference = (double)s->best_estimate,
                      .error = (double)error_of(s, s->best_estimate),
                      .longest_step = (double)s->lengths[first],
                      .shortest_step = (double)s->lengths[last],
                      .verdict = verdict_of(s)};
    found.ok = found.error <= 1;
    c->counts[found.verdict]++;
    if (c->index && (found.verdict != c->worst.verdict ? found.verdict < c->worst.verdict
                                                       : found.error <= c->worst.error))
        return;
    c->worst = found;
    c->is_coarse = s->is_coarse;
    if (found.verdict == ad_check_sawtooth)
        c->elsewhere = s->quotients[find_plateau(s) + 1];
}

static void report(const Checker *c) {
    static const char *const findings[] = {
        [ad_check_sawtooth] = "holds only for short steps",
        [ad_check_noisy] = "cannot be told from noise",
        [ad_check_jump] = "is taken at a jump",
        [ad_check_wrong] = "is wrong",
    };
    const ad_check *worst = &c->worst;
    fprintf(
        stderr,
        "%s %s in %td of %td elements; the worst is [%zu] = %.10g, where finite differences give "
        "%.10g\n",
        c->place, findings[worst->verdict], c->counts[worst->verdict], c->count, worst->index,
        worst->derivative, worst->difference);
    if (worst->verdict != ad_check_jump)
        fprintf(stderr, "  steps from %.2g to %.2g agree on that to 1%%\n", worst->longest_step,
                worst->shortest_step);
    if (worst->verdict == ad_check_sawtooth)
        fprintf(stderr, "  longer steps give %.4g\n", (double)c->elsewhere);
    if (c->is_coarse && c->epsilon < FLT_EPSILON)
        fputs("  shorter steps do not move the value; if the code computes in float, pass a "
              "tolerance such as 1e-3\n",
              stderr);
    for (int i = 0; i < MOST_ROUNDINGS && __ad_roundings[i]; i++)
        fprintf(stderr, "  the derivative passed a rounding at %s\n", __ad_roundings[i]);
    if (__ad_roundings[0])
        fputs("  AD_UNROUNDED(f) gives the roundings in f the slope 1\n", stderr);
}

Checker *__ad_check_begin(const char *place, void *x, const void *dx, ptrdiff_t count, size_t size,
                          size_t value_size, double tolerance) {
    Checker *c = malloc(sizeof *c);
    if (!c)
        __ad_fail("libad: error: no memory for ad_check_gradient");
    bool is_float = size == sizeof(float) || value_size == sizeof(float);
    *c = (Checker){place, x, dx, count, .size = size, .worst = {.ok = count == 0}};
    c->epsilon = is_float ? FLT_EPSILON : DBL_EPSILON;
    c->tolerance = tolerance > 0 ? tolerance : is_float ? 1e-3 : 1e-6;
    for (ptrdiff_t i = 0; i < count; i++)
        if (__builtin_isfinite(element(c, dx, i)))
            c->steepest = larger(c->steepest, ABS(element(c, dx, i)));
    return c;
}

/* `value` is that at the present x. Returns whether another is needed; if not, sets *result. */
int __ad_check_next(Checker *c, long double value, ad_check *result) {
    Search *s = &c->search;
    if (c->position == AHEAD) {
        s->ahead = value;
        s->width = element(c, c->x, c->index);
        s->width -= move_to(c, s->centre - s->step);
        c->position = BEHIND;
        return true;
    }
    bool starts = c->position == AT_CENTRE;
    if (starts) {
        c->value = value;
    } else if ((starts = refine(c, value))) {
        end_search(c);
        c->index++;
    }
    if (c->index >= c->count) {
        if (c->worst.verdict != ad_check_agrees)
            report(c);
        for (int i = 0; i < MOST_ROUNDINGS; i++)
            __ad_roundings[i] = NULL;
        *result = c->worst;
        free(c);
        return false;
    }
    if (starts)
        start_search(c);
    move_to(c, s->centre + s->step);
    c->position = AHEAD;
    return true;
}
