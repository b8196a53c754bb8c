// A loop of forward calls over unit seeds gets a remark that names __ad_jacobian. Other loops get none.
// RUN: %clang_ad -O2 -Rpass='^ad$' -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not='unit seed of'
#include <ad.h>

static double volume(const double *x) { return x[0] * x[1] * x[2]; }
static double area(double a, double b) { return a * b; }

void columns(const double *x, double *seed, double *g) {
    for (int k = 0; k < 3; k++) {
        double unit[3] = {0};
        unit[k] = 1;
        // CHECK: unit_seeds.c:[[@LINE+1]]:{{.*}} unit seed of this loop: __ad_jacobian
        g[k] = __ad_fwddiff(volume, ad_dup, x, unit);
    }
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < 3; i++)
            seed[i] = i == k ? 1.0 : 0.0;
        // CHECK: unit_seeds.c:[[@LINE+1]]:{{.*}} unit seed of this loop: __ad_jacobian
        g[k] += __ad_fwddiff(volume, ad_dup, x, seed);
    }
    for (int k = 0; k < 2; k++)
        // CHECK: unit_seeds.c:[[@LINE+1]]:{{.*}} unit seed of this loop: __ad_jacobian
        g[k] += __ad_fwddiff(area, ad_dup, x[0], (double)(k == 0), ad_dup, x[1], (double)(k == 1));
}

void points(const double *x, double *g) {
    for (int k = 0; k < 3; k++) {
        double along[3] = {0};
        along[0] = 1;
        g[k] = __ad_fwddiff(volume, ad_dup, x + 3 * k, along);
    }
}
