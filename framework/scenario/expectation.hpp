// What a scenario expects of its own results.
#pragma once

#include <array>
#include <optional>

#include "document.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench::host {

/// A cell's labels, or the names of the columns that hold them.
using Labels = std::array<std::string, 3>;

/// Picks rows of the summary. An empty field matches anything.
struct Selector {
  Labels labels;
  std::string measure, over;
  Place place;
};

struct Expectation {
  Selector rows;
  bool of_median = false;
  std::optional<double> value, at_least, at_most;
  /// Another row: the one selected, with the fields given here replaced.
  std::optional<Selector> less_than, near;
  double tolerance = 0, sigmas = 0;
  double standard_error = 0;  ///< of `value` itself
  int most_failed = 0;
};

/// The keys beside the cell columns: of an expectation, and of its "less_than" or "near".
std::vector<Parameter> expectation_parameters();
std::vector<Parameter> counterpart_parameters();

std::vector<Expectation> read_expectations(const Json& list, const Place& place, const Labels& columns,
                                           Faults& faults);

}  // namespace filterbench::host
