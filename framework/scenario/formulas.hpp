// Parameters whose entries are numbers or formulas. The host only finds them; a plugin evaluates them.
#pragma once

#include "document.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench::host {

/// `place` is that of `value`, and `name` its key.
Formula formula_of(const Json& value, const std::string& place, const std::string& name = "");

/// Every number and text within `value`, in order.
std::vector<Formula> formulas_in(const Json& value, const std::string& place);

}  // namespace filterbench::host
