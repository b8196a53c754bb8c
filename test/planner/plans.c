// The plan names the cheapest way to have each overwritten value in the reverse sweep.
// RUN: %clang_ad -fno-discard-value-names -fplugin-arg-ad-print=plan -c %s -o %t | FileCheck %s
#include <ad.h>
#include <math.h>

// Nothing overwrites x, and the sum's adjoint is known before the loop.
// CHECK-LABEL: sum_of_sines{{.*}} after plan
// CHECK: loop 0: counted, eager
// CHECK-NOT: tape in
static double sum_of_sines(const double *x, long n) {
    double sum = 0;
    for (long i = 0; i < n; i++)
        sum += sin(x[i]);
    return sum;
}

// The state is taped, and the input is loaded again.
// CHECK-LABEL: product{{.*}} after plan
// CHECK: loop 0: counted, reversed downwards
// CHECK-NEXT: keep in
// CHECK: tape in loop 0: %state{{.*}} = phi double
// CHECK: recompute in loop 0: {{.*}} = load double
static double product(const double *x, long n) {
    double state = 1;
    for (long i = 0; i < n; i++)
        state *= x[i];
    return state;
}

// The function's own array is read n times for each write, so the writes are undone.
// CHECK-LABEL: pairs{{.*}} after plan
// CHECK: undo in loop 1: store double
static double pairs(const double *x, const long *partner, long n) {
    double own[64];
    for (long i = 0; i < n; i++)
        own[i] = x[i];
    for (long i = 0; i < n; i++) {
        double force = 0;
        for (long j = 0; j < n; j++)
            force += own[partner[j]] * own[j];
        own[i] = force;
    }
    return own[0];
}

// The caller's memory is never undone, so one copy serves all rows.
// CHECK-LABEL: mix{{.*}} after plan
// CHECK: snapshot in loop 1: {{.*}} = load double
static void mix(double *restrict x, double *restrict y, long n) {
    for (long i = 0; i < n; i++) {
        double sum = 0;
        for (long j = 0; j < n; j++)
            sum += x[i] * x[j];
        y[i] = sum;
    }
    for (long i = 0; i < n; i++)
        x[i] = y[i];
}

void differentiate(double *x, double *dx, double *y, double *dy, const long *partner, long n) {
    __ad_autodiff(sum_of_sines, ad_dup, x, dx, n);
    __ad_autodiff(product, ad_dup, x, dx, n);
    __ad_autodiff(pairs, ad_dup, x, dx, ad_const, partner, n);
    __ad_autodiff(mix, ad_dup, x, dx, ad_dup, y, dy, n);
}
