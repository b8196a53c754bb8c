// What an earlier call has cached by its input is computed again, once.
// RUN: %check
#include "modes.h"

static int misses;

static double growth(double x) {
    static double last = NAN, cached;
    if (x != last) {
        misses++;
        last = x;
        cached = exp(x);
    }
    return cached;
}

static double squared(double x) { return growth(x) * growth(x); }

typedef struct {
    double last[2], value;
} Cache;

static double by_bytes(const double *x, Cache *cache) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the idiom is under test
    if (memcmp(x, cache->last, sizeof cache->last) != 0) {
        memcpy(cache->last, x, sizeof cache->last);
        cache->value = x[0] * x[1];
    }
    return cache->value;
}

static double by_numbers(const double *x, Cache *cache, int n) {
    int is_new = 0;
    for (int i = 0; i < n; i++)
        is_new |= x[i] != cache->last[i];
    for (int i = 0; is_new && i < n; i++)
        cache->last[i] = x[i];
    if (is_new)
        cache->value = x[0] * x[1];
    return cache->value;
}

static double each_element(const double *x, int n) {
    static double keys[2], squares[2];
    double sum = 0;
    for (int i = 0; i < n; i++) {
        if (x[i] != keys[i]) {
            keys[i] = x[i];
            squares[i] = x[i] * x[i];
        }
        sum += squares[i];
    }
    return sum;
}

/* No cache: its test keeps it from dividing by zero. */
static double rate(double t) {
    static double before, last_rate;
    if (t != before) {
        last_rate = t * t / (t - before);
        before = t;
    }
    return last_rate;
}

int main(void) {
    double one = opaque(1), x[2] = {2, 3}, dx[2] = {0};
    squared(one);
    check_close("reverse", __ad_autodiff(squared, one), 2 * exp(2), TOL_EXACT);
    check_close("forward", __ad_fwddiff(squared, one, 1.0), 2 * exp(2), TOL_EXACT);
    check_close("one miss for each call", misses, 3, 0);

    Cache cache = {0};
    by_bytes(x, &cache);
    __ad_gradient(by_bytes, ad_into, dx, ad_input, x, 2, ad_context, &cache);
    check_array("by bytes", dx, (double[]){3, 2}, 2, TOL_EXACT);
    __ad_autodiff(by_numbers, x, dx, ad_context, &cache, opaque_int(2));
    check_array("by numbers", dx, (double[]){6, 4}, 2, TOL_EXACT);
    double dsquares[2] = {0}, plain = rate(one), again = 0;
    each_element(x, opaque_int(2));
    __ad_autodiff(each_element, x, dsquares, opaque_int(2));
    check_array("a key for each element", dsquares, (double[]){4, 6}, 2, TOL_EXACT);
    __ad_autodiff(rate, ad_primal, &again, one);
    check_close("a guard is left alone", again, plain, 0);
    return check_status();
}
