// A shadow is checked before a tangent is read from it, stored to it or copied to it.
// RUN: %check
// RUN: not --crash %t load 2>&1 | FileCheck %s
// RUN: not --crash %t store 2>&1 | FileCheck %s
// RUN: not --crash %t copy 2>&1 | FileCheck %s
// CHECK: error: the shadow of this memory is null
#include "modes.h"

#include <string.h>

static void square(const double *x, double *y) { *y = *x * *x; }
static void copy(const double *x, double *y, int n) { memcpy(y, x, n * sizeof *x); }

int main(int argc, char **argv) {
    int mistake = argc > 1 ? *argv[1] : 0;
    double x = 3, dx = 1, y = 0, dy = 0;
    __ad_fwddiff(square, &x, mistake == 'l' ? NULL : &dx, &y, mistake == 's' ? NULL : &dy);
    check_close("square", dy, 6, 0);
    __ad_fwddiff(copy, &x, &dx, &y, mistake == 'c' ? NULL : &dy, opaque_int(1));
    check_close("copy", dy, 1, 0);
    return check_status();
}
