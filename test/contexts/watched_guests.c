// In a large program, an argument is compared with the others though only a stored pointer writes it.
// RUN: %check
// RUN: not --crash %t overlap 2>&1 | FileCheck %s
// CHECK: error: this memory is also written through a pointer with another shadow, or with none
#include "modes.h"

enum { STEPS = 256 };

typedef struct {
    double state[STEPS + 1], rate;
    double *result;
} Model;

#define STEP(i) m->state[(i) + 1] = m->state[i] * m->rate;
#define FOUR(i) STEP(i) STEP(i + 1) STEP(i + 2) STEP(i + 3)
#define SIXTEEN(i) FOUR(i) FOUR(i + 4) FOUR(i + 8) FOUR(i + 12)
#define SIXTY_FOUR(i) SIXTEEN(i) SIXTEEN(i + 16) SIXTEEN(i + 32) SIXTEEN(i + 48)

static double run(double x, double *result, const double *weight, Model *m, Model *same) {
    m->result = result;
    m->state[0] = x;
    SIXTY_FOUR(0) SIXTY_FOUR(64) SIXTY_FOUR(128) SIXTY_FOUR(192);
    *same->result = m->state[STEPS];
    return x * *weight;
}

int main(int argc, char **argv) {
    static Model m = {.rate = 1};
    double result = 0, seed = 1, weight = 3;
    double slope =
        __ad_autodiff(run, 2.0, ad_dup, &result, &seed, ad_const,
                      argc > 1 && *argv[1] ? &result : &weight, ad_context, &m, ad_context, &m);
    check_close("reverse", slope, 1 + weight, TOL_EXACT);
    return check_status();
}
