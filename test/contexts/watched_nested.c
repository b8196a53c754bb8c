// An outer derivative knows the calls by which a large inner one reports its accesses.
// RUN: %check
#include "modes.h"

enum { STEPS = 256 };

typedef struct {
    double state[STEPS + 1], rate;
} Model;

#define STEP(i) m->state[(i) + 1] = m->state[i] * m->rate;
#define FOUR(i) STEP(i) STEP(i + 1) STEP(i + 2) STEP(i + 3)
#define SIXTEEN(i) FOUR(i) FOUR(i + 4) FOUR(i + 8) FOUR(i + 12)
#define SIXTY_FOUR(i) SIXTEEN(i) SIXTEEN(i + 16) SIXTEEN(i + 32) SIXTEEN(i + 48)

static double cube(const double *x, Model *m, int n) {
    for (int i = 0; i < n; i++)
        m->state[i] = *x * *x;
    SIXTY_FOUR(0) SIXTY_FOUR(64) SIXTY_FOUR(128) SIXTY_FOUR(192);
    return m->state[STEPS] * *x;
}

static double slope(double x, Model *m, int n) {
    double one = 1;
    return __ad_fwddiff(cube, &x, &one, ad_context, m, n);
}

int main(void) {
    static Model m = {.rate = 1};
    check_close("second", __ad_fwddiff(slope, 2.0, 1.0, ad_context, &m, opaque_int(3)), 12,
                TOL_EXACT);
    return check_status();
}
