// One episode's view of its system, in ordinary Eigen. episode_filter.hpp shows how a filter uses it.
#pragma once

#include <optional>

#include "filterbench/eigen.hpp"
#include "filterbench/filter.hpp"
#include "filterbench/noise.hpp"

namespace filterbench {

using Eigen::MatrixXd, Eigen::VectorXd;

struct Normal {
  VectorXd mean;
  MatrixXd covariance;
  double weight = 1;  ///< in a mixture
};

struct Particles {
  MatrixXd x;        ///< a column each
  VectorXd weights;  ///< they sum to 1
};

struct Linearisation {
  VectorXd value;
  MatrixXd jacobian;
};

/// x' = f(x) + w and y = h(x) + v at the current step, with its control and interval filled in. The noises
/// have covariances Q and R, and their means are part of f and h. Channels that are missing are left out.
class Episode {
 public:
  explicit Episode(const System& system) : system_(system), description_(system.description()) {}

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] const Step& step() const { return step_; }

  /// The prior's mean and covariance.
  [[nodiscard]] Normal prior() const { return moments(description_.prior, description_.states.periods); }
  MatrixXd draw_prior(int count) {
    sampler_.draw_prior(description_, random(), points_.shape(description_.states.size(), count));
    return as_matrix(points_.block());
  }

  // In `predict`:
  Linearisation linearise_f(const VectorXd& x) { return linearise(system_.transition(), x); }
  /// Of each column.
  MatrixXd f(const MatrixXd& points) { return evaluate(system_.transition(), points); }
  [[nodiscard]] const MatrixXd& process_covariance() const { return noise().covariance; }

  // In `update`:
  Linearisation linearise_h(const VectorXd& x) { return linearise(system_.observation(), x); }
  MatrixXd h(const MatrixXd& points) { return evaluate(system_.observation(), points); }
  [[nodiscard]] const MatrixXd& observation_covariance() const { return noise().covariance; }
  /// y - `predicted`, the short way round for an angle.
  [[nodiscard]] VectorXd residual(const VectorXd& predicted) const {
    VectorXd gap(predicted.size());
    for (int i = 0; i < gap.size(); ++i)
      gap[i] = wrap(y_(outputs()[i], index_) - predicted[i], description_.channels.periods[outputs()[i]]);
    return gap;
  }

  /// a - b for two states, the short way round for an angle.
  [[nodiscard]] VectorXd difference(const VectorXd& a, const VectorXd& b) const {
    VectorXd gap = a - b;
    for (int i = 0; i < gap.size(); ++i) gap[i] = wrap(gap[i], description_.states.periods[i]);
    return gap;
  }

  // Draw only from these, so that a run can be repeated.
  MatrixXd normal(int rows, int columns = 1) {
    random().normal(points_.shape(rows, columns));
    return as_matrix(points_.block());
  }
  double uniform() { return random().uniform(); }

 private:
  template <class>
  friend class Batched;

  /// A noise's moments, kept until the interval or the coordinates change.
  struct Noise : Normal {
    double dt = not_a_number;
    std::vector<int> coordinates;
  };

  static Normal moments(const Gaussians& mixture, Periods periods) {
    const Gaussian whole = collapse(mixture, periods);
    return {Eigen::Map<const VectorXd>(whole.mean.data(), std::ssize(whole.mean)),
            as_matrix(whole.covariance)};
  }

  void begin_stage(const Step& step, const Observation* y) {
    batch_step_ = step;
    observing_ = y != nullptr;
    y_ = observing_ ? y->values : ConstBlock();
    Noise& own = noises_[observing_ ? 1 : 0];
    if (own.dt == step.dt && (!observing_ || std::ranges::equal(own.coordinates, y->present))) return;
    own.dt = step.dt;
    own.coordinates =
        observing_ ? std::vector(y->present.begin(), y->present.end()) : indices(description_.states.size());
    const Normal all = observing_ ? moments(system_.observation_noise(step.dt), description_.channels.periods)
                                  : moments(system_.process_noise(step.dt), description_.states.periods);
    own.mean = all.mean(own.coordinates);
    own.covariance = all.covariance(own.coordinates, own.coordinates);
  }

  void select(int index, const Random& batch_random) {
    index_ = index;
    step_ = inputs_.select(batch_step_, index);
    batch_random_ = &batch_random;
    random_.reset();
  }

  Random& random() { return random_ ? *random_ : random_.emplace(batch_random_->of_episode(index_)); }
  [[nodiscard]] const Noise& noise() const { return noises_[observing_ ? 1 : 0]; }
  [[nodiscard]] const std::vector<int>& outputs() const { return noise().coordinates; }

  /// The number of rows that `map` fills, after checking that it is asked at the right time and place.
  [[nodiscard]] int rows_of(const Map& map, Eigen::Index states) const {
    if ((&map == &system_.observation()) != observing_ || outputs().empty())
      throw std::logic_error("f belongs in predict, and h in update");
    if (states != description_.states.size()) throw std::logic_error("a point for f or h has the wrong size");
    return (observing_ ? description_.channels : description_.states).size();
  }

  MatrixXd evaluate(const Map& map, const MatrixXd& points) {
    const int rows = rows_of(map, points.rows()), count = static_cast<int>(points.cols());
    as_matrix(points_.shape(description_.states.size(), count)) = points;
    map.evaluate(step_, points_.block(), values_.shape(rows, count), {});
    MatrixXd values(outputs().size(), count);
    for (int i = 0; i < values.rows(); ++i)
      values.row(i) = as_matrix(values_.block()).row(outputs()[i]).array() + noise().mean[i];
    return values;
  }

  Linearisation linearise(const Map& map, const VectorXd& x) {
    const int rows = rows_of(map, x.size()), n = description_.states.size();
    const Block point = points_.shape(n, 1), value = values_.shape(rows, 1),
                jacobian = jacobians_.shape(rows * n, 1);
    for (int j = 0; j < n; ++j) std::fill_n(point.row(j), max_lanes, x[j]);
    map.evaluate(step_, point, value, jacobian);
    Linearisation result{noise().mean, MatrixXd(outputs().size(), n)};
    for (int i = 0; i < result.value.size(); ++i) {
      result.value[i] += value(outputs()[i], 0);
      for (int j = 0; j < n; ++j) result.jacobian(i, j) = jacobian(outputs()[i] * n + j, 0);
    }
    return result;
  }

  const System& system_;
  const Description& description_;
  Step batch_step_, step_;
  bool observing_ = false;
  ConstBlock y_;
  int index_ = 0;
  std::array<Noise, 2> noises_;
  const Random* batch_random_ = nullptr;
  std::optional<Random> random_;
  EpisodeInputs inputs_;
  Sampler sampler_;
  Buffer points_, values_, jacobians_;
};

}  // namespace filterbench
