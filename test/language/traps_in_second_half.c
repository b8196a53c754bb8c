// Another file has turned the traps on, and the second half finds an infinite partial on the tape.
// RUN: %clang -DSWITCH -c %s -o %t.o
// REDEFINE: %{flags} = %t.o
// RUN: %check
#define _GNU_SOURCE
#include <fenv.h>

void turn_traps_on(void);

#ifdef SWITCH
void turn_traps_on(void) { feenableexcept(FE_INVALID | FE_DIVBYZERO); }
#else
#include "modes.h"

static double f(const double *x, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[n] * pow(x[i], 0.25);
    return sum + x[n];
}

int main(void) {
    double x[] = {0, 0, opaque(0)}, dx[3] = {0};
    int n = opaque_int(2);
    turn_traps_on();
    ad_tape *tape = __ad_augment(f, x, dx, n);
    __ad_reverse(f, tape, x, dx, n);
    check_array("gradient", dx, (double[]){0, 0, 1}, 3, TOL_EXACT);
    return check_status();
}
#endif
