// A scenario whose structure has been checked. Its plugins and its log are still only names.
#pragma once

#include <cstdint>

#include "choices.hpp"
#include "expectation.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench::host {

inline constexpr int most_steps = 10000000;

enum class Study : bool { filter, gain };

inline Labels columns_of(Study study) {
  return study == Study::filter ? Labels{"system", "filter", "controller"}
                                : Labels{"problem", "gain", "particles"};
}

/// The score by which cells are ranked and tuned. What a scenario leaves empty, planning fills in.
struct Objective {
  std::string measure, over;
};

struct Scenario {
  Study study = Study::filter;
  std::filesystem::path folder;  ///< relative paths start here
  Json document;                 ///< as written, with defaults for the top-level keys

  std::uint64_t seed = 1;
  int episodes = 1;  ///< or trials
  std::vector<Choice> measures;
  bool lists_measures = false;  ///< or they are the default
  std::vector<Expectation> expectations;
  Objective objective;
  int tuning_episodes = 0;

  std::vector<Choice> systems, filters, controllers;
  std::optional<Choice> referee;
  std::optional<int> steps, burn_in;
  bool recorded = false;
  int replicates = 1;  ///< of a random filter on recorded data

  std::vector<Choice> problems, gains;
  std::vector<int> particles;
};

/// The keys that hold plain values: at the top level, and in "objective".
std::vector<Parameter> top_level_parameters(Study study);
std::vector<Parameter> objective_parameters();

/// Reads as much as it can, so that later stages can add their own faults.
Scenario read_scenario(Json document, const std::filesystem::path& folder, Faults& faults);

}  // namespace filterbench::host
