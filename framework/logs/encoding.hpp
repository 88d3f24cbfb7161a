#pragma once

#include <optional>
#include <string>

namespace filterbench::host {

/// Whether iconv has one of this name.
bool is_encoding(const std::string& name);

/// Nothing if the bytes are not text in that encoding.
std::optional<std::string> to_utf8(std::string bytes, const std::string& encoding);

}  // namespace filterbench::host
