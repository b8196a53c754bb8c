// Entry calls in a precompiled header and in the file that uses it. NO-TIDY
// RUN: %clang_ad -Wno-unused-function -xc-header %S/Inputs/slope.h -o %t.pch
// RUN: %clang_ad -include-pch %t.pch -S -emit-llvm -Xclang -disable-llvm-passes %s -o - | FileCheck %s

// CHECK-DAG: define internal double @__ad_entry_curve_0({{.*}} !dbg
// CHECK-DAG: define internal double @__ad_entry_curve_1({{.*}} !dbg
double both(double x) { return slope(x) + __ad_fwddiff(curve, x, 1); }
