// One episode's view of its system, in ordinary Eigen. episode_filter.hpp shows how a filter uses it.
#pragma once

#include <optional>

#include "filterbench/eigen.hpp"
#include "filterbench/filter.hpp"
#include "filterbench/observation_model.hpp"
#include "filterbench/transition.hpp"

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
  explicit Episode(const System& system)
      : system_(system), description_(system.description()), likelihood_(system), transition_(system) {}

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] const Step& step() const { return step_; }

  /// The prior's mean and covariance.
  [[nodiscard]] Normal prior() const { return moments(description_.prior, description_.states); }
  MatrixXd draw_prior(int count) {
    sampler_.draw_prior(description_, random(), points_.shape(description_.states.size(), count));
    return as_matrix(points_.block());
  }

  // In `predict`:
  Linearisation linearise_f(const VectorXd& x) { return linearise(system_.transition(), x); }
  /// Of each column.
  MatrixXd f(const MatrixXd& points) { return evaluate(system_.transition(), points); }
  /// f(x) + w for each column, with w drawn from the system's own noise, even if that is a mixture.
  MatrixXd draw_transition(const MatrixXd& points) {
    const Block moved = values_.shape(rows_of(system_.transition(), points.rows()), take(points).columns);
    transition_.draw(step_, points_.block(), random(), moved);
    return as_matrix(moved);
  }
  /// In `update`, that of the latest prediction.
  [[nodiscard]] const MatrixXd& process_covariance() const { return covariance_of(process_); }

  // In `update`:
  Linearisation linearise_h(const VectorXd& x) { return linearise(system_.observation(), x); }
  MatrixXd h(const MatrixXd& points) { return evaluate(system_.observation(), points); }
  /// log p(y | x) for each column, under the system's own noise.
  VectorXd log_observation_density(const MatrixXd& points) {
    require_call(system_.observation(), points.rows());
    const Block densities = values_.shape(1, take(points).columns);
    fill(densities, 0);
    likelihood_.add_log_density(batch_step_, {y_, outputs()}, index_, points_.block(), densities);
    return as_matrix(densities).transpose();
  }
  /// In `predict`, that of the latest update.
  [[nodiscard]] const MatrixXd& observation_covariance() const { return covariance_of(observation_); }
  /// y - `predicted`, the short way round for an angle.
  [[nodiscard]] VectorXd residual(const VectorXd& predicted) const {
    require(observing_, "residual belongs in update");
    require(predicted.size() == std::ssize(outputs()),
            "residual needs an entry for each channel that is present, as h gives them");
    VectorXd gap(predicted.size());
    for (int i = 0; i < gap.size(); ++i)
      gap[i] = wrap(y_(outputs()[i], index_) - predicted[i], description_.channels.periods[outputs()[i]]);
    return gap;
  }

  /// a - b for two states, the short way round for an angle.
  [[nodiscard]] VectorXd difference(const VectorXd& a, const VectorXd& b) const {
    require(a.size() == description_.states.size() && b.size() == a.size(),
            "difference needs two whole states");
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
    bool is_mixture = false;

    void take(const Gaussians& noise, const Space& space) {
      const Normal all = moments(noise, space);
      mean = all.mean(coordinates);
      covariance = all.covariance(coordinates, coordinates);
      is_mixture = noise.size() > 1;
    }
  };

  static void require(bool holds, const char* rule) {
    if (!holds) throw std::logic_error(rule);
  }

  static Normal moments(const Gaussians& mixture, const Space& space) {
    const Gaussian whole = collapse(mixture, space);
    return {Eigen::Map<const VectorXd>(whole.mean.data(), std::ssize(whole.mean)),
            as_matrix(whole.covariance)};
  }

  void begin() {
    batch_step_ = {};
    starting_ = true;
    observing_ = false;
    take_process_moments(description_.dt);
    take_observation_moments(description_.dt, indices(description_.channels.size()));
  }

  void begin_stage(const Step& step, const Observation* y) {
    batch_step_ = step;
    starting_ = false;
    observing_ = y != nullptr;
    y_ = observing_ ? y->values : ConstBlock();
    observing_ ? take_observation_moments(step.dt, y->present) : take_process_moments(step.dt);
  }

  void take_process_moments(double dt) {
    if (std::exchange(process_.dt, dt) == dt) return;
    process_.coordinates = indices(description_.states.size());
    process_.take(system_.process_noise(dt), description_.states);
  }

  void take_observation_moments(double dt, std::span<const int> present) {
    if (std::exchange(observation_.dt, dt) == dt && std::ranges::equal(observation_.coordinates, present))
      return;
    observation_.coordinates.assign(present.begin(), present.end());
    observation_.take(system_.observation_noise(dt), description_.channels);
  }

  [[nodiscard]] const MatrixXd& covariance_of(const Noise& noise) const {
    require(offers_moments_ || !noise.is_mixture,
            "it asks for the covariance of a noise that is a mixture; use draw_transition and "
            "log_observation_density, or declare assumes_gaussian_noise (see episode_filter.hpp)");
    return noise.covariance;
  }

  Block take(const MatrixXd& points) {
    as_matrix(points_.shape(description_.states.size(), static_cast<int>(points.cols()))) = points;
    return points_.block();
  }

  void select(int index, const Random& batch_random) {
    index_ = index;
    step_ = inputs_.select(batch_step_, index);
    batch_random_ = &batch_random;
    random_.reset();
  }

  Random& random() { return random_ ? *random_ : random_.emplace(batch_random_->of_episode(index_)); }
  [[nodiscard]] const Noise& noise() const { return observing_ ? observation_ : process_; }
  [[nodiscard]] const std::vector<int>& outputs() const { return noise().coordinates; }

  void require_call(const Map& map, Eigen::Index states) const {
    require((&map == &system_.observation()) == observing_ && !starting_,
            "f belongs in predict, and h in update");
    require(states == description_.states.size(), "a point for f or h has the wrong size");
  }

  /// The number of rows that `map` fills, after checking that it is asked at the right time and place.
  [[nodiscard]] int rows_of(const Map& map, Eigen::Index states) const {
    require_call(map, states);
    return (observing_ ? description_.channels : description_.states).size();
  }

  MatrixXd evaluate(const Map& map, const MatrixXd& points) {
    const int rows = rows_of(map, points.rows()), count = take(points).columns;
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
  bool starting_ = true, observing_ = false;
  bool offers_moments_ = true;  ///< of a noise that is a mixture
  ConstBlock y_;
  int index_ = 0;
  Noise process_, observation_;
  ObservationModel likelihood_;
  Transition transition_;
  const Random* batch_random_ = nullptr;
  std::optional<Random> random_;
  EpisodeInputs inputs_;
  Sampler sampler_;
  Buffer points_, values_, jacobians_;
};

}  // namespace filterbench
