// Containers whose code is compiled into the C++ library are refused, by a name that can be read.
// RUN: not %clang_ad -c %s -o %t.o 2>&1 | FileCheck %s
#include <ad.h>
#include <list>

static double listed(double x) {
    std::list<double> values;
    // CHECK: compiled_library.cpp:[[@LINE+2]]:{{[0-9]+}}: error: active memory reaches 'std::{{.*}}, which is compiled into the C++ library
    // CHECK-NOT: Stack dump
    values.push_back(x);
    return values.front();
}

double slope(double x) { return __ad_autodiff(listed, x); }
