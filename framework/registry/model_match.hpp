// How the coordinates of a filter's "model" correspond to those of the system that makes the truth.
//
// States match by name, and either side may have some that the other lacks. If they share no name and are as
// many, they match by position. Channels, controls and known inputs must be as many. They match by name if
// both sides have the same names, and otherwise by position.
#pragma once

#include "filterbench/system.hpp"

namespace filterbench::host {

struct ModelMatch {
  static constexpr int none = -1;

  /// Both must outlive it.
  ModelMatch(const Description& model, const Description& truth);

  /// For each of the model's coordinates, its place among the truth's. Only a state may have `none`.
  std::vector<int> states, channels, controls, known;
  std::vector<int> states_in_model;  ///< the other way round
  const Space* space;  ///< of the model's states, with the truth's names if they match by position
  std::string fault;   ///< why they cannot be matched; empty if they can

  [[nodiscard]] bool has_same_states() const;
  [[nodiscard]] bool has_same_inputs() const;
  /// The places in the model of those of these true states that it has, in the same order.
  [[nodiscard]] std::vector<int> in_model(std::span<const int> true_states) const;
};

/// For a message: the first few, and how many more.
std::string first_names(std::span<const std::string> names);

}  // namespace filterbench::host
