// The files that a plugin may read because one of its parameters names them, or their folder.
#pragma once

#include <vector>

#include "fingerprint.hpp"
#include "scenario/document.hpp"

namespace filterbench::host {

/// An identity for each file or folder that a text in `value` names from `folder`; and from the working
/// folder, unless the text `is_declared` a file. Its `settings` depend only on the contents, and its `code`
/// on the dates of files that are too large to read.
std::vector<Identity> identify_named_files(const Json& value, const std::filesystem::path& folder,
                                           bool is_declared, const Place& place, Faults& faults);

}  // namespace filterbench::host
