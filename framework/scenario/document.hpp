// A scenario file as JSON, before anything in it is understood.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "faults.hpp"

namespace filterbench::host {

using Json = nlohmann::ordered_json;

inline constexpr std::size_t most_scenario_megabytes = 16, most_data_megabytes = 1000;

/// Throws `BadInput` if the file cannot be read.
std::string read_bytes(const std::filesystem::path& file, std::size_t most_megabytes = most_data_megabytes);
/// Also if it is not text.
std::string read_text(const std::filesystem::path& file, std::size_t most_megabytes = most_data_megabytes);

/// Throws `BadInput` past a limit of nesting or size. A repeated key is a fault.
Json parse_within_limits(const std::string& text, Faults& faults);

/// Throws `BadInput` unless the file holds one JSON object. A repeated key is a fault.
Json read_document(const std::filesystem::path& file, Faults& faults,
                   std::size_t most_megabytes = most_data_megabytes);

/// Applies one `--set POINTER=JSON`. A value that is not JSON is taken as text.
void apply_override(Json& document, const std::string& assignment);

/// JSON has no NaN, and writes null for it.
double number_in(const Json& value);

/// A value as it is quoted in a message.
std::string excerpt(const Json& value);

}  // namespace filterbench::host
