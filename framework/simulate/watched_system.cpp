#include "watched_system.hpp"

#include <fmt/format.h>

#include <cmath>

namespace filterbench::host {

WatchedSystem::WatchedSystem(const System& system, int stride, std::string& finding)
    : System(system.description()),
      system_(system),
      stride_(stride),
      finding_(finding),
      transition_(*this, &system.transition(), "f", &description().states),
      observation_(*this, &system.observation(), "h", &description().channels),
      process_covariance_(*this, system.process_covariance(), "Q", description().states),
      observation_covariance_(*this, system.observation_covariance(), "R", description().channels),
      disturbance_covariance_(
          *this, system.disturbance() != nullptr ? system.disturbance()->covariance() : CovarianceMap(),
          "the disturbance's covariance", description().states) {}

void WatchedSystem::WatchedMap::evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const {
  map_->evaluate(step, x, value, jacobian);
  owner_.inspect(step, x, value, jacobian, [&](int output) {
    std::string formula = map_->formula(output);
    if (!formula.empty()) return formula;
    return outputs_ != nullptr ? fmt::format("the entry of {} for {}", letter_, outputs_->names[output])
                               : letter_;
  });
  if (this == &owner_.observation_covariance_.map) owner_.inspect_exact_channels(step, x, value);
}

/// The noise is to blame only where f has a value without it.
void WatchedSystem::WatchedDisturbance::draw(const Step& step, ConstBlock x, Random& random,
                                             Block next) const {
  const Disturbance& disturbance = *owner_.system_.disturbance();
  owner_.transition_.evaluate(step, x, next, {});
  disturbance.draw(step, x, random, next);
  owner_.inspect(step, x, next, {}, [&](int state) {
    const std::string formula = disturbance.formula(state);
    return formula.empty() ? fmt::format("the draw of {}", owner_.description().states.names[state])
                           : formula;
  });
}

void WatchedSystem::inspect(const Step& step, ConstBlock x, ConstBlock value, ConstBlock jacobian,
                            const std::function<std::string(int output)>& formula) const {
  for (int column = 0; column < x.columns && finding_.empty(); column += stride_) {
    const auto first_fault = [&](ConstBlock block) {
      int row = 0;
      while (row < block.rows && std::isfinite(block(row, column))) ++row;
      return row < block.rows ? row : -1;
    };
    if (first_fault(x) >= 0) continue;
    if (const int output = first_fault(value); output >= 0) {
      finding_ = fmt::format("{} has no finite value at {}", formula(output), point(step, x, column));
    } else if (const int entry = first_fault(jacobian); entry >= 0) {
      finding_ = fmt::format("{} has no finite slope along {} at {}", formula(entry / x.rows),
                             description().states.names[entry % x.rows], point(step, x, column));
    }
  }
}

void WatchedSystem::inspect_exact_channels(const Step& step, ConstBlock x, ConstBlock varying) const {
  const Space& channels = description().channels;
  const Covariance constant = system_.observation_noise(step.dt)[0].covariance;
  const bool is_dense = observation_covariance_.original.entries == Entries::all;
  for (int column = 0; column < x.columns; column += stride_) {
    for (int c = 0; c < channels.size() && finding_.empty(); ++c) {
      if (constant(c, c) + varying(is_dense ? lower(c, c) : c, column) != 0) continue;
      finding_ = fmt::format("R, which must be positive, gives {} a variance of 0 at {}", channels.names[c],
                             point(step, x, column));
    }
  }
}

std::string WatchedSystem::point(const Step& step, ConstBlock x, int column) const {
  std::vector<std::string> all;
  const auto add = [&](const std::vector<std::string>& names, ConstBlock values) {
    constexpr int most_shown = 12;
    for (int i = 0; i < std::min(values.rows, most_shown); ++i)
      all.push_back(fmt::format("{} = {:.6g}", names[i], values(i, column % padded(values.columns))));
    if (values.rows > most_shown) all.emplace_back("...");
  };
  add(description().states.names, x);
  add(description().controls.names, step.controls);
  add(description().known, step.known);
  return fmt::format("{}", fmt::join(all, ", "));
}

}  // namespace filterbench::host
