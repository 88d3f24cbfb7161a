#pragma once

#include <string>

namespace filterbench::host {

/// A fingerprint of every library that a loaded one links, directly or not. `handle` is from dlopen.
std::string fingerprint_of_dependencies(void* handle);

}  // namespace filterbench::host
