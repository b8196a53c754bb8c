// gcov counts by source lines, so they stay in a file with an entry call, even without -g.
// RUN: %clang_ad --coverage -S -emit-llvm %s -o %t.ll && FileCheck %s < %t.ll
// CHECK: @__llvm_gcov_ctr
#include <ad.h>

static double square(double x) { return x * x; }

double slope(double x) { return __ad_autodiff(square, x); }
