/* The driver that every workload shares; include it first.
 *
 *     usage: workload [scale]        scale 10 is ten times the work of the default, 1
 *
 * It checks the gradient, exits with 1 if that is wrong, and otherwise prints one line:
 *
 *     name primal_s=... gradient_s=... hand_s=... ratio=... peak_rss_mib=...
 *
 * Times are seconds for one call, ratio is gradient_s / primal_s, and "-" stands for what does not
 * exist. With -DNO_AD no plugin is needed, and the hand adjoint alone is checked. */
#ifndef HARNESS_H
#define HARNESS_H

#ifndef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700
#endif

#ifndef TIMING_SECONDS
#define TIMING_SECONDS 1.5
#endif

#ifndef BATCH_SECONDS
#define BATCH_SECONDS 0.01
#endif

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef NO_AD
enum { HAVE_AD = 0, ad_const, ad_dup };
static inline double no_autodiff(void (*fn)(void), ...) {
    (void)fn;
    abort();
}
#define __ad_autodiff(fn, ...) no_autodiff((void (*)(void))(fn), __VA_ARGS__)
#else
#include <ad.h>
enum { HAVE_AD = 1 };
#endif

typedef void gradient_fn(const double *x, double *dx); /* adds the gradient at x to dx */

struct workload {
    const char *name;
    size_t (*setup)(double scale, double **x); /* allocates and fills *x, returns its length */
    double (*value)(const double *x);
    gradient_fn *gradient;
    gradient_fn *hand; /* optional */
    double tolerance;  /* optional: relative, against finite differences; 1e-6 by default */
};

/* Opens a block of a hand adjoint whose sums may be reordered, and so vectorised. The part that
 * computes the value keeps the source's order, as it must under the plugin. */
#define SUMS_IN_ANY_ORDER _Pragma("clang fp reassociate(on)")

/* Helpers for setup. */

static inline void *allocate(size_t count, size_t size) {
    void *p = calloc(count, size);
    if (!p) {
        fputs("out of memory\n", stderr);
        exit(2);
    }
    return p;
}

static inline int scaled(int size, double factor) { return (int)fmax(1, round(size * factor)); }

static inline double uniform(double low, double high) {
    static uint64_t state = 20240229;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return low + (high - low) * (double)(state >> 11) * 0x1p-53;
}

static inline double *uniform_array(size_t n, double low, double high) {
    double *a = (double *)allocate(n, sizeof *a);
    for (size_t i = 0; i < n; i++)
        a[i] = uniform(low, high);
    return a;
}

/* Checks. Each comparison is written so that a NaN fails it. */

static void check_slope(const struct workload *w, const char *what, size_t n, const double *x,
                        const double *direction, double slope, double typical_slope) {
    double allowed = (w->tolerance > 0 ? w->tolerance : 1e-6) * typical_slope, closest = NAN;
    double *moved = (double *)allocate(n, sizeof *moved);
    /* The best step depends on the workload, so shrink it until one agrees. */
    int agrees = 0;
    for (double step = 1e-2; step > 1e-9 && !agrees; step /= 4) {
        for (size_t i = 0; i < n; i++)
            moved[i] = x[i] + step * direction[i];
        double ahead = w->value(moved);
        for (size_t i = 0; i < n; i++)
            moved[i] = x[i] - step * direction[i];
        double estimate = (ahead - w->value(moved)) / (2 * step);
        if (isnan(closest) || fabs(estimate - slope) < fabs(closest - slope))
            closest = estimate;
        agrees = fabs(estimate - slope) < allowed && isfinite(allowed);
    }
    if (!agrees) {
        fprintf(stderr, "%s: the %s gives slope %.12g, finite differences %.12g\n", w->name, what,
                slope, closest);
        exit(1);
    }
    free(moved);
}

static void check_differences(const struct workload *w, const char *what, size_t n, const double *x,
                              const double *dx) {
    for (int trial = 0; trial < 3; trial++) {
        double *direction = uniform_array(n, -1, 1), slope = 0, squares = 0;
        for (size_t i = 0; i < n; i++) {
            double term = dx[i] * direction[i];
            slope += term;
            squares += term * term;
        }
        check_slope(w, what, n, x, direction, slope, sqrt(squares));
        free(direction);
    }
}

static void check_elements(const struct workload *w, const char *what, size_t n,
                           const double *found, const double *expected) {
    double tolerance = w->tolerance > 0 ? w->tolerance / 100 : 1e-8, mean = 0;
    for (size_t i = 0; i < n; i++)
        mean += fabs(expected[i]) / (double)n;
    for (size_t i = 0; i < n; i++)
        if (!(fabs(found[i] - expected[i]) <= tolerance * (fabs(expected[i]) + mean))) {
            fprintf(stderr, "%s: the %s has %.15g at index %zu, the checked gradient %.15g\n",
                    w->name, what, found[i], i, expected[i]);
            exit(1);
        }
}

/* Measurement. */

static double seconds_now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

/* Not getrusage, whose peak includes that of the process which started this one. */
static double peak_rss_mib(void) {
    double kib = NAN;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return NAN;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            kib = strtod(line + 6, NULL);
    fclose(status);
    return kib / 1024;
}

/* Seconds for a batch of calls: of the derivative, or of the primal if that is null. The volatile
 * pointers keep the compiler from merging or dropping calls. */
static double time_batch(const struct workload *w, gradient_fn *derivative, long calls, size_t n,
                         const double *x, double *dx) {
    double (*volatile call_value)(const double *) = w->value;
    gradient_fn *volatile call_derivative = derivative;
    double start = seconds_now();
    if (derivative)
        for (long i = 0; i < calls; i++) {
            memset(dx, 0, n * sizeof *dx);
            call_derivative(x, dx);
        }
    else
        for (long i = 0; i < calls; i++)
            call_value(x);
    return seconds_now() - start;
}

static void print_field(const char *name, int exists, const char *format, double number) {
    printf(" %s=", name);
    if (exists)
        printf(format, number);
    else
        putchar('-');
}

static int run_workload(const struct workload *w, int argc, char **argv) {
    char *rest = (char *)"";
    double scale = argc > 1 ? strtod(argv[1], &rest) : 1;
    /* NOLINTNEXTLINE(readability-simplify-boolean-expr): a NaN must fail */
    if (argc > 2 || *rest || !(scale >= 0.1 && scale <= 100)) {
        fprintf(stderr, "usage: %s [scale, from 0.1 to 100]\n", argv[0]);
        return 2;
    }

    double *x;
    size_t n = w->setup(scale, &x);
    double *dx = (double *)allocate(n, sizeof *dx),
           *checked = (double *)allocate(n, sizeof *checked);
    if (!isfinite(w->value(x))) {
        fprintf(stderr, "%s: the value is not finite\n", w->name);
        return 1;
    }

    enum { PRIMAL, GRADIENT, HAND, KINDS };
    const char *label[KINDS] = {"primal", "repeated gradient", "hand adjoint"};
    gradient_fn *derivative[KINDS] = {NULL, w->gradient, w->hand};
    int exists[KINDS] = {1, HAVE_AD, w->hand != NULL};

    /* Memory is read before the hand adjoint first runs, so that its workspace does not count. */
    if (exists[GRADIENT])
        time_batch(w, w->gradient, 3, n, x, checked);
    double rss = peak_rss_mib();

    if (exists[GRADIENT]) {
        check_differences(w, "gradient", n, x, checked);
    } else if (exists[HAND]) {
        w->hand(x, checked);
        check_differences(w, "hand adjoint", n, x, checked);
    }

    /* Batches grow until they last BATCH_SECONDS; the fastest one counts. */
    long calls[KINDS] = {1, 1, 1};
    double best[KINDS] = {INFINITY, INFINITY, INFINITY}, deadline = seconds_now() + TIMING_SECONDS;
    for (int pass = 0; pass < 3 || seconds_now() < deadline; pass++)
        for (int k = 0; k < KINDS; k++) {
            if (!exists[k])
                continue;
            double elapsed;
            while ((elapsed = time_batch(w, derivative[k], calls[k], n, x, dx)) < BATCH_SECONDS)
                calls[k] *= 2;
            best[k] = fmin(best[k], elapsed / (double)calls[k]);
            if (k != PRIMAL)
                check_elements(w, label[k], n, dx, checked);
        }

    fputs(w->name, stdout);
    print_field("primal_s", 1, "%.3e", best[PRIMAL]);
    print_field("gradient_s", exists[GRADIENT], "%.3e", best[GRADIENT]);
    print_field("hand_s", exists[HAND], "%.3e", best[HAND]);
    print_field("ratio", exists[GRADIENT], "%.2f", best[GRADIENT] / best[PRIMAL]);
    print_field("peak_rss_mib", !isnan(rss), "%.1f", rss);
    putchar('\n');
    free(x);
    free(dx);
    free(checked);
    return 0;
}

#endif
