// Code that may throw is differentiated. An exception that reaches a derivative is a located error.
// RUN: %clang_ad -O0 %s -lstdc++ -lm -o %t && %t && not --crash %t throw 2>&1 | FileCheck %s
// RUN: %clang_ad -O2 %s -lstdc++ -lm -o %t && %t && not --crash %t throw 2>&1 | FileCheck %s
// RUN: not %clang_ad -DRECOVERS -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=RECOVERS
#include "check.h"
#include <ad.h>
#include <new>

static int destroyed;
struct Counted {
    ~Counted() { destroyed++; }
};

static double checked(double x) {
    if (x < 0)
        throw 1;
    return x;
}

static int inactive_recovery() {
    try {
        return (int)checked(-1);
    } catch (int) {
        return 3;
    }
}

static double square(double x) {
    Counted counted;
    try {
        // RECOVERS: :[[@LINE+1]]:{{.*}} error: a function that catches an exception and goes on
        return checked(x) * x * inactive_recovery();
    } catch (...) {
#ifdef RECOVERS
        return 0;
#else
        throw;
#endif
    }
}

static double frugal(double x) {
    try {
        return checked(x) * x;
    } catch (std::bad_alloc &) {
        return 0;
    }
}

static double slope(double x) { return __ad_fwddiff(square, x, 1.0); }

int main(int count, char **) {
    // CHECK: :[[@LINE+1]]:{{.*}} error: an exception was thrown through the differentiated function
    check_close("slope", __ad_autodiff(square, count > 1 ? -2.0 : 2.0), 12, TOL_EXACT);
    check_close("curvature", __ad_autodiff(slope, 2.0), 6, TOL_EXACT);
    check_close("without a lack of memory", __ad_autodiff(frugal, 2.0), 4, TOL_EXACT);
    check_close("destructors", destroyed, 2, 0);
    return check_status();
}
