#include "linear_drift.hpp"

#include "filterbench/algebra/sweep.hpp"

namespace filterbench::equations {
namespace {

constexpr int series_terms = 16;
constexpr double series_reach = 0.25;  // of rate * interval, for full precision

RowMatrix sum_series(const std::vector<RowMatrix>& terms, double x) {
  RowMatrix total = terms.back();
  for (auto term = terms.rbegin() + 1; term != terms.rend(); ++term) total = x * total + *term;
  return total;
}

/// value = exp(A dt) x + (the integral of exp(A s)) b, where `b` may be empty.
template <Pass pass>
void respond(const RowMatrix& response, ConstBlock x, ConstBlock b, Block value) {
  const int n = x.rows;
  sweep<pass>(x.columns, [&](auto at) {
    for (int i = 0; i < n; ++i) {
      NumberOf<decltype(at)> total = 0.0;
      for (int j = 0; j < n + b.rows; ++j) {
        if (response(i, j) != 0) total += response(i, j) * (j < n ? at.load(x, j) : at.load(b, j - n));
      }
      at.store(value, i, total);
    }
  });
}

}  // namespace

LinearDrift::LinearDrift(const Matrix& a, const Matrix& intensity)
    : rate_(as_matrix(a).cwiseAbs().rowwise().sum().maxCoeff()),
      flow_{RowMatrix::Identity(a.rows, a.rows)},
      forcing_(flow_),
      noise_{as_matrix(intensity)} {
  for (int k = 1; k < series_terms && rate_ > 0; ++k) {
    const RowMatrix flow = as_matrix(a).lazyProduct(flow_.back()) / (rate_ * k);
    const RowMatrix half = as_matrix(a).lazyProduct(noise_.back()) / (rate_ * (k + 1));
    flow_.push_back(flow);
    forcing_.emplace_back(flow / (k + 1));
    noise_.emplace_back(half + half.transpose());
  }
}

int LinearDrift::halve(double& dt) const {
  int count = 0;
  for (; rate_ * dt > series_reach && std::isfinite(dt); ++count) dt /= 2;
  return count;
}

RowMatrix LinearDrift::response(double dt) const {
  const int doublings = halve(dt);
  const Eigen::Index n = flow_[0].rows();
  RowMatrix both(n, 2 * n), doubled;
  both << sum_series(flow_, rate_ * dt), dt * sum_series(forcing_, rate_ * dt);
  for (int i = 0; i < doublings; ++i) {
    doubled = both.leftCols(n).lazyProduct(both);
    doubled.rightCols(n) += both.rightCols(n);
    both.swap(doubled);
  }
  return both;
}

/// Sums the series over a short interval, then doubles it: Q(2 s) = Q(s) + exp(A s) Q(s) exp(A' s).
Matrix LinearDrift::covariance(double dt) const {
  const int doublings = halve(dt);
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

LinearFlow::LinearFlow(std::shared_ptr<const LinearDrift> drift, std::unique_ptr<const Map> forcing,
                       bool is_forced, double usual_dt)
    : drift_(std::move(drift)),
      forcing_(std::move(forcing)),
      is_forced_(is_forced),
      usual_dt_(usual_dt),
      usual_response_(drift_->response(usual_dt)) {}

const RowMatrix& LinearFlow::response(double dt) const {
  thread_local RowMatrix unusual;
  return dt == usual_dt_ ? usual_response_ : unusual = drift_->response(dt);
}

void LinearFlow::evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const {
  thread_local Buffer storage;
  const Block b = storage.shape(is_forced_ ? x.rows : 0, x.columns);
  if (is_forced_) forcing_->evaluate(step, x, b, {});
  const RowMatrix& matrices = response(step.dt);
  respond<forward>(matrices, x, b, value);
  for (int row = 0; row < jacobian.rows; ++row)
    fill(jacobian.row_range(row, 1).column_range(0, x.columns), matrices(row / x.rows, row % x.rows));
}

void LinearFlow::pull_back(const Step& step, ConstBlock x, Block value, Block /*jacobian*/) const {
  thread_local Buffer storage;
  storage.shape(is_forced_ ? x.rows : 0, x.columns);
  const Block b = storage.tracked();
  respond<backward>(response(step.dt), x, b, value);
  if (is_forced_) forcing_->pull_back(step, x, b, {});
}

}  // namespace filterbench::equations
