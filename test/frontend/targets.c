// An entry call is refused on a target that is not supported. Other files compile there as ever.
// DEFINE: %{compile} = %clang_ad -ffreestanding -O2 -S -emit-llvm %s -o %t.ll
// RUN: not %{compile} --target=i686-linux-gnu 2>&1 | FileCheck %s
// RUN: not %{compile} --target=wasm32 2>&1 | FileCheck %s
// RUN: not %{compile} --target=x86_64-linux-gnux32 -flto 2>&1 | FileCheck %s
// RUN: not %{compile} --target=x86_64-windows-gnu 2>&1 | FileCheck %s
// RUN: not %{compile} --target=aarch64_be-linux-gnu 2>&1 | FileCheck %s
// RUN: %{compile} --target=i686-linux-gnu -DPLAIN
// RUN: not %{compile} --target=wasm32 -DPLAIN -DCHECKER 2>&1 | FileCheck %s --check-prefix=CHECKER
// RUN: not %{compile} --target=arm64-apple-macos 2>&1 | FileCheck %s
// RUN: %if runtime-aarch64 %{ %{compile} --target=aarch64-linux-gnu %} %else %{ \
// RUN:   not %{compile} --target=aarch64-linux-gnu 2>&1 | FileCheck %s --check-prefix=LEFT-OUT %}
#include <ad.h>

double square(double x) { return x * x; }

#ifndef PLAIN
// LEFT-OUT: targets.c:[[@LINE+2]]:{{.*}} has no runtime for the target
// CHECK: targets.c:[[@LINE+1]]:{{.*}} libad does not support the target
double slope(double x) { return __ad_autodiff(square, x); }
#endif

#ifdef CHECKER
// CHECKER: targets.c:[[@LINE+1]]:{{.*}} libad does not support the target
int agrees(double *x, double *dx) { return ad_check_gradient(square(*x), x, dx, 1).ok; }
#endif
