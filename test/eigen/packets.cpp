// Eigen's vector code for the widest registers: array functions, reductions and a decomposition.
// RUN: %clang_ad -O1 -march=native %s %eigen -o %t && %t
#include "matrices.h"
#include <Eigen/Cholesky>

template <class Real> static double functions(const double *x) {
    using Matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;
    Matrix m = made_of<Matrix>(x, 19, 19);
    Eigen::Array<Real, Eigen::Dynamic, 1> a = m.col(1).array().abs() + Real(0.1);
    a = (-a).exp() + a.log() + a.rsqrt() * a.sin() + a.tanh();
    Matrix product = m * m;
    return a.sum() + a.maxCoeff() + product.norm();
}

static double solution(const double *x) {
    Eigen::VectorXd b = made_of(x, 40, 1);
    b = made_of(x, 40, 40).llt().solve(b);
    return weighed(b);
}

static void grow(Eigen::VectorXd &v) {
    v.conservativeResize(40);
    v.tail(20) = v.head(20).cwiseAbs2();
}

int main() {
    Eigen::VectorXd v = Eigen::VectorXd::Constant(20, 3), dv = Eigen::VectorXd::Ones(20);
    __ad_fwddiff(grow, &v, &dv);
    check_true("the new shadow is aligned", (size_t)dv.data() % EIGEN_MAX_ALIGN_BYTES == 0);
    check_close("grown", dv.sum(), 140, 0);
    CHECK_MODES_LIKE(functions<float>, functions<double>, any_point(), 3, 1e-3);
    double got[3] = {0}, want[3];
    __ad_autodiff(solution, any_point(), got);
    fd_gradient(solution, any_point(), 3, want);
    check_array("LLT", got, want, 3, TOL_FD);
    return check_status();
}
