// Without -flto, only the running program knows whether another file has replaced a weak alias.
// RUN: %clang -DLIBRARY -c %s -o %t.library.o
// RUN: %clang_ad -O2 %s -o %t && %t | FileCheck %s --check-prefix=OWN
// RUN: %clang_ad -O2 %s %t.library.o -o %t && not --crash %t 2>&1 | FileCheck %s
#include <stdio.h>

#ifdef LIBRARY
int factor(void) { return 5; }
double power(double x) { return x * x * x; }
#else
#include <ad.h>

int two(void) { return 2; }
double square(double x) { return x * x; }
int factor(void) __attribute__((weak, alias("two")));
double power(double x) __attribute__((weak, alias("square")));

static double scaled(double x) { return factor() * x; }
static double raised(double x) { return power(x); }

int main(void) {
    // OWN: 2
    // CHECK: 5
    printf("%g\n", __ad_autodiff(scaled, 3.0));
    fflush(stdout);
    // OWN-NEXT: 6
    // CHECK-NEXT: error: an active value goes into an indirect call
    printf("%g\n", __ad_autodiff(raised, 3.0));
}
#endif
