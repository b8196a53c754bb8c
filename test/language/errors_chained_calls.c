// A derivative must not get lost between two pieces of unseen code, of which the first has the active
// input and the second the active output.
// REQUIRES: x86_64
// RUN: %check_error
#include <ad.h>

__attribute__((const)) double pure_first(double x), pure_second(double x);
double impure(double x), impure_read(const double *x);

// CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active value goes into 'pure_first'
static double both_pure(double x) { return x + pure_second(pure_first(x)); }

// CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active value goes into 'impure'
static double pure_then_impure(double x) { return x + impure(pure_first(x)); }

// CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active value goes into 'impure'
static double impure_then_pure(double x) { return x + pure_second(impure(x)); }

static double through_variable(double x) {
    double twice = 2 * pure_first(x);
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: an active value goes into 'impure_read'
    return x + impure_read(&twice);
}

static double assembly_in_registers(double x) {
    double y = x;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: inline assembly on an active value
    __asm__("andpd %0, %0" : "+x"(y));
    __asm__("orpd %0, %0" : "+x"(y));
    return x + y;
}

static double assembly_in_memory(double x) {
    double slot, y;
    // CHECK-DAG: .c:[[#@LINE+1]]:{{[0-9]+}}: error: inline assembly on an active value
    __asm__("movsd %1, %0" : "=m"(slot) : "x"(x));
    __asm__("movsd %1, %0" : "=x"(y) : "m"(slot));
    return x + y;
}

double slopes(double x) {
    return __ad_autodiff(both_pure, x) + __ad_fwddiff(pure_then_impure, x, 1.0) +
           __ad_autodiff(impure_then_pure, x) + __ad_autodiff(through_variable, x) +
           __ad_autodiff(assembly_in_registers, x) + __ad_fwddiff(assembly_in_memory, x, 1.0);
}
