// Old C declares a function otherwise than another file defines it. That is an error only where it matters.
// RUN: %clang_ad -w -O2 -flto -DLIBRARY -c %s -o %t.library.o && %clang_ad -w -O2 -flto -c %s -o %t.o
// RUN: %clang -O2 %link_ad %t.o %t.library.o -o %t && %t
// RUN: %clang_ad -w -O2 -flto -DSCALE=2 -c %s -o %t.o
// RUN: not %clang -O2 %link_ad %t.o %t.library.o -o %t 2>&1 | FileCheck %s
// NO-TIDY
#include <ad.h>

struct triple {
    double at[3];
};

#ifdef LIBRARY
void square(double *x) { *x *= *x; }
double scale(double *x, double factor) { return *x *= factor; }

/* It stays a call, and changes its own copy. */
void halve(struct triple t, double *x, int times) {
    t.at[1] /= 2;
    if (times > 1)
        halve(t, x, times - 1);
    else
        *x = t.at[1];
}
#else
#ifndef SCALE
#define SCALE 2.0
#endif
int square(), halve();
void scale();

static double f(double x) {
    square(&x);
    square(&x, "unused");
    // CHECK: old_declarations.c:[[@LINE+1]]:{{.*}} this call of 'scale' does not fit its definition
    scale(&x, SCALE);
    struct triple t = {{0, x}};
    halve(t, &x, 2);
    halve(t, &x, 3);
    return 8 * x;
}

int main(void) { return __ad_autodiff(f, 3.0) != 216; }
#endif
