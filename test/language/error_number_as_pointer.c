// A number that only some runs take for a pointer stops those runs, and no others.
// REDEFINE: %{flags} = -fno-strict-aliasing
// RUN: %check
// RUN: not --crash %t pointer 2>&1 | FileCheck %s
#include "modes.h"
#include <stdint.h>

static double square(const double *x, uintptr_t *word, int is_pointer) {
    *word = (uintptr_t)x / 8 << 3;
    if (is_pointer)
        // CHECK: pointer.c:[[@LINE+1]]:{{.*}} a pointer to active memory is put together
        return **(const double **)word * *x;
    return *x * *x;
}

int main(int argc, char **argv) {
    (void)argv;
    double x = 3, dx = 0;
    uintptr_t word;
    __ad_autodiff(square, &x, &dx, ad_const, &word, argc > 1);
    check_close("slope", dx, 6, 0);
    return check_status();
}
