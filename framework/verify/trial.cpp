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

}  // namespace

Trial::Trial(const PluginSpec& filter, const Fixture& fixture)
    : system_(fixture.system->description()), filter_(build_or_skip<Filter>(filter, fixture.setting)) {}

void Trial::start(int first_episode, int episodes, double spread, int poisoned) {
  first_episode_ = first_episode, episodes_ = episodes, spread_ = spread, poisoned_ = poisoned;
  index_ = 0, time_ = 0;
  fill(known_.shape(1, episodes), 0);
  if (poisoned >= 0) known_.block()(0, poisoned) = not_a_number;
  filter_->start(episodes, Random(1).at(first_episode, 0));
  demand_valid_belief("the start");
}

void Trial::take(const ScriptedStep& scripted) {
  if (index_ > 0) {
    fill(controls_.shape(1, episodes_), scripted.control);
    filter_->predict({index_ - 1, time_, scripted.dt, controls_.block(), known_.block()},
                     Random(1).at(first_episode_, 2 * index_));
    time_ += scripted.dt;
    demand_valid_belief("the prediction");
  }
  fill(log_likelihood_.shape(1, episodes_), 0);
  const Block y = y_.shape(system_.channels.size(), episodes_);
  for (int c = 0; c < y.rows; ++c) {
    for (int e = 0; e < padded(episodes_); ++e)
      y(c, e) = wrap(scripted.y[c] + spread_ * (first_episode_ + e), system_.channels.periods[c]);
  }
  if (const std::vector<int> present = channels_present(scripted); !present.empty()) {
    filter_->update({index_, time_, scripted.dt, {}, known_.block()}, {y, present},
                    Random(1).at(first_episode_, 2 * index_ + 1), log_likelihood_.block());
    demand_valid_belief("the update");
  }
  ++index_;
}

void Trial::demand_valid_belief(const char* stage) const {
  const Belief belief = filter_->belief();
  demand(belief.episodes == episodes_ && belief.form == filter_->traits().form,
         "after {}, the belief has another form or number of episodes than it should", stage);
  for (int e = 0; e < episodes_; ++e) {
    const std::string flaw = e == poisoned_ ? "" : flaw_of(belief, e, system_.states.size());
    demand(flaw.empty(), "after {} of step {}, the belief {}", stage, index_, flaw);
  }
}

Estimate Trial::estimate(int episode) const {
  const int n = system_.states.size();
  Buffer mean(n, episodes_), covariance(triangle(n), episodes_);
  means(filter_->belief(), system_.states.periods, mean.block());
  covariances(filter_->belief(), system_.states.periods, mean.block(), Entries::all, covariance.block());
  Estimate found{as_matrix(mean.block()).col(episode), Eigen::MatrixXd(n, n),
                 log_likelihood_.block()(0, episode)};
  for_each_entry(n, Entries::all, [&](int row, int i, int j) {
    found.covariance(i, j) = found.covariance(j, i) = covariance.block()(row, episode);
  });
  return found;
}

Numbers Trial::record(int episode) const {
  const Estimate found = estimate(episode);
  Numbers numbers(found.mean.begin(), found.mean.end());
  numbers.insert(numbers.end(), found.covariance.data(), found.covariance.data() + found.covariance.size());
  numbers.push_back(found.log_likelihood);
  return numbers;
}

std::vector<Estimate> kalman_answers(const FixtureModel& model, const Script& script) {
  using Eigen::MatrixXd;
  std::vector<Estimate> answers;
  MatrixXd mean = model.mean, covariance = model.covariance;
  for (const ScriptedStep& scripted : script) {
    if (!answers.empty()) {
      mean = model.f.lazyProduct(mean).eval();
      mean(0, 0) += scripted.control;
      covariance =
          model.f.lazyProduct(covariance.lazyProduct(model.f.transpose()).eval()) + scripted.dt * model.q;
    }
    double log_likelihood = 0;
    if (const std::vector<int> present = channels_present(scripted); !present.empty()) {
      const MatrixXd h = model.h(present, Eigen::all), cross = covariance.lazyProduct(h.transpose());
      const MatrixXd spread = h.lazyProduct(cross) + model.r(present, present), inverse = spread.inverse(),
                     gain = cross.lazyProduct(inverse);
      const MatrixXd residual =
          Eigen::Map<const Eigen::VectorXd>(scripted.y.data(), std::ssize(scripted.y))(present) -
          h.lazyProduct(mean);
      mean += gain.lazyProduct(residual);
      covariance -= gain.lazyProduct(cross.transpose());
      log_likelihood = -0.5 * (residual.cwiseProduct(inverse.lazyProduct(residual)).sum() +
                               std::log((2 * pi * spread).determinant()));
    }
    answers.push_back({mean, covariance, log_likelihood});
  }
  return answers;
}

}  // namespace filterbench::host
