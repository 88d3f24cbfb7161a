// The gate's findings, for a terminal, a pull request and a CI server.
#pragma once

#include "gate/gate.hpp"
#include "table.hpp"

namespace filterbench::host {

struct Findings {
  std::string name;  ///< "accuracy" or "speed"
  std::vector<Finding> all;

  [[nodiscard]] auto count(Finding::Status status) const {
    return std::ranges::count(all, status, &Finding::status);
  }
  [[nodiscard]] auto failures() const { return std::ranges::count_if(all, &Finding::fails); }
};

Table findings_table(const Findings& findings, const Labels& columns);

/// The verdict, and a line for each regression.
std::vector<std::string> conclusion(const Findings& findings);

std::string findings_as_markdown(std::span<const Findings> checks, const Labels& columns);
std::string findings_as_junit(std::span<const Findings> checks);

}  // namespace filterbench::host
