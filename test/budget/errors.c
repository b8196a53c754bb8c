// What cannot be run again is refused at its line.
// RUN: not %clang_ad -O1 %s -c -o %t.o 2>&1 | FileCheck %s
#include <ad.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

static void rounding(double *x) {
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: ad_budget cannot rerun this: a checkpoint does not hold the rounding mode
    fesetround(FE_UPWARD);
    *x *= *x;
}

static void twice(double *x) { *x *= 2; }
static void twice_augment(ad_tape *tape, void **saved, double *x) {
    (void)tape, (void)saved;
    puts("twice");
    twice(x);
}
static void twice_reverse(const void *saved, double *x, double *dx) {
    (void)saved, (void)x;
    *dx *= 2;
}
AD_ADJOINT_RULE(twice, twice_augment, twice_reverse);

static void ruled(double *x) {
    // CHECK-DAG: .c:[[#@LINE+2]]:{{[0-9]+}}: error: ad_budget cannot rerun this: its rule does not say how much it touches of argument 1
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: ad_budget cannot rerun this: its rule would call 'puts' again
    twice(x);
}

static double *boxed(double x) {
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: AD_RERUN cannot rerun this: this allocation outlives the call
    double *box = malloc(sizeof *box);
    *box = x * x;
    return box;
}
AD_RERUN(boxed);

static double unboxed(double x) { return *boxed(x); }

static double square(double x) { return x * x; }

static double slope(double x) {
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: a call with ad_budget cannot be differentiated again
    return __ad_autodiff(square, ad_budget, 1 << 20, x);
}

double use(double *x, double *dx) {
    __ad_autodiff(rounding, ad_budget, 1 << 20, x, dx);
    __ad_autodiff(ruled, ad_budget, 1 << 20, x, dx);
    return __ad_autodiff(unboxed, *x) + __ad_fwddiff(slope, *x, 1.0);
}
