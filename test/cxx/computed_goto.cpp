// The linker takes an inline function and its table of labels from the file that comes first.
// RUN: %clang -O1 -DLIBRARY -c %s -o %t.library.o
// RUN: %clang_ad -O1 %t.library.o %s -lm -o %t && %t

inline double interpret(const int *next, double x) {
    static const void *const handlers[] = {&&square, &&triple, &&halt};
    goto *handlers[*next++];
square:
    x *= x;
    goto *handlers[*next++];
triple:
    x *= 3;
    goto *handlers[*next++];
halt:
    return x;
}

#ifdef LIBRARY
double elsewhere(const int *code, double x) { return interpret(code, x); }
#else
#include "check.h"
#include <ad.h>

double elsewhere(const int *code, double x);

int main() {
    int code[] = {opaque_int(0), 1, 0, 2}; // 9 x^4
    check_close("derivative", __ad_autodiff(interpret, ad_const, code, 2.0), 288, 0);
    check_close("here", interpret(code, 2), 144, 0);
    check_close("elsewhere", elsewhere(code, 2), 144, 0);
    return check_status();
}
#endif
