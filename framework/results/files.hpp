// Writes the result files, whose formats docs/results.md describes.
#pragma once

#include <chrono>

#include "folder.hpp"
#include "verdicts.hpp"

namespace filterbench::host {

inline constexpr int results_version = 1;

struct Results {
  const Plan& plan;
  std::vector<Outcome> outcomes;
  Summary summary{};
  std::vector<Verdict> verdicts{};
  std::chrono::system_clock::time_point started{};
  double wall_seconds = 0;
  int threads = 0;

  /// A cell fails if it threw, or if one of its measures has no episode left.
  [[nodiscard]] bool cell_failed(std::size_t cell) const;
};

void write_results(const Results& results, ResultFolder& folder);

void write_traces(const Results& results, std::ostream& out);
Json manifest(const Results& results);

}  // namespace filterbench::host
