// Inside `if (x == c)` the optimiser may put c in the place of x; the derivative must not notice.
// RUN: %check
#include <ad.h>

#include "check.h"

static double special_cased(double x) {
    if (x == 2.0)
        return x * x;
    return pow(x, opaque(2));
}

int main(void) {
    for (int x = 1; x <= 3; x++) {
        check_close("reverse", __ad_autodiff(special_cased, opaque(x)), 2 * x, TOL_EXACT);
        check_close("forward", __ad_fwddiff(special_cased, opaque(x), 1.0), 2 * x, TOL_EXACT);
    }
    return check_status();
}
