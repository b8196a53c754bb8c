// A pointer leads to the caller's array and to a new one in turn, so reads of both are saved for
// the second half. That must not bring back what the new one held before it was overwritten.
// RUN: %check
#include "check.h"

#include <ad.h>

enum { N = 200, STEPS = 400, BYTES = 1 << 18 };

static void evolve(double *y, int n, int steps) {
    double *spare = malloc(n * sizeof(double));
    for (int i = 0; i < n; i++)
        spare[i] = cos(i);
    for (int step = 0; step < steps; step++) {
        double *source = step < 2 ? y : spare, *target = step < 2 ? spare : y;
        for (int i = 0; i < n; i++)
            target[i] += 0.01 * sin(source[i] * target[i]);
    }
    free(spare);
}

int main(void) {
    double y[2][N], dy[2][N];
    for (int k = 0; k < 2; k++) {
        fill(y[k], N, 1);
        fill(dy[k], N, 2);
    }
    int n = opaque_int(N), steps = opaque_int(STEPS);
    __ad_autodiff(evolve, y[0], dy[0], n, steps);
    ad_tape *tape = __ad_augment(evolve, ad_budget, BYTES, y[1], dy[1], n, steps);
    __ad_reverse(evolve, tape, y[1], dy[1], n, steps);
    check_array("adjoint", dy[1], dy[0], N, 1e-12);
    return check_status();
}
