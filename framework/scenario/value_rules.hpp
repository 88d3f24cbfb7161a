// Which values a parameter takes: as a test, in words and as JSON Schema, all from one table of the types.
#pragma once

#include "document.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench::host {

/// A lone entry stands for a list of it. What lies within a mixture or a plugin is left to their readers.
bool fits(const Json& value, const Parameter& parameter);

/// Whether a value that fits is used as a list.
bool takes_list(const Parameter& parameter);

/// "an integer from 2 to 10", as messages and `list` put it.
std::string describe(const Parameter& parameter);

/// `plugin` is the schema of the plugins that the parameter holds, if it holds any.
Json schema_of(const Parameter& parameter, const Json& plugin);

inline Json list_of(const Json& item) { return {{"type", "array"}, {"minItems", 1}, {"items", item}}; }
inline Json either(const Json& one, const Json& other) { return {{"anyOf", Json::array({one, other})}}; }

}  // namespace filterbench::host
