// Rules for expectations under the standard normal density.
#pragma once

#include <Eigen/Eigenvalues>
#include <cmath>
#include <vector>

namespace filterbench {

struct QuadratureNode {
  double weight;
  std::vector<double> x;
};

using Quadrature = std::vector<QuadratureNode>;

/// The product rule with `order` nodes per axis, exact up to degree 2 order - 1 (Golub and Welsch 1969).
inline Quadrature gauss_hermite(int dimension, int order) {
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> jacobi;
  jacobi.computeFromTridiagonal(Eigen::VectorXd::Zero(order),
                                Eigen::VectorXd::LinSpaced(order - 1, 1, order - 1).cwiseSqrt());
  Quadrature rule{{1, {}}};
  for (int axis = 0; axis < dimension; ++axis) {
    Quadrature finer;
    for (const QuadratureNode& node : rule) {
      for (int i = 0; i < order; ++i) {
        finer.push_back({node.weight * std::pow(jacobi.eigenvectors()(0, i), 2), node.x});
        finer.back().x.push_back(jacobi.eigenvalues()[i]);
      }
    }
    rule = std::move(finer);
  }
  return rule;
}

/// Two nodes per axis, exact up to degree 3.
inline Quadrature cubature(int dimension) {
  Quadrature rule;
  for (int i = 0; i < 2 * dimension; ++i) {
    rule.push_back({0.5 / dimension, std::vector<double>(dimension)});
    rule.back().x[i / 2] = (i % 2 == 0 ? 1 : -1) * std::sqrt(dimension);
  }
  return rule;
}

}  // namespace filterbench
