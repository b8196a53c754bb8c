// An interpreter whose handlers go on by guaranteed tail calls, directly and through a table.
// RUN: %check
#include "modes.h"

enum { MULTIPLY, SINE, HALT };

typedef double Handler(const int *next, const double *x, double y);
static Handler multiply, sine, halt;
static Handler *const handlers[] = {multiply, sine, halt};

static double multiply(const int *next, const double *x, double y) {
    __attribute__((musttail)) return handlers[*next](next + 1, x + 1, y * *x);
}

static double sine(const int *next, const double *x, double y) {
    __attribute__((musttail)) return multiply(next, x, sin(y));
}

static double halt(const int *next, const double *x, double y) { return y * *x + *next; }

static double interpret(const double *x) {
    static const int code[] = {MULTIPLY, SINE, MULTIPLY, HALT, 7};
    const int *next = code + opaque_int(0);
    return handlers[*next](next + 1, x, 1);
}

int main(void) {
    CHECK_MODES(interpret, 4);
    return check_status();
}
