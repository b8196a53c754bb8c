// A smooth function that is written with kinks is right at the kink, whichever argument is constant.
// RUN: %check
#include "modes.h"

static double softplus(const double *x) { return fmax(x[0], 0) + log1p(exp(-fabs(x[0]))); }
static double softplus_swapped(const double *x) { return fmax(0, x[0]) + log1p(exp(-fabs(x[0]))); }
static double log_sigmoid(const double *x) { return fmin(0, x[0]) - log1p(exp(-fabs(x[0]))); }

int main(void) {
    const double zero[] = {0};
    CHECK_MODES_AT(softplus, zero, 1);
    CHECK_MODES_AT(softplus_swapped, zero, 1);
    CHECK_MODES_AT(log_sigmoid, zero, 1);
    return check_status();
}
