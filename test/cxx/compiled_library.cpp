// What is compiled into the C++ library and has no model is refused, by a name that can be read.
// RUN: not %clang_ad -c %s -o %t.o 2>&1 | FileCheck %s
#include <ad.h>
#include <istream>

static double scaled(std::istream &input, double *x) {
    // CHECK: compiled_library.cpp:[[@LINE+2]]:{{[0-9]+}}: error: active memory reaches 'std::{{.*}}, which is compiled into the C++ library
    // CHECK-NOT: Stack dump
    input >> x[1];
    return x[0] * x[1];
}

void gradient(std::istream &input, double *x, double *dx) {
    __ad_autodiff(scaled, ad_const, &input, x, dx);
}
