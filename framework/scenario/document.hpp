// A scenario file as JSON, before anything in it is understood.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "faults.hpp"

namespace filterbench::host {

using Json = nlohmann::ordered_json;

/// Throws `BadInput` if the file cannot be read.
std::string read_text(const std::filesystem::path& file);

/// Throws `BadInput` unless the file holds one JSON object. A repeated key is a fault.
Json read_document(const std::filesystem::path& file, Faults& faults);

/// Applies one `--set POINTER=JSON`. A value that is not JSON is taken as text.
void apply_override(Json& document, const std::string& assignment);

/// A value as it is quoted in a message.
std::string excerpt(const Json& value);

}  // namespace filterbench::host
