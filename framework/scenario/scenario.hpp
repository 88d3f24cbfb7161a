// A scenario whose structure has been checked. Its plugins are still only names.
#pragma once

#include <cstdint>

#include "choices.hpp"
#include "expectation.hpp"
#include "recording.hpp"

namespace filterbench::host {

enum class Study : bool { filter, gain };

struct Scenario {
  Study study = Study::filter;
  Labels columns;
  std::filesystem::path folder;  ///< relative paths start here
  Json document;                 ///< as written, with defaults for the top-level keys

  std::uint64_t seed = 1;
  int episodes = 1;  ///< or trials
  std::vector<Choice> measures;
  bool lists_measures = false;  ///< or they are the default
  std::vector<Expectation> expectations;

  std::vector<Choice> systems, filters, controllers;
  std::optional<Choice> referee;
  std::optional<int> steps, burn_in;
  bool recorded = false;
  std::optional<Recording> recording;  ///< absent after a fault, too

  std::vector<Choice> problems, gains;
  std::vector<int> particles;
};

/// Reads as much as it can, so that later stages can add their own faults.
Scenario read_scenario(Json document, const std::filesystem::path& folder, Faults& faults);

}  // namespace filterbench::host
