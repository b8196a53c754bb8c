// The two halves of Enzyme's reverse mode, and the markers that choose what a call returns.
// RUN: %check
#include "check.h"
#include <stdlib.h>

extern int enzyme_const, enzyme_dup, enzyme_out, enzyme_primal_return, enzyme_const_return,
    enzyme_nofree, enzyme_allocated, enzyme_tape;

typedef struct {
    double a, b;
} Pair;
typedef struct {
    double d[3];
} Three;
typedef struct {
    void *tape;
    double result;
} First;

void __enzyme_autodiff(void *, ...);
Three __enzyme_autodiff3(void *, ...);
Pair __enzyme_fwddiff(void *, ...);
First __enzyme_augmentfwd(void *, ...);
void *__enzyme_augmentfwd_tape(void *, ...);
double __enzyme_augmentfwd_result(void *, ...);
size_t __enzyme_augmentsize(void *, ...);
Pair __enzyme_reverse(void *, ...);
void __enzyme_reverse_void(void *, ...);

static double product(double x, double y) { return x * y * y; }
static double square(double *p, double scale) { return *p = scale * *p * *p; }

static void check_pair(const char *what, Pair p, double a, double b) {
    check_array(what, (double[]){p.a, p.b}, (double[]){a, b}, 2, 0);
}

int main(void) {
    check_array("value first", __enzyme_autodiff3(product, enzyme_primal_return, 2.0, 3.0).d,
                (double[]){18, 9, 12}, 3, 0);
    check_pair("forward", __enzyme_fwddiff(product, enzyme_primal_return, 2.0, 1.0, 3.0, 0.0), 18,
               9);
    double p = 3, dp = 1;
    __enzyme_autodiff(square, enzyme_const_return, &p, &dp, 2.0);
    check_close("constant result", dp, 12, 0);

    First first = __enzyme_augmentfwd(product, 2.0, enzyme_out, 3.0);
    check_close("result", first.result, 18, 0);
    check_pair("kept", __enzyme_reverse(product, enzyme_nofree, 2.0, 3.0, first.tape), 9, 12);
    check_pair("seeded", __enzyme_reverse(product, 2.0, 3.0, -1.0, first.tape), -9, -12);

    p = 3, dp = 0;
    void *tape = __enzyme_augmentfwd_tape(square, enzyme_dup, &p, &dp, 2.0);
    p = NAN;
    __enzyme_reverse_void(square, enzyme_dup, &p, &dp, 2.0, 10.0, tape);
    check_close("shadow", dp, 120, 0);

    size_t bytes = __enzyme_augmentsize(product, enzyme_out, enzyme_out);
    void *room = malloc(bytes);
    double y =
        __enzyme_augmentfwd_result(product, enzyme_allocated, bytes, enzyme_tape, room, 2.0, 3.0);
    check_pair("in room",
               __enzyme_reverse(product, enzyme_allocated, bytes, enzyme_tape, room, 2.0, 3.0, y),
               9 * 18, 12 * 18);
    free(room);
    return check_status();
}
