#include "diffusion.hpp"

namespace filterbench::equations {
namespace {

constexpr int series_terms = 16;
constexpr double series_reach = 0.25;  // of rate * interval, for full precision

RowMatrix sum_series(const std::vector<RowMatrix>& terms, double x) {
  RowMatrix total = terms.back();
  for (auto term = terms.rbegin() + 1; term != terms.rend(); ++term) total = x * total + *term;
  return total;
}

}  // namespace

Diffusion::Diffusion(const Matrix& a, const Matrix& intensity)
    : rate_(as_matrix(a).cwiseAbs().rowwise().sum().maxCoeff()),
      flow_{RowMatrix::Identity(a.rows, a.rows)},
      noise_{as_matrix(intensity)} {
  for (int k = 1; k < series_terms && rate_ > 0; ++k) {
    const RowMatrix flow = as_matrix(a).lazyProduct(flow_.back()) / (rate_ * k);
    const RowMatrix half = as_matrix(a).lazyProduct(noise_.back()) / (rate_ * (k + 1));
    flow_.push_back(flow);
    noise_.emplace_back(half + half.transpose());
  }
}

/// Sums the series over a short interval, then doubles it: Q(2 s) = Q(s) + exp(A s) Q(s) exp(A' s).
Matrix Diffusion::covariance(double dt) const {
  int doublings = 0;
  for (; rate_ * dt > series_reach && std::isfinite(dt); ++doublings) dt /= 2;
  RowMatrix noise = dt * sum_series(noise_, rate_ * dt), flow, moved;
  for (int i = 0; i < doublings; ++i) {
    flow = i == 0 ? sum_series(flow_, rate_ * dt) : RowMatrix(flow.lazyProduct(flow));
    moved = flow.lazyProduct(noise);
    noise += moved.lazyProduct(flow.transpose());
  }
  Matrix result(static_cast<int>(noise.rows()), static_cast<int>(noise.cols()));
  std::copy_n(noise.data(), noise.size(), result.values.begin());
  return result;
}

}  // namespace filterbench::equations
