// <enzyme/enzyme>, and objects by value that a constructor copies.
// RUN: %clang_ad -O0 %s -lstdc++ -lm -o %t && %t
// RUN: %clang_ad -O2 %s -lstdc++ -lm -o %t && %t
#include "check.h"
#include <enzyme/enzyme>
#include <vector>

using namespace enzyme;
using Vector = std::vector<double>;

int enzyme_dup, enzyme_const;
template <class Result, class... Arguments> Result __enzyme_fwddiff(void *, Arguments...);

static double product(double x, int n, double y) { return x * n * y * y; }
static void scale(const double &factor, double *p) { *p *= factor; }
static double consume(Vector v, Vector weights) {
    v.push_back(v[0] *= v[1]);
    return v[2] * weights[0];
}

int main() {
    auto [slopes, value] = autodiff<ReverseWithPrimal>(product, Active(2.0), Const(5), Active(3.0));
    check_close("values", get<0>(slopes) + 10 * get<1>(slopes) + 100 * value, 9645, 0);
    auto both =
        autodiff<Forward, Duplicated<double>>(product, Duplicated(2.0, 1.0), Const(5), Const(3.0));
    check_close("forward", get<0>(both) + 10 * get<1>(both), 540, 0);
    auto cube = [factor = value](auto x) { return factor * x * x * x; };
    check_close("lambda", get<0>(autodiff<Forward>(cube, Duplicated(2.0, 1.0))), 1080, 0);

    double p = 3, dp = 1, factor = 2, dfactor = 0;
    autodiff<Reverse>(scale, Duplicated<double &>(factor, dfactor), DuplicatedNoNeed(&p, &dp));
    check_close("shadows", 10 * dfactor + dp, 32, 0);

    Vector v{2, 3}, dv(2);
    const Vector weights{7};
    autodiff<Reverse, Active<double>>(consume, Duplicated<Vector &>(v, dv), Const(weights));
    __ad_autodiff(consume, &v, &dv, ad_const, &weights);
    check_close("copied", dv[0] + 10 * dv[1] + 100 * v[0], 42 + 280 + 200, 0);
    check_close("by value",
                __enzyme_fwddiff<double>((void *)consume, enzyme_dup, v, dv, enzyme_const, weights),
                7 * (3 * 42 + 2 * 28), 0);
    return check_status();
}
