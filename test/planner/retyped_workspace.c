// Allocated memory may hold doubles and later integers, so types do not show that a load lasts.
// RUN: %check
#include "modes.h"

enum { N = 12 };

static double in_workspace(const double *x, void *space) {
    int n = opaque_int(N);
    double *squares = space, sum = 0;
    for (int i = 0; i < n; i++)
        squares[i] = x[i] * x[i];
    for (int i = 0; i < n; i++)
        sum = sum / 2 + squares[i * 5 % n] * x[i];
    int *order = space;
    for (int i = 0; i < n; i++)
        order[i] = (7 * i + 1) % n;
    for (int i = 0; i < n; i++)
        sum += sin(x[order[i]]) * x[i];
    return sin(sum);
}

static double allocates(const double *x) {
    void *space = malloc(N * sizeof(double));
    double y = in_workspace(x, space);
    free(space);
    return y;
}

int main(void) {
    CHECK_MODES(allocates, N);

    double x[N], expected[N] = {0}, dx[N] = {0};
    void *space = malloc(sizeof x);
    fill(x, N, 1);
    __ad_autodiff(allocates, x, expected);
    __ad_autodiff(in_workspace, x, dx, ad_scratch, space, sizeof x);
    check_array("the caller's", dx, expected, N, 1e-14);
    free(space);
    return check_status();
}
