// Outcomes and policies as bytes, to pass between processes of one build.
#pragma once

#include "filterbench/learner.hpp"
#include "score/outcome.hpp"

namespace filterbench::host {

std::string pack(const Outcome& outcome);
std::string pack(const Policy& policy);

template <class Packed>
Packed unpack(std::string_view bytes);

}  // namespace filterbench::host
