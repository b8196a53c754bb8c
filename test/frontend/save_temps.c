// A compilation in several steps makes the derivatives in the step that reads C.
// DEFINE: %{build} = %clang_ad -I %root/runtime/include %s
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %{build} -O0 -save-temps -o plain && ./plain
// RUN: %{build} -O2 -save-temps=obj -o optimised && ./optimised
// RUN: %{build} -O2 -save-temps %link_ad -o linked && ./linked
// RUN: %{build} -O2 -emit-llvm -c -o own.bc && %clang own.bc -o from_ir && ./from_ir
// RUN: not %{build} -DNO_BODY -save-temps -c 2>&1 | FileCheck %s
#include <ad.h>

double square(double x);
#ifndef NO_BODY
double square(double x) { return x * x; }
#endif

// CHECK: an active value goes into 'square'
// CHECK: save_temps.c:[[@LINE+1]]:
static double cube(double x) { return x * square(x); }

int main(void) { return __ad_autodiff(cube, 3.0) != 27; }
