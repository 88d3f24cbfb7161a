// Where a drift takes the state over an interval, and what its linearisation carries along the way.
#pragma once

#include "lazy.hpp"
#include "sde.hpp"

namespace filterbench::equations {

/// An initial value problem whose first rows start from the state, and the others from constants.
class Ode {
 public:
  /// `starts` are those of the first rows after the state. The rest start from 0. `finish`, unless it is
  /// null, is applied to the solution.
  Ode(Integrator integrator, int rows, std::vector<double> starts, std::unique_ptr<const Map> finish)
      : integrator_(std::move(integrator)),
        rows_(rows),
        starts_(std::move(starts)),
        finish_(std::move(finish)) {}

  /// `first` and `last` receive the first and the last rows of the solution. Either may be empty.
  void solve(const Step& step, ConstBlock x, Block first, Block last) const;
  void pull_back(const Step& step, ConstBlock x, Block first, Block last) const;

 private:
  [[nodiscard]] Block integrate(const Step& step, ConstBlock x, Integrator::Trail* trail) const;

  Integrator integrator_;
  int rows_;
  std::vector<double> starts_;
  std::unique_ptr<const Map> finish_;
};

/// The transition without its noise. The Jacobian solves F' = A F, where A is the drift's.
class Flow final : public Map {
 public:
  explicit Flow(const std::shared_ptr<const Sde>& sde);

  void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
    (jacobian.empty() ? plain_ : linearised_)->solve(step, x, value, jacobian);
  }
  void pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
    (jacobian.empty() ? plain_ : linearised_)->pull_back(step, x, value, jacobian);
  }
  [[nodiscard]] std::string formula(int output) const override { return sde_->path_of(output); }

 private:
  std::shared_ptr<const Sde> sde_;
  Lazy<Ode> plain_, linearised_;
};

/// The covariance that the noise gathers along the flow, to first order: P' = A P + P A' + G G', from 0.
class PathCovariance final : public Map {
 public:
  /// Unless it `depends_on_state`, the drift is linear, and the state is not followed.
  PathCovariance(const std::shared_ptr<const Sde>& sde, bool depends_on_state);

  void evaluate(const Step& step, ConstBlock x, Block value, Block /*jacobian*/) const override {
    ode_->solve(step, x, {}, value);
  }
  void pull_back(const Step& step, ConstBlock x, Block value, Block /*jacobian*/) const override {
    ode_->pull_back(step, x, {}, value);
  }
  [[nodiscard]] std::string formula(int output) const override;

 private:
  std::shared_ptr<const Sde> sde_;
  Lazy<Ode> ode_;
};

}  // namespace filterbench::equations
