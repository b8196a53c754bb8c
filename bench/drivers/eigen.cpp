/* Times the gradient through one operation of Eigen's against the call. -DOPERATION= and -DSIDE= choose it. */
#include <Eigen/Dense>

#include "turns.h"

#ifndef OPERATION
#define OPERATION product
#define SIDE 16
#endif

using Eigen::MatrixXd;

struct Operands {
    MatrixXd a, b, c;
};

static Operands x, dx;

inline void product(const MatrixXd &a, const MatrixXd &b, MatrixXd &c) { c.noalias() = a * b; }
inline void llt(const MatrixXd &a, const MatrixXd &b, MatrixXd &c) { c = a.llt().solve(b); }
inline void lu(const MatrixXd &a, const MatrixXd &b, MatrixXd &c) { c = a.lu().solve(b); }
inline void qr(const MatrixXd &a, const MatrixXd &b, MatrixXd &c) {
    c = a.householderQr().solve(b);
}
inline void softplus(const MatrixXd &a, const MatrixXd &b, MatrixXd &c) {
    c = (1 + (b - a).array().exp()).log();
}

static void call() { OPERATION(x.a, x.b, x.c); }

/* The seed comes back zero, and no part of the derivative is faster for that. */
static void gradient() { __ad_autodiff(OPERATION, &x.a, &dx.a, &x.b, &dx.b, &x.c, &dx.c); }

static MatrixXd waves(double phase) {
    return MatrixXd::NullaryExpr(SIDE, SIDE, [=](Eigen::Index i, Eigen::Index j) {
        return sin(phase + (double)(i * i + 3 * j + i * j)) / SIDE + (i == j ? 2 : 0);
    });
}

/* Against a central difference in one direction. */
static bool is_right() {
    const double step = 1e-5;
    const MatrixXd seed = waves(1), along = waves(2), zero = MatrixXd::Zero(SIDE, SIDE);
    double want = 0;
    for (double sign : {-1, 1}) {
        x = {waves(3) + sign * step * along, waves(4) - sign * step * along.transpose(), zero};
        call();
        want += sign * x.c.cwiseProduct(seed).sum() / (2 * step);
    }
    x = {waves(3), waves(4), zero};
    dx = {zero, zero, seed};
    gradient();
    double got = (dx.a - dx.b.transpose()).cwiseProduct(along).sum();
    return fabs(got - want) <= 1e-6 * (1 + fabs(want));
}

int main() {
    if (!is_right()) {
        fprintf(stderr, "the gradient differs from finite differences\n");
        return 1;
    }
    time_in_turns("eigen", task{"call_s", call}, task{"gradient_s", gradient});
    return 0;
}
