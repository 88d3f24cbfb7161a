// Short names for everything that a result depends on.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace filterbench::host {

inline std::string_view bytes_in(std::span<const double> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

/// 64 bits of XXH3, in hexadecimal.
std::string fingerprint(std::string_view bytes);
std::string fingerprint_of_file(const std::filesystem::path& file);
/// Of this program.
const std::string& host_fingerprint();

/// Two fingerprints. Results with other settings are another experiment's; those from other code are stale.
struct Identity {
  std::string settings, code;

  Identity& add(const Identity& part) {
    settings = fingerprint(settings + '/' + part.settings);
    code = fingerprint(code + '/' + part.code);
    return *this;
  }
  Identity& add(const std::string& setting) { return add({setting, ""}); }

  [[nodiscard]] std::string name() const { return settings + '-' + code; }
};

}  // namespace filterbench::host
