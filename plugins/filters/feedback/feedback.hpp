// The three filters behind `fpf`. docs/feedback-particle-filter.md has their equations.
#pragma once

#include "filterbench/filter.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench::feedback {

/// The default, for one state and for more.
std::unique_ptr<Filter> line_filter(const System& system, int particles);
std::unique_ptr<Filter> transport_filter(const System& system, int particles);
/// The slides' filter, with a gain plugin.
std::unique_ptr<Filter> gain_filter(const Arguments& arguments);

}  // namespace filterbench::feedback
