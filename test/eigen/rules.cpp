// Each routine that has a rule, on either side, by rows and by columns, and with an active factor.
// RUN: %clang_ad -O0 %s %eigen -o %t && %t
// RUN: llvm-nm -C %t | FileCheck %s --implicit-check-not='{{gebp_kernel.*\.(tangent|augment)}}'
// CHECK: kernel_product
// CHECK: kernel_solve
#include "budget.h"
#include "matrices.h"

using Eigen::Lower, Eigen::StrictlyUpper, Eigen::UnitUpper, Eigen::Upper;
using ByRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

static double routines(const double *x) {
    MatrixXd a = made_of(x, 19, 19), b = made_of(x, 19, 11), c = b;
    auto r = made_of<ByRows>(x, 19, 19);
    c.noalias() += x[0] * r * b;
    c.col(1).noalias() -= a * b.col(2);
    c.row(3).noalias() += x[1] * a.row(2) * b;
    b.noalias() += r.triangularView<StrictlyUpper>() * c / 9;
    c.noalias() += a.selfadjointView<Upper>() * b;
    a.selfadjointView<Lower>().rankUpdate(c, x[2] / 1000);
    a.triangularView<Lower>().solveInPlace(c);
    MatrixXd d = c.transpose();
    r.triangularView<UnitUpper>().solveInPlace<Eigen::OnTheRight>(d);
    MatrixXd e = d * a.selfadjointView<Lower>();
    d.noalias() = e * a.triangularView<UnitUpper>();
    return weighed(d) / 100;
}

static double plain(const double *x) {
    MatrixXd a = made_of(x, 11, 11), b = made_of(x, 11, 9);
    a.triangularView<Upper>().solveInPlace(b);
    a.noalias() += x[0] * b * b.transpose();
    return weighed(a);
}
DEFINE_SLOPES(plain, 3)

static double steps(double *x) {
    for (int i = 0; i < opaque_int(100); i++)
        x[i % 3] += 0.01 * std::sin(plain(x));
    return x[0] * x[1];
}

static void square(const MatrixXd &a, MatrixXd &b) { b = a * a; }

struct Model {
    MatrixXd a, work;
};
static double total(Model *m) {
    m->work.noalias() = m->a * m->a;
    return m->work.sum();
}

int main() {
    CHECK_MODES(routines, 3);
    CHECK_FIRST_ORDER(plain, 3);
    CHECK_MIXES(plain, 3);
    CHECK_BUDGET(steps, 3, 64 * KIB);

    MatrixXd ones = MatrixXd::Ones(12, 12), b, db;
    Model model{ones, ones};
    __ad_fwddiff(square, &model.a, &ones, &b, &db);
    check_close("resized shadow", db.sum(), 24 * 144, 0);
    __ad_autodiff(total, ad_wrt, model.a.data(), ones.data(), 144, ad_context, &model);
    check_close("context", ones.sum(), 25 * 144, 0);
    return check_status();
}
