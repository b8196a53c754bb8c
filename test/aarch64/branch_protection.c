// A function that the plugin adds, and that is called through a pointer, has a landing pad.
// RUN: %arm -O2 -mbranch-protection=standard -S %s -o - | FileCheck %s
#include <ad.h>

static double square(const double *x) { return *x * *x; }

// CHECK-LABEL: {{^}}close_map:
// CHECK-NOT: ret
// CHECK: hint #{{34|25}}
void slope(double *x, double *dx) { __ad_autodiff(square, ad_wrt, x, dx, 1, ad_context, x); }
