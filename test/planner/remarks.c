// -Rpass=ad says at source lines what is stored and why, and where run time decides.
// RUN: %clang_ad -O2 -Rpass='^ad$' -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: %clang_ad -O0 -Rpass='^ad$' -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: %clang_ad -O0 -Rpass='^ad$' -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=EDGE
#include <ad.h>

static double products(int n, const double *x) {
    double sum = 0;
    // CHECK-DAG: remarks.c:[[@LINE+1]]:{{.*}} reverses each iteration of this sum at once
    for (int i = 0; i < n; i++) {
        double product = 1;
        for (int j = 0; j < n; j++)
            // CHECK-DAG: stores 8 bytes for each iteration of the loop at line [[@LINE-1]]: it is carried over
            product *= x[i] - x[j];
        sum += product;
    }
    return sum;
}

static void in_place(int n, double *x) {
    for (int i = 0; i < n; i++)
        // CHECK-DAG: remarks.c:[[@LINE+1]]:{{.*}} stores 8 bytes {{.*}} overwritten at {{.*}}remarks.c:[[@LINE+1]]
        x[i] = x[i] * x[i];
}

static void steps(int n, double *u, double *next) {
    for (int step = 0; step < n; step++) {
        for (int i = 1; i < n; i++)
            // CHECK-DAG: remarks.c:[[@LINE+3]]:{{.*}} stores {{.*}}, if the arrays overlap
            // CHECK-DAG: remarks.c:[[@LINE+2]]:{{.*}} checks at run time that the array
            // CHECK-DAG: remarks.c:[[@LINE+1]]:{{.*}} copies the array that is read here
            next[i] = u[i - 1] * u[i] * u[i + 1];
        u[step] = next[step];
    }
}

static void ring(int n, double *u) {
    for (int i = 0; i < n; i++)
        // EDGE-NOT: remarks.c:[[@LINE+1]]:{{.*}} if the arrays overlap
        u[i] *= u[(i + 1) % n];
}

// The check would always fail, and leave only the slow version.
static void planes(int n, double *x, double *restrict v) {
    for (int step = 0; step < n; step++) {
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                // EDGE-NOT: remarks.c:[[@LINE+1]]:{{.*}} checks at run time that the array
                v[i] += x[n + j] * x[n + i];
        for (int i = 0; i < 2 * n; i++)
            x[i] += v[i];
    }
}

static double either(int which, const double *active, const double *constant, int i) {
    const double *p = which ? active : constant;
    // CHECK-DAG: remarks.c:[[@LINE+1]]:{{.*}} checks at run time whether this memory has a shadow
    return p[i] * p[i + 1];
}

void differentiate(int n, double *x, double *dx, double *y, double *dy) {
    __ad_autodiff(products, n, x, dx);
    __ad_autodiff(in_place, n, x, dx);
    __ad_autodiff(steps, n, x, dx, y, dy);
    __ad_autodiff(ring, n, x, dx);
    __ad_autodiff(planes, n, x, dx, y, dy);
    __ad_autodiff(either, n, x, dx, ad_const, y, n);
}
