// Old code declares the C library for itself, and not quite as its headers do.
// RUN: %clang_ad -w -std=gnu89 -O2 %s -o %t && %t | FileCheck %s
#include <ad.h>

void *malloc(unsigned);
void free(), printf(), fflush(void *);

double global;

static double cube(double x) {
    double *square = malloc(sizeof *square);
    global = x;
    *square = x * x;
    printf("%g at %p\n", *square, square);
    fflush(0);
    x = *square * global;
    free(square);
    return x;
}

int main(void) {
    // CHECK: 4 at
    // CHECK-NEXT: slope 12
    printf("slope %g\n", __ad_autodiff(cube, 2.0));
    return 0;
}
