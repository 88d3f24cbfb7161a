#include "registry.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/dll/shared_library.hpp>
#include <set>

#include "fingerprint.hpp"
#include "libraries.hpp"
#include "platform/child.hpp"
#include "platform/program.hpp"
#include "scenario/document.hpp"

namespace filterbench::host {

Registry Registry::with_installed(const std::vector<std::string>& folders) {
  Registry registry;
  registry.load(installation() / "lib" / "filterbench", true);
  for (const std::string& folder : folders) registry.load(folder);
  return registry;
}

void Registry::load(const std::filesystem::path& path) { load(path, false); }

void Registry::load(const std::filesystem::path& path, bool installed) {
  if (!exists(path)) throw BadInput(path.string() + ": there is no such folder or library of plugins");
  std::set<std::filesystem::path> files;
  if (is_directory(path)) {
    for (const auto& file : std::filesystem::directory_iterator(path)) {
      if (file.path().extension() == ".so") files.insert(weakly_canonical(file.path()));
    }
  } else {
    files.insert(canonical(path));
  }
  if (files.empty()) throw BadInput(path.string() + ": holds no plugin library (*.so); build it first");
  std::vector<std::string> problems;
  for (const auto& file : files) {
    try {
      if (!installed && !fingerprints_.contains(file)) {
        if (const Reply trial = Child({}, "load").ask(file.string()); trial.failed())
          throw BadInput(trial.text);
      }
      load_library(file, installed);
    } catch (const BadInput& error) {
      problems.push_back(fmt::format("{}: {}", file.string(), error.what()));
    }
  }
  if (!problems.empty()) throw BadInput(fmt::to_string(fmt::join(problems, "\n")));
}

std::string Registry::try_loading(const std::string& file) { return Registry().load_library(file, false); }

void Registry::load_again(const LibraryFile& library) {
  std::string detail;
  try {
    if (load_library(library.path, library.installed) == library.fingerprint) return;
  } catch (const BadInput& error) {
    detail = fmt::format(" (it {})", error.what());
  }
  throw std::runtime_error(
      fmt::format("{}, or a library that it links, has changed since the run began{}; run it again",
                  library.path.string(), detail));
}

const std::string& Registry::load_library(const std::filesystem::path& file, bool installed) {
  if (fingerprints_.contains(file)) return fingerprints_[file];
  // Never unloaded: an exception from a plugin may still be in flight when its handle closes.
  const auto mode = static_cast<boost::dll::load_mode::type>(RTLD_NOW | RTLD_NODELETE);
  boost::dll::shared_library library;
  try {
    library.load(file, mode);
  } catch (const std::system_error& error) {
    throw BadInput(fmt::format("is not a library that can be loaded: {}", error.what()));
  }
  if (!library.has("filterbench_library")) {
    throw BadInput(
        "is not a filterbench plugin, for it lacks the symbol filterbench_library; put "
        "FILTERBENCH_LIBRARY(...) in one source file");
  }
  const auto& offer = library.get<const Library>("filterbench_library");
  if (offer.version != sdk_version) {
    throw BadInput(fmt::format("was built for SDK version {}, but this program has version {}; rebuild it",
                               offer.version, sdk_version));
  }
  constexpr std::array kind_of_factory{Kind::system,  Kind::smoother, Kind::filter,     Kind::gain,
                                       Kind::measure, Kind::measure,  Kind::controller, Kind::problem};
  static_assert(kind_of_factory.size() == std::variant_size_v<decltype(Plugin::factory)>);
  const std::string code =
      fingerprint(fingerprint_of_file(file) + fingerprint_of_dependencies(library.native()));
  for (const Plugin& plugin : offer.plugins())
    add({plugin, kind_of_factory[plugin.factory.index()], {file, code, installed}});
  return fingerprints_[file] = code;
}

void Registry::add(Entry entry) {
  const std::pair key(entry.kind, entry.plugin.declaration.name);
  if (const Entry* other = find(key.first, key.second)) {
    throw BadInput(fmt::format("its {} '{}' has the same name as one in {}; rename it", name_of(key.first),
                               key.second, other->library.path.string()));
  }
  for (const Parameter& parameter : entry.plugin.declaration.parameters) {
    if (parameter.preset.empty() || Json::accept(parameter.preset)) continue;
    throw BadInput(
        fmt::format("its {} '{}' gives '{}' the default {}, which is not JSON; a text needs quotes",
                    name_of(key.first), key.second, parameter.name, parameter.preset));
  }
  entries_.emplace(std::pair(listed_as(key.first), boost::to_lower_copy(key.second)), std::move(entry));
}

std::vector<const Entry*> Registry::entries() const {
  std::vector<const Entry*> all;
  for (const auto& [key, entry] : entries_) all.push_back(&entry);
  return all;
}

const Entry* Registry::find(Kind kind, const std::string& name) const {
  const auto found = entries_.find({listed_as(kind), boost::to_lower_copy(name)});
  return found == entries_.end() ? nullptr : &found->second;
}

std::vector<std::string> Registry::names(Kind kind) const {
  std::vector<std::string> all;
  for (const auto& [key, entry] : entries_) {
    if (entry.kind == kind) all.push_back(entry.plugin.declaration.name);
  }
  return all;
}

}  // namespace filterbench::host
