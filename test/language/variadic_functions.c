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

/* In registers, these are scalars that show neither their alignment nor their padding. */
struct aligned_pair {
    _Alignas(16) double a;
    long n;
};

struct padded {
    _Alignas(16) double a;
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
        } else if (*format == 'm') {
            struct aligned_pair p = va_arg(arguments, struct aligned_pair);
            y = y / (double)p.n + p.a;
        } else if (*format == '_') {
            y *= va_arg(arguments, struct padded).a;
        } else if (*format == 'w') {
            y /= (double)(long)(va_arg(arguments, __int128) >> 64);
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

static double in_registers(const double *x) {
    return fold_twice("dm_dw", x[0], (struct aligned_pair){x[1], 2}, (struct padded){x[2]}, x[1],
                      (__int128)3 << 64);
}

static double past_the_registers(const double *x) {
    struct aligned_pair m = {x[1], 2};
    return fold_twice("mmmmwimdddsd_d", m, m, m, m, (__int128)3 << 64, 2, m, x[0], x[2], x[1],
                      (struct pair){x[0], x[2]}, x[0], (struct padded){x[2]}, x[1]);
}

int main(void) {
    CHECK_MODES(scalars, 3);
    CHECK_MODES(aggregates, 3);
    CHECK_MODES(over_aligned, 3);
    CHECK_MODES(in_registers, 3);
    CHECK_MODES(past_the_registers, 3);
    return check_status();
}
