#include "registry.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <set>

#include "scenario/faults.hpp"

namespace filterbench::host {

Registry Registry::with_installed(const std::vector<std::string>& folders) {
  Registry registry;
  registry.load(boost::dll::program_location().parent_path().parent_path() / "lib" / "filterbench");
  for (const std::string& folder : folders) registry.load(folder);
  return registry;
}

void Registry::load(const std::filesystem::path& path) {
  if (is_regular_file(path)) return load_library(canonical(path));
  if (!is_directory(path)) throw BadInput(path.string() + ": there is no such folder of plugins");
  std::set<std::filesystem::path> files;
  for (const auto& file : std::filesystem::directory_iterator(path)) {
    if (file.path().extension() == ".so") files.insert(weakly_canonical(file.path()));
  }
  if (files.empty()) throw BadInput(path.string() + ": holds no plugin library (*.so); build it first");
  std::vector<std::string> problems;
  for (const auto& file : files) {
    try {
      load_library(file);
    } catch (const BadInput& error) {
      problems.emplace_back(error.what());
    }
  }
  if (!problems.empty()) throw BadInput(fmt::to_string(fmt::join(problems, "\n")));
}

void Registry::load_library(const std::filesystem::path& file) {
  if (std::ranges::any_of(entries_, [&](const auto& entry) { return entry.second.library == file; })) return;
  // Never unloaded: an exception from a plugin may still be in flight when its handle closes.
  const auto mode = static_cast<boost::dll::load_mode::type>(RTLD_NOW | RTLD_NODELETE);
  boost::dll::shared_library library;
  try {
    library.load(file, mode);
  } catch (const std::system_error& error) {
    throw BadInput(fmt::format("{}: is not a library that can be loaded: {}", file.string(), error.what()));
  }
  if (!library.has("filterbench_library")) {
    throw BadInput(file.string() +
                   ": is not a filterbench plugin; it needs FILTERBENCH_LIBRARY(...) in one source file");
  }
  const auto& offer = library.get<const Library>("filterbench_library");
  if (offer.version != sdk_version) {
    throw BadInput(
        fmt::format("{}: was built for SDK version {}, but this program has version {}; rebuild it",
                    file.string(), offer.version, sdk_version));
  }
  for (Plugin& plugin : offer.plugins()) add(std::move(plugin), file);
}

void Registry::add(Plugin plugin, const std::filesystem::path& library) {
  constexpr std::array kind_of_factory{Kind::system,  Kind::filter,     Kind::gain,   Kind::measure,
                                       Kind::measure, Kind::controller, Kind::problem};
  static_assert(kind_of_factory.size() == std::variant_size_v<decltype(plugin.factory)>);
  const Kind kind = kind_of_factory[plugin.factory.index()];
  const std::string name = plugin.declaration.name;
  if (const Entry* other = find(kind, name)) {
    throw BadInput(fmt::format("{}: its {} '{}' has the same name as one in {}; rename it", library.string(),
                               name_of(kind), name, other->library.string()));
  }
  entries_.emplace(std::pair(kind, name), Entry{std::move(plugin), kind, library});
}

const Entry* Registry::find(Kind kind, const std::string& name) const {
  const auto found = entries_.find({kind, name});
  return found == entries_.end() ? nullptr : &found->second;
}

std::vector<std::string> Registry::names(Kind kind) const {
  std::vector<std::string> all;
  for (const auto& [key, entry] : entries_) {
    if (key.first == kind) all.push_back(key.second);
  }
  return all;
}

}  // namespace filterbench::host
