// Entry calls, rules and the header's macros work in C++, wherever a call may stand.
// RUN: %clang_ad -O0 %s -lm -o %t && %t
// RUN: %clang_ad -O2 -g %s -lm -o %t && %t
#include "check.h"
#include <ad.h>

namespace shapes {
template <class Real> Real cube(Real x) { return x * x * x; }
template <class Real> double slope(Real x) { return __ad_autodiff(cube<Real>, x); }
template <int Width> double last_tangent(double x) {
    double tangents[Width];
    __ad_fwddiff(cube<double>, ad_width, Width, ad_tangent, tangents, x, 1.0, 2.0);
    return tangents[Width - 1];
}
template <int X> double slope_at = __ad_autodiff(cube<double>, X);
template <int X> struct Slopes {
    static inline double shared = __ad_autodiff(cube<double>, X);
    double own = __ad_autodiff(cube<double>, X + 1);
};
} // namespace shapes

enum class Power { Linear, Square };
struct Base {
    double a;
};
struct Point : Base {
    double b;
    static double product(Point p, Power power) {
        return p.a * p.b * (power == Power::Square ? p.b : 1);
    }
    Point gradient() const {
        Point adjoint{};
        __ad_autodiff(product, ad_dup, *this, &adjoint, Power::Square);
        return adjoint;
    }
};

static void assign(Point &to, const Point &from) { to = from; }
static double half_stopped(double x) { return x * __ad_stop(x); }
static double cube_slope(double x) { return shapes::slope(x); }

static double ruled(double x) { return x; }
static double ruled_tangent(double x, double dx, double *dresult) {
    *dresult = 7 * dx;
    return x;
}
AD_TANGENT_RULE(ruled, ruled_tangent);

static const double at_start = __ad_autodiff(shapes::cube<double>, 3.0);

int main() {
    check_close("double", shapes::slope(2.0), 12, TOL_EXACT);
    check_close("float", shapes::slope(2.0F), 12, TOL_EXACT);
    check_close("width", shapes::last_tangent<2>(2), 24, TOL_EXACT);
    check_close("initialiser", at_start, 27, TOL_EXACT);
    check_close("variable template", shapes::slope_at<2>, 12, TOL_EXACT);
    check_close("static member", shapes::Slopes<2>::shared, 12, TOL_EXACT);
    check_close("member's initialiser", shapes::Slopes<2>().own, 27, TOL_EXACT);
    auto tangent = [](auto x) { return __ad_fwddiff(cube_slope, x, 1.0); };
    check_close("lambda", tangent(2.0), 12, TOL_EXACT);
    check_close("stop", __ad_autodiff(half_stopped, 5.0), 5, TOL_EXACT);
    check_close("rule", __ad_fwddiff(ruled, 5.0, 1.0), 7, TOL_EXACT);

    Point p{{2}, 3}, dp = p.gradient();
    check_close("base", dp.a, 9, TOL_EXACT);
    check_close("member", dp.b, 12, TOL_EXACT);

    ad_shadows owner = {};
    Point q{}, dq{{1}, 2}, *shadow = nullptr;
    __ad_shadow(&owner, shadow, 1);
    ad_tape *tape = __ad_augment(assign, &q, &dq, &p, shadow);
    __ad_reverse(assign, tape, &q, &dq, &p, shadow);
    check_close("reference", shadow->a + 10 * shadow->b, 21, TOL_EXACT);
    ad_shadows_free(&owner);
    return check_status();
}
