// -Rpass=ad names each rounding of an active number that is used as a number again, and no other.
// DEFINE: %{remarks} = FileCheck %s --implicit-check-not='rounds an active'
// RUN: %clang_ad -O0 -Rpass='^ad$' -c %s -o %t.o 2>&1 | %{remarks}
// RUN: %clang_ad -O2 -Rpass='^ad$' -c %s -o %t.o 2>&1 | %{remarks}
#include <ad.h>
#include <math.h>

static long marked(double x) { return (long)x; }
AD_UNROUNDED(marked);

static double model(double x, double constant, const double *table, long *times, int i) {
    // CHECK-DAG: .c:[[@LINE+1]]:{{[0-9]+}}: remark: rounds an active number {{.*}} AD_UNROUNDED
    times[0] = (long)(60 * x);
    // CHECK-DAG: .c:[[@LINE+1]]:{{[0-9]+}}: remark: rounds an active number
    double whole = floor(3 * x);
    // CHECK-DAG: .c:[[@LINE+1]]:{{[0-9]+}}: remark: rounds an active number
    long nearest = lround(5 * x);
    double entry = table[(int)x];
    double sign = (int)(2 * x) % 2 ? 1 : -1;
    return x * (double)(times[i] + nearest + marked(7 * x)) * whole * entry * sign *
           floor(constant);
}

double slope(double x, double constant, const double *table, long *times, int i) {
    return __ad_autodiff(model, x, ad_const, constant, ad_const, table, ad_const, times, i);
}
