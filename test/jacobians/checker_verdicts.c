// ad_check_gradient tells a wrong derivative from noise, from a jump and from a sawtooth of roundings.
// RUN: %clang_ad -O0 %s -lm -o %t && %t 2>&1 | FileCheck %s --implicit-check-not=verdicts.c
// RUN: %clang_ad -O2 %s %link_ad -lm -o %t && %t 2>&1 | FileCheck %s --implicit-check-not=verdicts.c
#include <ad.h>
#include <assert.h>
#include <math.h>

/* As from a solver whose error changes with each bit of its input. */
static double noisy(double x) { return exp(x) + 1e-5 * sin(1e15 * x * x); }

static double step(double x) { return x < 1 ? x : x + 0.5; }

static double teeth(double x) { return x + 2e-6 * (double)(long)(1e6 * x); }

static double in_float(double x) { return expf((float)x); }

int main(void) {
    double x = 1, dx = exp(x);
    ad_check found = ad_check_gradient(exp(x), &x, &dx, 1);
    assert(found.ok && found.verdict == ad_check_agrees);

    dx = 3;
    // CHECK: verdicts.c:[[@LINE+2]]: the gradient &dx is wrong in 1 of 1 elements; {{.*}} give 2.71828
    // CHECK-NEXT: steps from 0.016 to {{.*}} agree on that to 1%
    found = ad_check_gradient(exp(x), &x, &dx, 1);
    assert(!found.ok && found.verdict == ad_check_wrong);
    assert(found.longest_step == 1.0 / 64 && found.shortest_step < 1e-6);

    dx = 1;
    // CHECK: verdicts.c:[[@LINE+1]]: the gradient &dx is taken at a jump in 1 of 1 elements
    found = ad_check_gradient(step(x), &x, &dx, 1);
    assert(!found.ok && found.verdict == ad_check_jump);

    x = 0.7000005, dx = __ad_autodiff(teeth, x);
    // CHECK: verdicts.c:[[@LINE+5]]: the gradient &dx holds only for short steps {{.*}} [0] = 1,
    // CHECK-NEXT: steps from {{.*}}e-07 to
    // CHECK-NEXT: longer steps give 3
    // CHECK-NEXT: the derivative passed a rounding at {{.*}}verdicts.c:13:
    // CHECK-NEXT: AD_UNROUNDED(f)
    found = ad_check_gradient(teeth(x), &x, &dx, 1);
    assert(found.ok && found.verdict == ad_check_sawtooth);

    x = 0.9, dx = exp(x);
    // CHECK: verdicts.c:[[@LINE+3]]: the gradient &dx cannot be told from noise
    // CHECK-NEXT: steps from
    // CHECK-NOT: rounding
    found = ad_check_gradient(noisy(x), &x, &dx, 1);
    assert(!found.ok && found.verdict == ad_check_noisy);

    /* Steps below the precision of a float move nothing, but one side of a kink is truly flat. */
    dx = 0;
    // CHECK: verdicts.c:[[@LINE+2]]: the gradient &dx is wrong {{.*}} give 2.45
    // CHECK: if the code computes in float
    assert(!ad_check_gradient(in_float(x), &x, &dx, 1).ok);
    assert(ad_check_gradient(fmax(x, 0.90001), &x, &dx, 1).ok);
    dx = 1.00003 * exp(x);
    // CHECK: verdicts.c:[[@LINE+1]]: the gradient &dx {{.*}} give 2.459
    assert(!ad_check_gradient(in_float(x), &x, &dx, 1).ok);
    assert(ad_check_gradient(in_float(x), &x, &dx, 1, 1e-3).ok);

    /* A wrong element counts for more than a jump, whose error is larger, and noise does not hide it. */
    double v[] = {1, 0.9, 0.9}, dv[] = {1, 1.2 * exp(0.9), exp(0.9)};
    // CHECK: verdicts.c:[[@LINE+1]]: the gradient dv is wrong in 1 of 3 elements; the worst is [1]
    found = ad_check_gradient(step(v[0]) + noisy(v[1]) + noisy(v[2]), v, dv, 3);
    assert(!found.ok && found.verdict == ad_check_wrong && found.index == 1);
    return 0;
}
