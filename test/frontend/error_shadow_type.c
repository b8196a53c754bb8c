// An array of double is given an array of float as its shadow, which must be refused at the entry
// point.
// RUN: %check_error
#include <ad.h>

#include "check.h"

static double norm2(const double *x, int n) { return dot(x, x, n); }

int main(void) {
    double x[4];
    float dx[8] = {0};
    fill(x, 4, 1);
    // CHECK: error_shadow_type.c:[[#@LINE+1]]:{{[0-9]+}}: error: {{.+}}
    __ad_autodiff(norm2, ad_dup, x, dx, 4);
    printf("%g\n", dx[0]);
    return check_status();
}
