// One cause is one error. It stands at the user's own line, names both places of a conflict, and shows
// no type of IR, from the compiler and from the linker alike.
// DEFINE: %{build} = not %clang_ad -isystem %S/Inputs/system -fno-caret-diagnostics %s -o %t
// DEFINE: %{errors} = FileCheck %s --implicit-check-not='{{causes.c.*error:|vendor.h.*error:|in function|i32|Stack dump}}'
// RUN: %{build} -O0 -c 2>&1 | %{errors}
// RUN: %{build} -O2 -c 2>&1 | %{errors}
// RUN: %{build} -O0 %link_ad 2>&1 | %{errors}
// RUN: %{build} -O2 %link_ad 2>&1 | %{errors}
#include "Inputs/system/vendor.h"
#include <ad.h>

double elsewhere(double x);

static double thrice(double x) {
    // CHECK: error_causes.c:[[@LINE+6]]:{{[0-9]+}}: error: an active value goes into 'elsewhere'
    // CHECK-NEXT: called from {{.*}}error_causes.c:
    // CHECK-NEXT: or from an equal entry call
    // CHECK-NEXT: also at {{.*}}error_causes.c:[[@LINE+4]]:
    // CHECK-NEXT: also at {{.*}}error_causes.c:[[@LINE+4]]:
    // CHECK-NEXT: way out:
    double a = elsewhere(x);
    double b = elsewhere(2 * x);
    return a * b * elsewhere(3 * x);
}

// CHECK: error_causes.c:[[@LINE+3]]:{{[0-9]+}}: error: an active value goes into 'vendor_kernel'
// CHECK-NEXT: inside {{.*}}vendor.h:4:
// CHECK-NEXT: called from {{.*}}error_causes.c:
static double wrapped(double x) { return x * vendor_outer(x); }

static double through(double x, double *work, int i) {
    // CHECK: error_causes.c:[[@LINE+2]]:{{[0-9]+}}: error: an active value is stored in constant memory and read back
    // CHECK-NEXT: it is read at {{.*}}error_causes.c:[[@LINE+2]]:
    work[0] = x * x;
    return work[i];
}

double work[2];

int main(int argc, char **argv) {
    double sum = __ad_autodiff(thrice, argc) + __ad_autodiff(thrice, argc + 1);
    sum += __ad_fwddiff(thrice, argc, 1.0);
    sum += __ad_autodiff(wrapped, argc);
    return sum + __ad_autodiff(through, argc, ad_const, work, argc) > **argv;
}
