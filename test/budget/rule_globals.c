// What a rule reaches through globals is there again in a rerun, or the program ends.
// RUN: %clang_ad -O2 %s -lm -o %t && %t
// RUN: not --crash %t grow 2>&1 | FileCheck %s
#include "budget.h"

#include <stdlib.h>

enum { STEPS = 3000 };

static double *work, *table, rates[1000], shift;
static int room;

#define LINEAR_RULES(f)                                                                            \
    static double f##_tangent(double x, double dx, int n, double *dresult) {                       \
        *dresult = f(dx, n);                                                                       \
        return f(x, n);                                                                            \
    }                                                                                              \
    static double f##_augment(ad_tape *tape, double **saved, double x, int n) {                    \
        *saved = ad_allocate(tape, sizeof **saved);                                                \
        **saved = f(1, n);                                                                         \
        return f(x, n);                                                                            \
    }                                                                                              \
    static void f##_reverse(const double *saved, double x, double *dx, int n, double dresult) {    \
        (void)x, (void)n;                                                                          \
        *dx += *saved * dresult;                                                                   \
    }                                                                                              \
    AD_TANGENT_RULE(f, f##_tangent);                                                               \
    AD_ADJOINT_RULE(f, f##_augment, f##_reverse)

static void reserve(double **memory, int *count, int n) {
    if (n > *count) {
        free(*memory);
        *memory = malloc(n * sizeof **memory);
        *count = n;
    }
}

static double growing(double x, int n) {
    if (n > room) {
        free(work);
        work = malloc(n * sizeof *work);
        room = n;
    }
    work[n - 1] = x;
    return work[n - 1] * (1 + shift);
}
LINEAR_RULES(growing);

static double large(double x, int n) { return x * rates[n]; }
LINEAR_RULES(large);

static double pointed(double x, int n) { return x * table[n]; }
LINEAR_RULES(pointed);

static int growth;

static double with_workspace(double *x) {
    double y = x[0];
    for (int t = 0; t < opaque_int(STEPS); t++)
        // CHECK: rule_globals.c:[[@LINE+2]]:{{.*}} error: ad_budget cannot rerun this: its rule has freed memory
        // CHECK: way out: give that workspace its full size before the entry call
        y += 1e-3 * growing(sin(y + x[1]), 1 + t * growth);
    return y;
}

static double entries[2];

static double with_tables(double x) {
    double y = x;
    for (int t = 0; t < opaque_int(STEPS); t++) {
        if (t % 100 == 0)
            rates[7] = cos(t), entries[1] = sin(t);
        y += 1e-3 * pointed(large(sin(y + x), 7), 1);
    }
    return y;
}

#define DEFINE_MARKED(rule, change)                                                                \
    static double rule##_stage(double x) { return sin(rule(sin(x), 1)); }                          \
    AD_RERUN(rule##_stage);                                                                        \
    static double rule##_stages(double x) {                                                        \
        for (int t = 0; t < opaque_int(3); t++) {                                                  \
            change = 1 + 0.1 * t;                                                                  \
            x = rule##_stage(x);                                                                   \
        }                                                                                          \
        return x;                                                                                  \
    }

DEFINE_MARKED(growing, shift)
DEFINE_MARKED(large, rates[1])
DEFINE_MARKED(pointed, table[1])

#define CHECK_MARKED(f)                                                                            \
    check_close(#f, __ad_autodiff(f, 0.3), (f(0.3 + 1e-6) - f(0.3 - 1e-6)) / 2e-6, 1e-7)

int main(int argc, char **argv) {
    (void)argv;
    table = entries;
    growth = argc > 1;
    CHECK_BUDGET_AFTER((free(work), work = NULL, room = 0), with_workspace, 2, 20 * KIB);
    growth = 1;
    CHECK_BUDGET_AFTER(reserve(&work, &room, STEPS), with_workspace, 2, 20 * KIB);
    check_close("tables", __ad_autodiff(with_tables, ad_budget, 20 * KIB, 0.3),
                __ad_fwddiff(with_tables, 0.3, 1.0), 1e-10);
    CHECK_MARKED(growing_stages);
    CHECK_MARKED(large_stages);
    CHECK_MARKED(pointed_stages);
    return check_status();
}
