// An address that goes through arithmetic which its shadow cannot follow is refused.
// RUN: %check_error
#include <ad.h>
#include <stdint.h>

static double divided(const double *x) {
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: a pointer to active memory is put together
    return *(const double *)((uintptr_t)x / 8 << 3);
}

static double sign_extended(const double *x) {
    volatile intptr_t tagged = (intptr_t)x << 16 | 5;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: a pointer to active memory is put together
    return *(const double *)(tagged >> 16);
}

static double in_halves(const double *x) {
    volatile uint32_t low = (uintptr_t)x, high = (uintptr_t)x >> 32;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: a pointer to active memory is put together
    return *(const double *)((uintptr_t)high << 32 | low);
}

static double in_a_float(const double *x) {
    volatile double number = (double)(uintptr_t)x;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: a pointer to active memory is put together
    return *(const double *)(uintptr_t)number;
}

static double kept_and_copied(const double *x, int index) {
    const double *kept[2], *copied[2];
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: a pointer to active memory is put together
    kept[index] = (const double *)((intptr_t)x << 8 >> 8);
    __builtin_memcpy(copied, kept, (index + 1) * sizeof *kept);
    return *copied[index];
}

void derive(const double *x, double *dx, int index) {
    __ad_autodiff(divided, x, dx);
    __ad_fwddiff(sign_extended, x, dx);
    __ad_autodiff(in_halves, x, dx);
    __ad_autodiff(in_a_float, x, dx);
    __ad_autodiff(kept_and_copied, x, dx, index);
}
