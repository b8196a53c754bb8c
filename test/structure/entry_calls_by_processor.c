// Equal entry calls share no code if their callers are compiled for different processors.
// REQUIRES: x86_64
// RUN: %emit_ir -O0 | not grep ad.shared
#include <ad.h>

static double square(double x) { return x * x; }

__attribute__((target("avx512f"))) double wide_slope(double x) { return __ad_autodiff(square, x); }
double plain_slope(double x) { return __ad_autodiff(square, x); }
