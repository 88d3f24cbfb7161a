// Parameters whose entries are numbers or formulas. The host only finds them; a plugin evaluates them.
#pragma once

#include "document.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench::host {

/// Every number and text within `value`, in order. `place` is that of `value`.
std::vector<Formula> formulas_in(const Json& value, const std::string& place);

/// `value` with each text replaced by what `evaluate` makes of it.
Json with_values(Json value, const std::string& place, const std::function<double(const Formula&)>& evaluate);

/// The entries of a valid mixture in any of its forms, as `FormulaMixture` lists them.
std::vector<Formula> mixture_entries(const Json& value, const std::string& place, std::size_t dimension);

}  // namespace filterbench::host
