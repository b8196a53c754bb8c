// The entry point gives no group for the function's last parameter, which must be refused at the
// entry point.
// RUN: %check_error
#include <ad.h>

#include "check.h"

static double weighted(const double *x, int n, double weight) { return weight * dot(x, x, n); }

int main(void) {
    double x[3], dx[3] = {0};
    fill(x, 3, 1);
    // CHECK: error_too_few_arguments.c:[[#@LINE+1]]:{{[0-9]+}}: error: {{.+}}
    __ad_autodiff(weighted, ad_dup, x, dx, 3);
    printf("%g\n", dx[0]);
    return check_status();
}
