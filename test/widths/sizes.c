// The narrowest and the widest request, one that fills vectors and one that does not.
// RUN: %check
#include "widths.h"

static void step(double *v) {
    for (int i = 0; i < opaque_int(5); i++)
        v[i % 3] = v[i % 3] > 0.7 ? sin(v[(i + 1) % 3]) * v[i % 3] : v[(i + 2) % 3] + v[0] * v[1];
}

int main(void) {
    CHECK_WIDTH(step, 3, 1);
    CHECK_WIDTH(step, 3, 3);
    CHECK_WIDTH(step, 3, 8);
    CHECK_WIDTH(step, 3, 100);
    return check_status();
}
