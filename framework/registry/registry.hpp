// The plugins that have been loaded, by kind and name.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "filterbench/plugin.hpp"

namespace filterbench::host {

enum class Kind : std::uint8_t { system, filter, smoother, gain, measure, controller, problem };

inline const std::array<std::string, 7> kind_names{"system",  "filter",     "smoother", "gain",
                                                   "measure", "controller", "problem"};
inline const std::string& name_of(Kind kind) { return kind_names[static_cast<std::size_t>(kind)]; }

/// The kind in whose lists a scenario names this one.
inline Kind listed_as(Kind kind) { return kind == Kind::smoother ? Kind::filter : kind; }

struct LibraryFile {
  std::filesystem::path path;
  std::string fingerprint;  ///< of the library and those that it links
  bool installed = false;   ///< with this program, and so tested with it
};

struct Entry {
  Plugin plugin;
  Kind kind;
  LibraryFile library;
};

class Registry {
 public:
  /// The plugins installed with this program, and those in `folders`. Throws `BadInput`.
  static Registry with_installed(const std::vector<std::string>& folders = {});

  /// Loads every library in a folder, or one library.
  void load(const std::filesystem::path& path);

  /// Loads a library that another process has checked. Throws if it is no longer the same.
  void load_again(const LibraryFile& library);

  /// The service that shows whether a library can be loaded without a crash. The request is its path.
  static std::string try_loading(const std::string& file);

  /// Smoothers are listed among the filters, so the two kinds share their names.
  [[nodiscard]] const Entry* find(Kind kind, const std::string& name) const;
  [[nodiscard]] std::vector<std::string> names(Kind kind) const;  ///< of that very kind

  [[nodiscard]] std::vector<const Entry*> entries() const;

 private:
  void load(const std::filesystem::path& path, bool installed);
  /// Returns its fingerprint.
  const std::string& load_library(const std::filesystem::path& file, bool installed);
  void add(Entry entry);

  std::map<std::pair<Kind, std::string>, Entry> entries_;
  std::map<std::filesystem::path, std::string> fingerprints_;
};

}  // namespace filterbench::host
