// The methods that episode.hpp declares, and which it includes.
#pragma once

#include "filterbench/episode.hpp"

namespace filterbench {

inline Episode::Episode(const System& system, bool assumes_gaussian_noise)
    : system_(system),
      description_(system.description()),
      states_(description_.states),
      transition_(system, Noise::collapsed),
      sensing_(system, Noise::collapsed),
      process_noise_(system, Noise::process),
      q_(system, false, transition_.linearised_noise(), assumes_gaussian_noise),
      r_(system, true, sensing_.linearised_noise(), assumes_gaussian_noise),
      chart_(states_) {}

inline void Episode::begin(Stage stage, const Step& step, const Random& random, const Observation& y) {
  stage_ = stage;
  batch_step_ = step;
  batch_random_ = random;
  y_ = y;
}

bool Episode::select(int index, Memory& memory, auto mean_of_belief) {
  const std::span<const int> coordinates =
      stage_ == Stage::update ? y_.of_episode(index, channels_).present : process_noise_.all_coordinates();
  if (coordinates.empty()) return false;
  index_ = index;
  memory_ = &memory;
  step_ = inputs_.select(batch_step_, index);
  random_.reset();
  if (stage_ == Stage::start) {
    q_.renew(memory.prediction, description_.dt, coordinates);
    r_.renew(memory.update, description_.dt, sensing_.linearised_noise().all_coordinates());
    return true;
  }
  noise().renew(latest(), step_.dt, coordinates);
  if (noise().is_taken_at_once()) {
    const VectorXd x = noise().depends_on_state() ? mean_of_belief() : VectorXd::Zero(states_.size()).eval();
    latest().covariance = noise().covariance_at(latest(), step_, take(x, stage_));
  }
  return true;
}

inline int Episode::place_of(const std::string& name, const std::vector<std::string>& names,
                             const char* kind) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  std::string others;
  for (const std::string& other : names) others += (others.empty() ? "" : ", ") + other;
  throw Unavailable(std::string("asks for the ") + kind + " '" + name + "', and the system has " +
                    (others.empty() ? "none" : "only " + others));
}

inline double Episode::control(const std::string& name) const {
  const int row = place_of(name, description_.controls.names, "control");
  require(row < step_.controls.rows, "control belongs in predict or update");
  return step_.controls(row, 0);
}

inline double Episode::known(const std::string& name) const {
  const int row = place_of(name, description_.known, "known input");
  require(row < step_.known.rows, "known belongs in predict or update");
  return step_.known(row, 0);
}

inline Normal Episode::prior() const {
  const Gaussian whole = collapse(description_.prior, states_);
  return {Eigen::Map<const VectorXd>(whole.mean.data(), states_.size()), as_matrix(whole.covariance)};
}

inline MatrixXd Episode::draw_prior(int count) {
  sampler_.draw_prior(description_, random(), points_.shape(states_.size(), count));
  return as_matrix(points_.block());
}

inline MatrixXd Episode::process_covariance(const VectorXd& x) {
  return q_.covariance_at(memory_->prediction, step_, take(x, Stage::predict));
}

inline MatrixXd Episode::draw_transition(const MatrixXd& points) {
  const ConstBlock x = take(points, Stage::predict);
  transition_.draw(step_, x, random(), values_.shape(x.rows, x.columns));
  return as_matrix(values_.block());
}

inline bool Episode::has_transition_density(const MatrixXd& points) {
  require_call(Stage::predict, points.rows());
  if (system_.disturbance() != nullptr) return false;
  if (!process_noise_.varies()) return has_density(process_noise_.terms(step_.dt), 1);
  const ConstBlock x = take(points, Stage::predict);
  return has_density(process_noise_.varying_terms(step_, x, process_noise_.all_coordinates()), x.columns);
}

inline VectorXd Episode::log_transition_density(const MatrixXd& points, const MatrixXd& next) {
  require(next.rows() == points.rows() && next.cols() == points.cols(),
          "log_transition_density needs a next state for each point");
  if (!has_transition_density(points))
    throw Unavailable(
        "needs the density of the transition, and there is none, since the noise is singular or enters "
        "inside "
        "f; has_transition_density tells");
  const ConstBlock x = take(points, Stage::predict);
  const Block arrived = values_.shape(x.rows, x.columns), densities = weights_.shape(1, x.columns);
  as_matrix(arrived) = next;
  fill(densities, 0);
  transition_.add_log_density(step_, x, arrived, densities);
  return as_matrix(densities).transpose();
}

inline const std::vector<int>& Episode::present() const {
  require(stage_ == Stage::update, "the observation and its residual belong in update");
  return memory_->update.coordinates;
}

inline VectorXd Episode::observation() const {
  VectorXd y(present().size());
  for (int i = 0; const int channel : present()) y[i++] = y_.values(channel, index_);
  return y;
}

inline std::optional<double> Episode::observed(const std::string& name) const {
  const int channel = place_of(name, description_.channels.names, "channel");
  if (std::ranges::count(present(), channel) == 0) return std::nullopt;
  return y_.values(channel, index_);
}

inline VectorXd Episode::residual(const VectorXd& predicted) const {
  VectorXd gap = observation();
  require(predicted.size() == gap.size(),
          "residual needs an entry for each channel that is present, as h gives them");
  for (int i = 0; i < gap.size(); ++i)
    gap[i] = wrap(gap[i] - predicted[i], description_.channels.periods[present()[i]]);
  return gap;
}

inline MatrixXd Episode::observation_covariance(const VectorXd& x) {
  return r_.covariance_at(memory_->update, step_, take(x, Stage::update));
}

inline MatrixXd Episode::draw_observation(const MatrixXd& points) {
  const ConstBlock x = take(points, Stage::update);
  sensing_.draw(step_, x, random(), values_.shape(outputs().size(), x.columns));
  return rows_in_use(values_.block());
}

inline VectorXd Episode::log_observation_density(const MatrixXd& points) {
  const ConstBlock x = take(points, Stage::update);
  const Block densities = weights_.shape(1, x.columns);
  fill(densities, 0);
  sensing_.add_log_density(batch_step_, y_, index_, x, densities);
  return as_matrix(densities).transpose();
}

inline VectorXd Episode::difference(const VectorXd& a, const VectorXd& b) const {
  require(a.size() == states_.size() && b.size() == a.size(), "difference needs two whole states");
  VectorXd deviation = a;
  states_.subtract(Size<dynamic>{states_.size()}, deviation, b);
  return deviation;
}

inline VectorXd Episode::plus(VectorXd x, const VectorXd& deviation) const {
  require(x.size() == states_.size() && deviation.size() == x.size(),
          "plus needs a whole state and a whole deviation");
  states_.add(Size<dynamic>{states_.size()}, x, deviation);
  return x;
}

inline VectorXd Episode::mean(const Particles& particles) {
  const auto count = static_cast<int>(particles.weights.size());
  require(particles.x.rows() == states_.size() && particles.x.cols() == count && count > 0,
          "mean needs whole states, and a weight for each");
  const Block x = points_.shape(states_.size(), count), weights = weights_.shape(1, count),
              centre = values_.shape(states_.size(), 1);
  as_matrix(x) = particles.x;
  as_matrix(weights) = particles.weights.transpose();
  chart_.enter(x, weights);
  for (int i = 0; i < x.rows; ++i) centre(i, 0) = mean_of({x, weights}, i, states_.periods[i]);
  chart_.leave(centre);
  return as_matrix(centre);
}

inline double Episode::reweigh(Particles& particles, const VectorXd& log_factors) {
  const auto count = static_cast<int>(particles.weights.size());
  require(log_factors.size() == count, "reweigh needs an entry for each particle");
  const Block logs = values_.shape(1, count), weights = weights_.shape(1, count);
  std::copy_n(log_factors.data(), count, logs.data);
  std::copy_n(particles.weights.data(), count, weights.data);
  sweep(count, [&](Cursor at) { at.add(logs, 0, log(at.load(weights, 0))); });
  const double log_total = normalise(logs, weights);
  std::copy_n(weights.data, count, particles.weights.data());
  return log_total;
}

inline std::vector<int> Episode::resample(Particles& particles, const std::string& scheme) {
  const auto count = static_cast<int>(particles.weights.size());
  require(particles.x.cols() == count && !(particles.weights.array() < 0).any(),
          "resample needs a weight for each particle, and none that is negative");
  require(std::ranges::count(Resampler::names(), scheme) == 1,
          "the schemes of resampling are systematic, stratified, residual and multinomial");
  const double total = particles.weights.sum();
  if (!std::isnormal(total)) return indices(count);
  particles.weights *= 1 / total;
  std::vector<int> parents;
  Resampler(scheme).resample({particles.weights.data(), particles.weights.data() + count}, random(), parents);
  particles.x = particles.x(Eigen::all, parents).eval();
  particles.weights.setConstant(1.0 / count);
  return parents;
}

inline MatrixXd Episode::normal(int rows, int columns) {
  random().normal(points_.shape(rows, columns));
  return as_matrix(points_.block());
}

inline void Episode::require_call(Stage stage, Eigen::Index states) const {
  require(stage == stage_, "f belongs in predict, and h in update");
  require(states == states_.size(), "a point for f or h has the wrong size");
}

inline ConstBlock Episode::take(const MatrixXd& points, Stage stage) {
  require_call(stage, points.rows());
  as_matrix(points_.shape(states_.size(), static_cast<int>(points.cols()))) = points;
  return points_.block();
}

inline ConstBlock Episode::take(const VectorXd& x, Stage stage) {
  require_call(stage, x.size());
  const Block point = points_.shape(states_.size(), 1);
  for (int i = 0; i < point.rows; ++i) std::fill_n(point.row(i), max_lanes, x[i]);
  return point;
}

inline MatrixXd Episode::rows_in_use(ConstBlock values) const {
  MatrixXd rows(latest().coordinates.size(), values.columns);
  for (int i = 0; const int row : latest().coordinates) rows.row(i++) = as_matrix(values).row(row);
  return rows;
}

void Episode::add_noise_mean(auto& values) const {
  const std::span<const double> shift = noise().mean(latest());
  if (shift.empty()) return;
  for (auto value : values.colwise())
    outputs().add(Size<dynamic>{static_cast<int>(shift.size())}, value, shift);
}

inline MatrixXd Episode::evaluate(const Map& map, ConstBlock points) {
  map.evaluate(step_, points, values_.shape(outputs().size(), points.columns), {});
  MatrixXd values = rows_in_use(values_.block());
  add_noise_mean(values);
  return values;
}

inline Linearisation Episode::linearise(const Map& map, ConstBlock x) {
  const int n = x.rows;
  const Block value = values_.shape(outputs().size(), 1), jacobian = jacobians_.shape(value.rows * n, 1);
  map.evaluate(step_, x, value, jacobian);
  const std::vector<int>& rows = latest().coordinates;
  Linearisation result{VectorXd(rows.size()), MatrixXd(rows.size(), n)};
  for (int i = 0; i < result.value.size(); ++i) {
    result.value[i] = value(rows[i], 0);
    for (int j = 0; j < n; ++j) result.jacobian(i, j) = jacobian(rows[i] * n + j, 0);
  }
  add_noise_mean(result.value);
  return result;
}

}  // namespace filterbench
