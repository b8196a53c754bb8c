// A derivative that moves shadow pointers out of the caller's unions and back can be differentiated again.
// RUN: %check_untyped
#include "modes.h"

typedef struct {
    int is_pointer;
    union {
        double number, *pointer;
    } as;
} Value;

/* The values change places twice. It gives (number * *pointer)^4. */
static double swap_and_multiply(Value *v, int n) {
    double product = 1;
    for (int i = 0; i < 2 * n; i++) {
        Value first = v[0];
        if (i % 2)
            v[0] = v[1], v[1] = first;
        product *= v[0].is_pointer ? *v[0].as.pointer : v[0].as.number;
    }
    return product * product;
}

/* It follows the shadow pointer that the inner call has put back. */
static double slope(Value *v, Value *shadow) {
    __ad_autodiff(swap_and_multiply, v, shadow, opaque_int(2));
    return shadow[0].as.number + 10 * *shadow[1].as.pointer;
}

static double in_halves(const double *x) {
    double far[] = {x[1], 0};
    Value v[2][2] = {{{0, {x[0]}}, {1, {.pointer = far}}}, {{0, {0}}, {1, {.pointer = far + 1}}}};
    ad_tape *tape = __ad_augment(swap_and_multiply, v[0], v[1], opaque_int(2));
    __ad_reverse(swap_and_multiply, tape, v[0], v[1], opaque_int(2));
    return v[1][0].as.number + 10 * *v[1][1].as.pointer;
}

static double by_hand(const double *x) { return 4 * pow(x[0] * x[1], 3) * (x[1] + 10 * x[0]); }

int main(void) {
    CHECK_MODES_LIKE(in_halves, by_hand, any_point(), 2, TOL_FD);
    for (int is_reverse = 0; is_reverse < 2; is_reverse++) {
        double far[4] = {2, 0, !is_reverse, 0};
        Value v[4][2];
        for (int i = 0; i < 4; i++)
            v[i][0] = (Value){0, {i == 0}}, v[i][1] = (Value){1, {.pointer = far + i}};
        if (is_reverse)
            __ad_autodiff(slope, v[0], v[2], v[1], v[3]);
        check_close("by what the pointer leads to",
                    is_reverse ? far[2] : __ad_fwddiff(slope, v[0], v[2], v[1], v[3]),
                    16 * 8 + 120 * 4, TOL_EXACT);
    }
    return check_status();
}
