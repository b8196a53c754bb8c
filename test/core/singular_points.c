// Zero times infinity is zero whichever factor is the zero, so the modes agree.
// RUN: %check
#include "modes.h"

/* Each `f` has the derivatives 0 and 1 at the origin. */
#define CHECK_AT_ORIGIN(name, term)                                                                \
    static double name(const double *v) {                                                          \
        double x = v[0], sum = 0;                                                                  \
        for (int i = 0; i < opaque_int(2); i++)                                                    \
            sum += (term) + v[1] / 2;                                                              \
        return sum;                                                                                \
    }                                                                                              \
    static void check_##name(void) {                                                               \
        double v[2] = {opaque(0), opaque(0)}, dv[2] = {0}, t[2], e[2][2] = {{1, 0}, {0, 1}};       \
        __ad_autodiff(name, v, dv);                                                                \
        check_array(#name " in reverse", dv, e[1], 2, 0);                                          \
        __ad_fwddiff(name, ad_width, 2, ad_tangent, t, v, e[0], e[1]);                             \
        check_array(#name " forward", t, e[1], 2, 0);                                              \
    }

CHECK_AT_ORIGIN(contact, sqrt(x) * x)
CHECK_AT_ORIGIN(norm, sqrt(x *x + 2 * x * x))
CHECK_AT_ORIGIN(power, pow(x *x, 0.75) + pow(x, 0.25) * x)
CHECK_AT_ORIGIN(cube_root, cbrt(x * x * x * x))
CHECK_AT_ORIGIN(angle, acos(cos(x)) * acos(cos(x)) * acos(cos(x)))
CHECK_AT_ORIGIN(sigmoid, 1 / (1 + exp(1000 - x)))
CHECK_AT_ORIGIN(pole, exp(-1 / (x * x)))

static double root_of_sum(const double *x) {
    double sum = 0;
    for (int i = 0; i < opaque_int(2); i++)
        sum += x[i] * x[i];
    return sqrt(sum) + x[1];
}

static double root(double x) { return sqrt(x); }
static double smooth(double x) { return x * x * x * sqrt(x) + x * x; }
static double slope(double x) { return __ad_fwddiff(smooth, x, 1.0); }

int main(void) {
    check_contact(), check_norm(), check_power(), check_cube_root(), check_angle();
    check_sigmoid(), check_pole();
    double x[2] = {opaque(0), opaque(0)}, dx[2] = {0};
    __ad_autodiff(root_of_sum, x, dx);
    check_array("the root of a sum", dx, (double[]){0, 1}, 2, 0);
    check_close("second order", __ad_autodiff(slope, opaque(0)), 2, 0);
    check_true("an infinite slope stays", __ad_autodiff(root, opaque(0)) == INFINITY);
    return check_status();
}
