// report.html, figures/ and tables/.
#pragma once

#include "results/folder.hpp"
#include "results/ranking.hpp"

namespace filterbench::host {

/// Returns why there are no figures, if so.
std::string write_report(const Results& results, std::span<const Ranking> rankings, ResultFolder& folder);

}  // namespace filterbench::host
