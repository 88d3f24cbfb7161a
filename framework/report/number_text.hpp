// Numbers as tables and sentences show them.
#pragma once

#include "results/pairing.hpp"

namespace filterbench::host {

/// To the second digit of `error`.
std::string rounded(double value, double error);
/// "1.25 ± 0.03", or "failed".
std::string estimate(double mean, double error);
/// "0.12 to 0.31".
std::string interval_text(const Interval& interval);
std::string format_seconds(double seconds);

}  // namespace filterbench::host
