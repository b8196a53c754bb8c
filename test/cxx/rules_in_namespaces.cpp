// Functions of one name in several namespaces each keep their own rule.
// RUN: %check
#include "check.h"
#include <ad.h>

template <int Slope> static double tangent(double x, double dx, double *dresult) {
    *dresult = Slope * dx;
    return x;
}

static double f(double x) { return x; }
AD_TANGENT_RULE(f, tangent<2>);

namespace one {
static double f(double x) { return x; }
AD_TANGENT_RULE(f, tangent<3>);
} // namespace one

namespace other {
static double f(double x) { return x; }
AD_TANGENT_RULE(f, tangent<5>);
} // namespace other

int main() {
    check_close("global", __ad_fwddiff(f, 1.0, 1.0), 2, TOL_EXACT);
    check_close("one", __ad_fwddiff(one::f, 1.0, 1.0), 3, TOL_EXACT);
    check_close("other", __ad_fwddiff(other::f, 1.0, 1.0), 5, TOL_EXACT);
    return check_status();
}
