// Eigen's substitutions skip unknowns that are zero, which must keep their derivatives.
// RUN: %clang_ad -O0 -DNDEBUG %s %eigen -o %t && %t
#include "modes.h"
#include <Eigen/SparseCore>

template <class Scalar> using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

/* Each gives the second entry of (2 0; 1 4) \ (x, 0), which is -x / 8. */

template <class Scalar, int order> static double dense(double x) {
    Scalar entries[4], side[2] = {x, 0};
    Eigen::Map<Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, order>> a(entries, 2, 2);
    a(0, 0) = 2, a(1, 0) = 1, a(1, 1) = 4;
    a.template triangularView<Eigen::Lower>().solveInPlace(Eigen::Map<Vector<Scalar>>(side, 2));
    return std::real(side[1]);
}

template <class Scalar> static double sparse(double x) {
    int starts[] = {0, 2, 3}, rows[] = {0, 1, 1};
    Scalar entries[] = {2, 1, 4}, side[2] = {x, 0};
    Eigen::Map<Eigen::SparseMatrix<Scalar>> a(2, 2, 3, starts, rows, entries);
    Eigen::Map<Vector<Scalar>> b(side, 2);
    a.template triangularView<Eigen::Lower>().solveInPlace(b);
    return std::real(side[1]);
}

int main() {
    using Complex = std::complex<double>;
    check_close("by columns", __ad_autodiff(dense<double, Eigen::ColMajor>, 0.0), -0.125, 0);
    check_close("by rows", __ad_fwddiff(dense<double, Eigen::RowMajor>, 0.0, 1.0), -0.125, 0);
    check_close("sparse", __ad_autodiff(sparse<double>, 0.0), -0.125, 0);
    check_close("complex", __ad_fwddiff(sparse<Complex>, 0.0, 1.0), -0.125, 0);
    return check_status();
}
