// Derivatives are vectorised for SVE, at any length. Its own types may be used where no derivative passes.
// RUN: %arm -march=armv8.2-a+sve -O2 %s %run
// RUN: %arm -march=armv8.2-a+sve -O2 %link_ad %s %run
// RUN: qemu-aarch64 -cpu max,sve128=on %t
// RUN: %arm -march=armv8.2-a+sve -O2 -S -emit-llvm %s -o - | FileCheck %s
// RUN: not %arm -march=armv8.2-a+sve -O2 -DACTIVE -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=ERROR
// NO-TIDY: it compiles only for AArch64.
#include "modes.h"
#include <arm_sve.h>

enum { N = 23 };

static void square(double *to, const double *from, int n) {
    // ERROR: sve.c:[[@LINE+1]]:{{.*}} error: a function with SVE's types cannot be differentiated
    for (svbool_t on = svwhilelt_b64(0, n); svptest_any(svptrue_b64(), on);
         on = svwhilelt_b64(0, n)) {
        svfloat64_t v = svld1(on, from);
        svst1(on, to, svmul_x(on, v, v));
        to += svcntd(), from += svcntd(), n -= (int)svcntd();
    }
}

const double table[N] = {1, 2, 3, 4, 5, 6, 7, 8, 9, [N - 1] = 2};

// CHECK: fadd {{.*}}<vscale x 2 x double>
static double energy(const double *x) {
    double weights[N], sum = 0;
#ifdef ACTIVE
    square(weights, x, N);
#else
    square(weights, table, N);
#endif
    for (int i = 0, n = opaque_int(N); i < n; i++)
        sum += (0.5 + weights[i] / 100) * x[i] * x[i];
    return sum;
}

int main(void) {
    CHECK_MODES(energy, N);
    return check_status();
}
