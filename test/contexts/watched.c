// In a large program, the map reports the accesses of a context that lie among an argument's numbers.
// RUN: %check
// RUN: not --crash %t 1 2>&1 | FileCheck %s
// RUN: not --crash %t 2 2>&1 | FileCheck %s
// RUN: not --crash %t 3 2>&1 | FileCheck %s
// CHECK: error: a context or a global leads to an argument that has a shadow of its own
// CHECK-NEXT: the other access is at {{.*}}watched.c
#include "modes.h"

enum { LONG = 1000, STEPS = 128 };

typedef struct {
    double state[STEPS + 1], rates[LONG], after;
    const double *early, *late;
} Model;

#define STEP(i) m->state[(i) + 1] = sum + m->state[i] * m->early[0];
#define FOUR(i) STEP(i) STEP(i + 1) STEP(i + 2) STEP(i + 3)
#define SIXTEEN(i) FOUR(i) FOUR(i + 4) FOUR(i + 8) FOUR(i + 12)
#define SIXTY_FOUR(i) SIXTEEN(i) SIXTEEN(i + 16) SIXTEEN(i + 32) SIXTEEN(i + 48)

static double run(const double *rates, Model *m, int n) {
    double sum = m->early[0];
    for (int i = 0; i < n; i++)
        sum += rates[i];
    m->state[0] = 0;
    SIXTY_FOUR(0) SIXTY_FOUR(64);
    for (int i = 0; i < n / LONG; i++)
        sum = m->late[i] * m->state[STEPS];
    return sum;
}

int main(int argc, char **argv) {
    static Model m = {.after = 1};
    static double gradient[LONG];
    int mistake = argc > 1 ? *argv[1] - '0' : 0, n = opaque_int(LONG);
    m.early = mistake == 1 ? m.rates + 2 : &m.after;
    m.late = mistake > 1 ? m.rates + LONG - 1 : &m.after;
    if (mistake != 3)
        __ad_autodiff(run, m.rates, gradient, ad_context, &m, n);
    check_close("reverse", gradient[7], STEPS, TOL_EXACT);
    check_close("forward", __ad_fwddiff(run, m.rates, gradient, ad_context, &m, n),
                (double)LONG * STEPS * STEPS, TOL_EXACT);
    return check_status();
}
