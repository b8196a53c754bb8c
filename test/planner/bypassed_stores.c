// A store cannot be undone if some way back jumps over it, as over a block with nothing to reverse.
// RUN: %check
#include "modes.h"

enum { N = 6 };

static int stores, leaves;

static double weighted(const double *x) {
    int n = opaque_int(N);
    double weights[N], sum = 0;
    for (int i = 0; i < n; i++)
        weights[i] = opaque(i + 1);
    for (int r = 0; r < n; r++)
        for (int i = 0; i < n; i++)
            sum = sum / 2 + weights[i * r % n] * x[i];
    if (stores) {
        weights[opaque_int(0)] = 50;
        if (leaves)
            return cos(sum) * x[opaque_int(1)];
    }
    return sin(sum) * weights[opaque_int(3)];
}

int main(void) {
    for (stores = 0; stores < 2; stores++)
        for (leaves = 0; leaves < 2; leaves++)
            CHECK_MODES(weighted, N);
    return check_status();
}
