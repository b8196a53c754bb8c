/* Matrices that depend on three inputs, and a sum that weighs each entry differently. */
#ifndef MATRICES_H
#define MATRICES_H

#include "all_modes.h"
#include <Eigen/Core>

using Eigen::MatrixXd;

template <class Matrix = MatrixXd> Matrix made_of(const double *x, int rows, int columns) {
    Matrix a(opaque_int(rows), columns);
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < rows; i++)
            a(i, j) = typename Matrix::Scalar(
                x[(i + 2 * j) % 3] * std::sin(rows + i * i + 3 * j) / 4 + (i == j ? 3 : 0));
    return a;
}

template <class Matrix> double weighed(const Matrix &a) {
    double sum = 0;
    for (int j = 0; j < a.cols(); j++)
        for (int i = 0; i < a.rows(); i++)
            sum += a(i, j) * std::cos(i + 2 * j);
    return sum;
}

#endif
