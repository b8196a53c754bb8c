// Neither a partial nor a repeated call changes the `errno` that the function and its caller see.
// RUN: %check
#include "modes.h"
#include <errno.h>

static double hidden_errors(const double *x) {
    double sum = 0;
    for (int i = 0; i < opaque_int(2); i++) {
        if (errno)
            return -1;
        /* The partials have a pole, leave the domain, and underflow. */
        double unused = pow(x[0], opaque(0.5)) + pow(x[0] - 2, x[1]) + erf(30 * x[1]);
        if (errno)
            return -2;
        sum += x[1] * x[1] + (x[0] > 1 ? unused : 0);
        sum += x[1] * exp(x[1] - 1000);
        errno = 0;
    }
    return sum;
}

int main(void) {
    double x[2] = {opaque(0), opaque(2)}, dx[2] = {0}, y;
    errno = 0;
    check_close("forward", __ad_fwddiff(hidden_errors, ad_primal, &y, x, ((double[]){1, 1})), 8, 0);
    check_close("its value", y, 8, 0);
    __ad_autodiff(hidden_errors, ad_primal, &y, x, dx);
    check_close("errno afterwards", errno, 0, 0);
    check_array("reverse", dx, (double[]){0, 8}, 2, 0);
    check_close("its value", y, 8, 0);
    return check_status();
}
