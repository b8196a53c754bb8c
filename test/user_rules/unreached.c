// AD_UNREACHED keeps a function out of derivatives, and one that calls it after all ends the program.
// RUN: %check
// RUN: not --crash %t forward 2>&1 | FileCheck %s --check-prefixes=CHECK,DIRECT
// RUN: not --crash %t reverse 2>&1 | FileCheck %s --check-prefixes=CHECK,DIRECT
// RUN: not --crash %t indirect 2>&1 | FileCheck %s --check-prefixes=CHECK,INDIRECT
// RUN: %clang_ad -O2 %s %link_ad -lm -o %t && %t
// RUN: not --crash %t reverse 2>&1 | FileCheck %s --check-prefixes=CHECK,DIRECT
#include "modes.h"
#include <setjmp.h>

typedef struct {
    double low, high, middle;
} Range;

static double recover(double x) {
    jmp_buf start;
    return setjmp(start) ? 0 : -x;
}
AD_UNREACHED(recover);

static Range widen(double x) { return (Range){x - 1, x + 1, recover(x)}; }
AD_UNREACHED(widen);

static double square(double x) { return x * x; }

static double model(double x, double (*f)(double)) {
    if (x > 100)
        return widen(x).high;
    // DIRECT: unreached.c:[[@LINE+2]]:{{[0-9]+}}: error: a derivative has called 'recover', which AD_UNREACHED marks
    if (x < 0)
        x = recover(x);
    // INDIRECT: unreached.c:[[@LINE+1]]:{{[0-9]+}}: error: a derivative has called 'recover'
    return x * f(x);
    // CHECK: way out: remove the mark
}

int main(int argc, char **argv) {
    int failing = argc > 1 ? *argv[1] : 0;
    check_close("a plain call may reach it", model(-2, recover) + model(101, square), 98, 0);
    check_close("forward", __ad_fwddiff(model, failing == 'f' ? -2.0 : 2.0, 1.0, square), 12, 0);
    check_close(
        "reverse",
        __ad_autodiff(model, failing == 'r' ? -2.0 : 2.0, failing == 'i' ? recover : square), 12,
        0);
    return check_status();
}
