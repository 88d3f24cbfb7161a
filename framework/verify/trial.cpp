#include "trial.hpp"

#include <Eigen/LU>

#include "filterbench/belief/moments.hpp"
#include "filterbench/noise.hpp"

namespace filterbench::host {
namespace {

std::vector<int> channels_present(const ScriptedStep& scripted) {
  std::vector<int> present = indices(static_cast<int>(scripted.y.size()));
  std::erase_if(present, [&](int channel) { return std::isnan(scripted.y[channel]); });
  return present;
}

/// Empty if nothing is wrong.
std::string flaw_of(const Belief& belief, int episode, int states) {
  Numbers weights, others;
  if (belief.form == Form::mixture) {
    const Mixture& mixture = belief.mixture;
    if (mixture.dimension != states || mixture.width != padded(belief.episodes)) return "has the wrong shape";
    for (const double log_weight : numbers_of(mixture.log_weights(), episode, mixture.width))
      weights.push_back(std::exp(log_weight));
    others = numbers_of(mixture.data.row_range(1, mixture.data.rows - 1), episode, mixture.width);
    for (int i = 0; i < states; ++i) {
      const Numbers pivots = numbers_of(mixture.factors().row_range(lower(i, i), 1), episode, mixture.width);
      if (std::ranges::any_of(pivots, [](double pivot) { return pivot < 0; }))
        return "has a negative variance";
    }
  } else {
    if (std::ssize(belief.points) != belief.episodes || belief.points[episode].x.rows != states)
      return "has the wrong shape";
    weights = numbers_of(belief.points[episode].weights, 0, 1);
    others = numbers_of(belief.points[episode].x, 0, 1);
  }
  if (!are_finite(weights) || !are_finite(others)) return "is not finite: it holds a NaN or an infinity";
  const double total = std::reduce(weights.begin(), weights.end());
  if (abs(total - 1) > 1e-9) return fmt::format("has weights that sum to {}", total);
  return std::ranges::min(weights) < 0 ? "has a negative weight" : "";
}

/// The Kalman filter's belief at each step about a copy of the state, which stops following it after `step`.
std::vector<FilterEstimate> answers_about(int step, const FixtureModel& model, const Script& script) {
  using Eigen::MatrixXd;
  const Eigen::Index n = model.f.rows();
  std::vector<FilterEstimate> answers;
  MatrixXd mean = model.mean.replicate(2, 1), covariance = model.covariance.replicate(2, 2);
  for (const ScriptedStep& scripted : script) {
    const double added = model.noise_varies ? square(scripted.control) : 0;
    MatrixXd r = model.r, f = MatrixXd::Identity(2 * n, 2 * n);
    r(0, 0) += added;
    f.topLeftCorner(n, n) = model.f;
    if (!answers.empty()) {
      mean = f.lazyProduct(mean).eval();
      mean(0, 0) += scripted.control;
      covariance = f.lazyProduct(covariance.lazyProduct(f.transpose()).eval());
      covariance.topLeftCorner(n, n) += scripted.dt * model.q;
      covariance(0, 0) += added;
    }
    if (std::ssize(answers) <= step) {
      mean = MatrixXd(mean.topRows(n)).replicate(2, 1);
      covariance = MatrixXd(covariance.topLeftCorner(n, n)).replicate(2, 2);
    }
    double log_likelihood = 0;
    if (const std::vector<int> present = channels_present(scripted); !present.empty()) {
      MatrixXd h = MatrixXd::Zero(std::ssize(present), 2 * n);
      h.leftCols(n) = model.h(present, Eigen::all);
      const MatrixXd cross = covariance.lazyProduct(h.transpose());
      const MatrixXd spread = h.lazyProduct(cross) + r(present, present), inverse = spread.inverse(),
                     gain = cross.lazyProduct(inverse);
      const MatrixXd residual =
          Eigen::Map<const Eigen::VectorXd>(scripted.y.data(), std::ssize(scripted.y))(present) -
          h.lazyProduct(mean);
      mean += gain.lazyProduct(residual);
      covariance -= gain.lazyProduct(cross.transpose());
      log_likelihood = -0.5 * (residual.cwiseProduct(inverse.lazyProduct(residual)).sum() +
                               std::log((2 * pi * spread).determinant()));
    }
    answers.push_back({mean.bottomRows(n), covariance.bottomRightCorner(n, n), log_likelihood});
  }
  return answers;
}

}  // namespace

FilterEstimate estimate_of(const Belief& belief, int episode, const Description& system,
                           double log_likelihood) {
  const int n = system.states.size();
  Belief own = belief;
  Points cloud;
  if (belief.form != Form::mixture) {
    cloud = belief.points[std::exchange(episode, 0)];
    own = {belief.form, 1, {}, {&cloud, 1}};
  }
  Buffer origin(n, 1), deviations, mean(n, own.episodes), covariance(triangle(n), own.episodes);
  if (system.states.is_curved()) {
    for (int i = 0; i < n; ++i) fill(origin.block().row_range(i, 1), system.prior[0].mean[i]);
    if (belief.form == Form::mixture) own.mixture.data = deviations.assign(belief.mixture.data);
    const Block x = belief.form == Form::mixture ? own.mixture.means() : deviations.assign(cloud.x);
    system.states.minus(x, origin.block(), x);
    cloud.x = x;
  }
  means(own, system.states.periods, mean.block());
  covariances(own, system.states.periods, mean.block(), Entries::all, covariance.block());
  FilterEstimate found{as_matrix(mean.block()).col(episode), Eigen::MatrixXd(n, n), log_likelihood};
  for_each_entry(n, Entries::all, [&](int row, int i, int j) {
    found.covariance(i, j) = found.covariance(j, i) = covariance.block()(row, episode);
  });
  return found;
}

Numbers numbers_of(const FilterEstimate& estimate) {
  Numbers numbers(estimate.mean.begin(), estimate.mean.end());
  for (const double entry : estimate.covariance.reshaped()) numbers.push_back(entry);
  numbers.push_back(estimate.log_likelihood);
  return numbers;
}

void demand_valid_belief(const Belief& belief, Form form, int episodes, int states, const std::string& when,
                         int excused) {
  demand(belief.episodes == episodes && belief.form == form,
         "{}, the belief has another form or number of episodes than it should", when);
  for (int e = 0; e < episodes; ++e) {
    const std::string flaw = e == excused ? "" : flaw_of(belief, e, states);
    demand(flaw.empty(), "{}, the belief {}", when, flaw);
  }
}

Trial::Trial(const PluginSpec& filter, const Fixture& fixture)
    : system_(fixture.system->description()),
      has_gaps_(fixture.system->has_gaps()),
      filter_(build_or_skip<Filter>(filter, fixture.setting)) {}

void Trial::start(int first_episode, int episodes, double spread, int poisoned) {
  first_episode_ = first_episode, episodes_ = episodes, spread_ = spread, poisoned_ = poisoned;
  index_ = 0, time_ = 0, is_smoothed_ = false;
  fill(known_.shape(1, episodes), 0);
  fill(controls_.shape(1, episodes), 0);
  if (poisoned >= 0) known_.block()(0, poisoned) = not_a_number;
  filter_->start(episodes, Random(1).at(first_episode, 0));
  inspect("the start");
}

void Trial::take(const ScriptedStep& scripted) {
  const std::vector<int> present = has_gaps_ ? indices(system_.channels.size()) : channels_present(scripted);
  if (index_ > 0) {
    fill(controls_.block(), scripted.control);
    filter_->predict({index_ - 1, time_, scripted.dt, controls_.block(), known_.block()},
                     Random(1).at(first_episode_, 2 * index_));
    time_ += scripted.dt;
    if (inspects_predictions || present.empty()) inspect("the prediction");
  }
  fill(log_likelihood_.shape(1, episodes_), 0);
  const Block y = y_.shape(system_.channels.size(), episodes_);
  for (int c = 0; c < y.rows; ++c) {
    for (int e = 0; e < padded(episodes_); ++e)
      y(c, e) = wrap(scripted.y[c] + spread_ * (first_episode_ + e), system_.channels.periods[c]);
    if (has_gaps_ && std::isnan(scripted.y[c])) y(c, episodes_ - 1) = 0;
  }
  if (!present.empty()) {
    filter_->update({index_, time_, scripted.dt, controls_.block(), known_.block()}, {y, present, has_gaps_},
                    Random(1).at(first_episode_, 2 * index_ + 1), log_likelihood_.block());
    inspect("the update");
  }
  ++index_;
}

void Trial::finish() {
  Smoother* smoother = filter_->smoother();
  if (smoother == nullptr) return;
  smoother->smooth(Random(1).at(first_episode_, 2 * index_));
  is_smoothed_ = true;
  for (int k = 0; k < index_; ++k) {
    demand_valid_belief(smoother->smoothed(k), filter_->traits().form, episodes_, system_.states.size(),
                        fmt::format("after smoothing step {}", k), poisoned_);
  }
}

FilterEstimate Trial::smoothed(int step, int episode) const {
  return estimate_of(filter_->smoother()->smoothed(step), episode, system_, 0);
}

void Trial::inspect(const char* stage) const {
  demand_valid_belief(filter_->belief(), filter_->traits().form, episodes_, system_.states.size(),
                      fmt::format("after {} of step {}", stage, index_), poisoned_);
}

FilterEstimate Trial::estimate(int episode) const {
  return estimate_of(filter_->belief(), episode, system_, log_likelihood_.block()(0, episode));
}

Numbers Trial::record(int episode) const {
  Numbers numbers = numbers_of(estimate(episode));
  if (is_smoothed_) std::ranges::copy(numbers_of(smoothed(0, episode)), std::back_inserter(numbers));
  return numbers;
}

std::vector<FilterEstimate> kalman_answers(const FixtureModel& model, const Script& script) {
  return answers_about(static_cast<int>(script.size()), model, script);
}

std::vector<FilterEstimate> smoothed_answers(const FixtureModel& model, const Script& script) {
  std::vector<FilterEstimate> answers;
  for (int k = 0; k < std::ssize(script); ++k) answers.push_back(answers_about(k, model, script).back());
  return answers;
}

}  // namespace filterbench::host
