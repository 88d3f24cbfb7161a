// The kernel S(x, y) = exp(-|x - y|^2 / (4 epsilon)), centred on each particle of a cloud.
#pragma once

#include "cloud.hpp"
#include "dense.hpp"
#include "filterbench/algebra/small.hpp"

namespace filterbench {

class GaussianKernel {
 public:
  GaussianKernel(const CentredCloud& cloud, double epsilon)
      : centre_(cloud.centre), x_(cloud.x), epsilon_(epsilon) {}

  [[nodiscard]] double epsilon() const { return epsilon_; }
  [[nodiscard]] int count() const { return static_cast<int>(x_.rows()); }

  /// The pack of points at `at`, in the cloud's centred coordinates.
  [[nodiscard]] auto point(auto d, Cursor at, ConstBlock x) const {
    auto centred = load_rows(at, x, d);
    for (int a = 0; a < d; ++a) centred[a] -= centre_[a];
    return centred;
  }

  /// Fills `gap` with the point minus particle j, and returns log S.
  Pack exponent(auto d, const auto& point, int j, auto& gap) const {
    Pack squares = 0.0;
    for (int a = 0; a < d; ++a) {
      gap[a] = point[a] - x_(j, a);
      squares += square(gap[a]);
    }
    return squares * (-0.25 / epsilon_);
  }

  [[nodiscard]] Eigen::MatrixXd gram(ConstBlock particles) const {
    Eigen::MatrixXd result = dense_matrix(count());
    Buffer column(1, count());
    with_size<2>(particles.rows, [&](auto d) {
      auto gap = small<Pack>(d);
      for (int j = 0; j < count(); ++j) {
        sweep(count(), [&](Cursor at) {
          at.store(column.block(), 0, exp(exponent(d, point(d, at, particles), j, gap)));
        });
        result.col(j) = as_matrix(column.block()).transpose();
      }
    });
    return result;
  }

 private:
  Eigen::RowVectorXd centre_;
  Eigen::MatrixXd x_;
  double epsilon_;
};

}  // namespace filterbench
