// The result depends on x only through a workspace that was marked constant, which must be refused
// at the store.
// RUN: %check_error
#include <ad.h>

#include "check.h"

static double cubes(const double *x, double *work, int n) {
    for (int i = 0; i < n; i++)
        // CHECK: error_constant_workspace.c:[[#@LINE+1]]:{{[0-9]+}}: error: {{.+}}
        work[i] = x[i] * x[i] * x[i];
    double s = 0;
    for (int i = 0; i < n; i++)
        s += work[i];
    return s;
}

int main(void) {
    double x[3], dx[3] = {0}, work[3];
    fill(x, 3, 1);
    __ad_autodiff(cubes, ad_dup, x, dx, ad_const, work, opaque_int(3));
    printf("%g\n", dx[0]);
    return check_status();
}
