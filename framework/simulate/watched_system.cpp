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
  inspect(x, value, jacobian);
}

void WatchedSystem::WatchedMap::inspect(ConstBlock x, ConstBlock value, ConstBlock jacobian) const {
  std::string& finding = owner_.finding_;
  for (int column = 0; column < x.columns && finding.empty(); column += owner_.stride_) {
    const auto first_fault = [&](ConstBlock block) {
      int row = 0;
      while (row < block.rows && std::isfinite(block(row, column))) ++row;
      return row < block.rows ? row : -1;
    };
    if (first_fault(x) >= 0) continue;
    if (const int output = first_fault(value); output >= 0) {
      finding = describe(output, -1, x, column);
    } else if (const int entry = first_fault(jacobian); entry >= 0) {
      finding = describe(entry / x.rows, entry % x.rows, x, column);
    }
  }
}

std::string WatchedSystem::WatchedMap::describe(int output, int along, ConstBlock x, int column) const {
  constexpr int most_shown = 12;
  const auto& states = owner_.description().states.names;
  std::string point;
  for (int i = 0; i < std::min(x.rows, most_shown); ++i)
    point += fmt::format("{}{} = {:.6g}", i > 0 ? ", " : "", states[i], x(i, column));
  std::string formula = map_->formula(output);
  if (formula.empty())
    formula = outputs_ != nullptr ? fmt::format("the entry of {} for {}", letter_, outputs_->names[output])
                                  : letter_;
  return fmt::format("{} has no finite {} at {}{}", formula,
                     along < 0 ? "value" : "slope along " + states[along], point,
                     x.rows > most_shown ? ", ..." : "");
}

}  // namespace filterbench::host
