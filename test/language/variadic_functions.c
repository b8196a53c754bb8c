// A va_list is handed on and copied, and holds promoted floats, structs and output pointers.
// RUN: %check
#include "modes.h"
#include <stdarg.h>

struct pair {
    double a, b;
};

struct aligned {
    _Alignas(32) double v[4];
};

NOINLINE static double fold(const char *format, va_list arguments) {
    double y = 1;
    for (; *format; format++) {
        if (*format == 'd') {
            y = sin(y) + y * va_arg(arguments, double);
        } else if (*format == 'i') {
            y /= va_arg(arguments, int);
        } else if (*format == 'L') {
            y *= (double)va_arg(arguments, long double);
        } else if (*format == 's') {
            struct pair p = va_arg(arguments, struct pair);
            y = y * p.a + p.b;
        } else if (*format == 'a') {
            struct aligned a = va_arg(arguments, struct aligned);
            y = y * a.v[0] + a.v[3];
        } else {
            *va_arg(arguments, double *) += y;
        }
    }
    return y;
}

static double fold_twice(const char *format, ...) {
    va_list first, second;
    va_start(first, format);
    va_copy(second, first);
    double y = fold(format, first);
    y *= fold(format, second);
    va_end(second);
    va_end(first);
    return y;
}

static double scalars(const double *x) {
    double out = x[2], y = fold_twice("didp", x[0], 3, 0.5f, &out);
    return y * fold_twice("dd", out, x[1]) + fold_twice("");
}

static double aggregates(const double *x) {
    return fold_twice("sLd", (struct pair){x[0], x[1]}, (long double)x[2], x[0]);
}

static double over_aligned(const double *x) {
    return fold_twice("dad", x[0], (struct aligned){{x[1], 1, 2, x[2]}}, x[0]);
}

int main(void) {
    CHECK_MODES(scalars, 3);
    CHECK_MODES(aggregates, 3);
    CHECK_MODES(over_aligned, 3);
    return check_status();
}
