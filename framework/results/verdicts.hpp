// Whether a study's results are what its scenario expects.
#pragma once

#include "summary.hpp"

namespace filterbench::host {

struct Verdict {
  bool met = false;
  std::string pointer, text;
};

/// One verdict for each condition on each selected row. A selection that matches nothing is a fault, which
/// can be found from the outline alone.
std::vector<Verdict> judge(const std::vector<Expectation>& expectations, const Summary& summary,
                           const Labels& columns, Faults& faults);

}  // namespace filterbench::host
