// A ranking's result in words.
#pragma once

#include "results/ranking.hpp"

namespace filterbench::host {

/// Who won, by how much, and at what cost.
std::string answer_for(const Results& results, const Ranking& ranking);

/// CPU seconds per episode of a cell's filter and controller, or of its gain, with the training shared out.
double cost_of(const Results& results, std::size_t cell);

}  // namespace filterbench::host
