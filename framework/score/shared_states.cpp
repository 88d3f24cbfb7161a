#include "shared_states.hpp"

namespace filterbench::host {
namespace {

Gaussians marginal_of(Gaussians mixture, const std::vector<int>& states) {
  const auto n = static_cast<int>(states.size());
  for (Gaussian& term : mixture) {
    const Gaussian whole =
        std::exchange(term, {term.weight, {}, Covariance::diagonal(std::vector<double>(n))});
    for (const int state : states) term.mean.push_back(whole.mean[state]);
    for_each_entry(n, whole.covariance.is_diagonal() ? Entries::variances : Entries::all,
                   [&](int, int i, int j) {
                     term.covariance(i, j) = whole.covariance(states[i], states[j]);
                     term.covariance(j, i) = whole.covariance(states[i], states[j]);
                   });
  }
  return mixture;
}

/// Describes some of a system's states, which have no dynamics of their own.
class NarrowedSystem final : public System {
 public:
  NarrowedSystem(const Description& whole, const std::vector<int>& states)
      : System(narrowed(whole, states)) {}

  [[nodiscard]] const Map& transition() const override { throw std::logic_error(no_maps); }
  [[nodiscard]] const Map& observation() const override { throw std::logic_error(no_maps); }

 private:
  static constexpr const char* no_maps =
      "it needs f or h, and so every filter's model needs all the true states";

  static Description narrowed(Description system, const std::vector<int>& states) {
    const Space whole = std::exchange(system.states, {});
    for (const int state : states) {
      if (std::ranges::count(whole.rotations, state) > 0)
        system.states.rotations.push_back(system.states.size());
      system.states.names.push_back(whole.names[state]);
      system.states.periods.push_back(whole.periods[state]);
      system.states.units.push_back(whole.units[state]);
    }
    system.prior = marginal_of(system.prior, states);
    system.process_noise = marginal_of(system.process_noise, states);
    return system;
  }
};

}  // namespace

SharedStates::SharedStates(const Testbed& testbed)
    : testbed_(testbed),
      places_(testbed.shared_states),
      of_beliefs_(testbed.setting()),
      of_episodes_(of_beliefs_) {
  if (places_.empty()) {
    places_ = indices(of_beliefs_.dimension);
    return;
  }
  narrowed_ = std::make_unique<NarrowedSystem>(testbed.system->description(), places_);
  of_beliefs_ = {narrowed_.get(), of_beliefs_.label, static_cast<int>(places_.size())};
  of_episodes_.states_with_truth.clear();  // so that a bound on the error is of the same states as the error
  for (int i = 0; i < of_beliefs_.dimension; ++i) {
    if (!std::ranges::binary_search(testbed.states_with_truth, places_[i])) continue;
    of_beliefs_.states_with_truth.push_back(i);
    of_episodes_.states_with_truth.push_back(places_[i]);
  }
}

std::unique_ptr<Measure> SharedStates::try_build(const PluginSpec& measure, Faults& faults) const {
  if (!narrowed_) return measure.try_build<Measure>(of_beliefs_, faults);
  Faults of_whole;
  auto built = measure.try_build<Measure>(of_episodes_, of_whole);
  if (built && !BeliefChart::is_for(built->traits())) return built;
  if (built) return measure.try_build<Measure>(of_beliefs_, faults);
  // It may refuse the whole system only for its size.
  built = measure.try_build<Measure>(of_beliefs_, of_whole);
  return built && BeliefChart::is_for(built->traits()) ? std::move(built)
                                                       : measure.try_build<Measure>(of_episodes_, faults);
}

std::unique_ptr<Measure> SharedStates::build(const PluginSpec& measure) const {
  Faults faults;
  auto built = try_build(measure, faults);
  faults.raise(measure.label);
  return built;
}

std::vector<std::string> SharedStates::missing_truths(const MeasureTraits& measure) const {
  std::vector<std::string> names;
  for (const int own : measure.truth) {
    const int state = BeliefChart::is_for(measure) ? places_[own] : own;
    if (!std::ranges::binary_search(testbed_.states_with_truth, state))
      names.push_back(testbed_.system->description().states.names[state]);
  }
  return names;
}

SharedScenes::SharedScenes(const SharedStates& states, const Space& truth, const ClosedLoop& loop)
    : truth_(states.places(), truth.periods), chart_(states.space()) {
  for (const ClosedLoop::Role role : {ClosedLoop::subject, ClosedLoop::referee}) {
    if (role == ClosedLoop::referee && !loop.has_referee()) break;
    const ModelMatch& match = loop.match(role);
    beliefs_.emplace_back(match.in_model(states.places()), match.space->periods);
  }
}

Scene SharedScenes::of(Scene scene, ClosedLoop::Role role) {
  scene.truth = truth_.of(scene.truth);
  if (beliefs_.size() > 1) scene.referee = beliefs_.back().of(scene.referee);
  scene.belief = role == ClosedLoop::referee ? scene.referee : beliefs_.front().of(scene.belief);
  return chart_.of(scene);
}

}  // namespace filterbench::host
