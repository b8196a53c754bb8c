// Each class of argument in AAPCS64, in registers, across their end and on the stack.
// RUN: %arm -O0 -fplugin-arg-ad-no-inline %s %run
// RUN: %arm -O2 %s %run
#include "modes.h"
#include <complex.h>
#include <stdarg.h>

typedef float Two __attribute__((vector_size(8)));

struct triple { /* a register for each member */
    double a, b, c;
};
struct vectors {
    Two a, b;
};
struct aligned { /* at a multiple of 16 on the stack, which its type in IR does not show */
    _Alignas(16) double a;
    double b;
};
struct mixed { /* in two integer registers */
    long n;
    double a;
};
struct large { /* by address, and returned through a register of its own */
    double v[5];
};

static struct large fold(struct triple first, const char *format, ...) {
    va_list list;
    va_start(list, format);
    double y = first.a * first.c;
    for (; *format; format++) {
        y = sin(y);
        if (*format == 'd') {
            y += va_arg(list, double);
        } else if (*format == 'i') {
            y /= va_arg(list, int);
        } else if (*format == 'w') {
            y /= (double)(long)(va_arg(list, __int128) >> 64);
        } else if (*format == 'L') {
            y += (double)va_arg(list, long double);
        } else if (*format == 'z') {
            y += cimag(va_arg(list, double complex));
        } else if (*format == 't') {
            y += va_arg(list, struct triple).c;
        } else if (*format == 'v') {
            y *= va_arg(list, struct vectors).b[1];
        } else if (*format == 'a') {
            y += va_arg(list, struct aligned).b;
        } else if (*format == 'm') {
            struct mixed m = va_arg(list, struct mixed);
            y += m.a / (double)m.n;
        } else {
            y += va_arg(list, struct large).v[4];
        }
    }
    va_end(list);
    return (struct large){{0, y}};
}

static double floats(const double *x) {
    struct triple t = {x[0], x[1], x[2]};
    struct aligned a = {x[0], x[1]};
    struct vectors v = {{1, 2}, {3, 0.5F}};
    return fold(t, "vztdaLdavt", v, x[0] * I, t, x[1], a, (long double)x[2], x[0], a, v, t).v[1] +
           fold(t, "ttd", t, t, x[0]).v[1] * fold(t, "Lad", (long double)x[0], a, x[1]).v[1];
}

static double integers(const double *x) {
    struct triple t = {x[0], x[1], x[2]};
    struct mixed m = {2, x[1]};
    struct large l = {{1, 2, 3, 4, x[2]}};
    __int128 w = (__int128)3 << 64;
    return fold(t, "wlmmiwlm", w, l, m, m, 2, w, l, m).v[1] * fold(t, "mmmim", m, m, m, 2, m).v[1];
}

int main(void) {
    CHECK_MODES(floats, 3);
    CHECK_MODES(integers, 3);
    double x[] = {0.3, 0.5, 0.7}, dx[3] = {0};
    __ad_autodiff(floats, x, dx);
    check_true("the checker, which takes a long double", ad_check_gradient(floats(x), x, dx, 3).ok);
    return check_status();
}
