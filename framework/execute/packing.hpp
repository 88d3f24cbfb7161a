// Outcomes as bytes, to pass between processes of one build.
#pragma once

#include "score/outcome.hpp"

namespace filterbench::host {

std::string pack(const Outcome& outcome);
Outcome unpack_outcome(std::string_view bytes);

}  // namespace filterbench::host
