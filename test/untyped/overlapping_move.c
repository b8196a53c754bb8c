// One of two overlapping arrays becomes untyped through a union, and a move goes from the other to it.
// RUN: %check_untyped
#include "modes.h"

typedef struct {
    int is_pointer;
    union {
        double number;
        const double *pointer;
    } as;
} Value;

static double moved(double *to, const double *from, int n) {
    memmove(to, from, (size_t)n * sizeof *to);
    Value values[2];
    for (int i = 0; i < n; i++)
        values[i] = i ? (Value){1, {.pointer = to}} : (Value){0, {to[0] * to[1]}};
    Value first = values[n - 2], last = values[n - 1];
    return (first.is_pointer ? *first.as.pointer : first.as.number) *
           (last.is_pointer ? *last.as.pointer : last.as.number);
}

int main(void) {
    double v[] = {2, 3, 5}, dv[3] = {0};
    __ad_autodiff(moved, v + 1, dv + 1, v, dv, opaque_int(2));
    check_array("gradient", dv, (double[]){12, 4, 0}, 3, TOL_EXACT);
    return check_status();
}
