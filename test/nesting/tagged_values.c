// A word that is a number or a pointer is passed by value, under two derivatives.
// RUN: %clang_ad -O0 -fplugin-arg-ad-no-inline %s -lm -o %t && %t
// RUN: %clang_ad -O2 %s -lm -o %t && %t
#include "check.h"
#include <ad.h>

struct value {
    int is_pointer;
    union {
        double number;
        const double *pointer;
    } as;
};

static struct value number_value(double x) { return (struct value){0, {.number = x}}; }
static struct value pointer_value(const double *p) { return (struct value){1, {.pointer = p}}; }

static struct value times(struct value v, double factor) {
    if (!v.is_pointer)
        v.as.number *= factor;
    return v;
}

static double quartic(const double *x, int n) {
    struct value *values = malloc(n * sizeof *values);
    for (int i = 0; i < n; i++)
        values[i] = i % 2 ? pointer_value(x) : number_value(*x * *x);
    for (int i = 0; i < n; i++)
        values[i] = times(values[i], *x);
    double result = values[0].as.number * *values[1].as.pointer;
    free(values);
    return result;
}

static double slope(const double *x, const double *dx, int n) {
    return __ad_fwddiff(quartic, x, dx, n);
}

int main(void) {
    double x = 0.7, one = 1, zero = 0;
    check_close("x^4", __ad_fwddiff(slope, &x, &one, &one, &zero, opaque_int(2)), 5.88, 1e-14);
    return check_status();
}
