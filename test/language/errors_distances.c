// The distance between two objects is followed to the pointer that it moves, through calls and memory.
// RUN: not %clang_ad -DREBASES -fplugin-arg-ad-no-inline -c %s -o /dev/null 2>&1 | FileCheck %s
// RUN: %check
#include "modes.h"

#include <stddef.h>

static ptrdiff_t distance(const double *to, const double *from) { return to - from; }

#ifdef REBASES
static ptrdiff_t shift;

static void note_shift(const double *to, const double *from) { shift = distance(to, from); }

static double rebased(double x) {
    double old[4] = {x, x}, moved[4] = {0, 0, x * x}, *cursor = old + 1;
    note_shift(moved + 1, old + 1);
    // CHECK: .c:[[#@LINE+1]]:{{[0-9]+}}: error: a pointer is moved by the distance between two
    return old[0] * *(cursor + shift + 1);
}

double use(double x) { return __ad_autodiff(rebased, x); }
#endif

static double same_index(const double *x) {
    double squares[3] = {x[0] * x[0], x[1] * x[1], x[2] * x[2]};
    const double *chosen = x + opaque_int(1);
    return squares[distance(chosen, x)] * x[distance(squares + opaque_int(2), squares)];
}

int main(void) {
    CHECK_MODES(same_index, 3);
    return check_status();
}
