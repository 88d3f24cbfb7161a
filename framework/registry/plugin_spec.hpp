// A plugin with checked parameters, from which each worker builds its own instance.
#pragma once

#include <optional>

#include "filterbench/controller.hpp"
#include "filterbench/filter.hpp"
#include "filterbench/gain.hpp"
#include "filterbench/measure.hpp"
#include "filterbench/smoother.hpp"
#include "fingerprint.hpp"
#include "registry.hpp"
#include "scenario/choices.hpp"

namespace filterbench::host {

/// What a plugin is built for.
struct Setting {
  const System* system = nullptr;
  std::string label{};  ///< of the system or problem, for messages
  int dimension = 0;
  std::vector<int> states_with_truth{};
  const Problem* problem = nullptr;

  static Setting of(const Problem& problem, const std::string& label) {
    return {.label = label, .dimension = problem.dimension(), .problem = &problem};
  }
};

struct PluginSpec {
  const Entry* entry = nullptr;
  std::string label;
  Json parameters;  ///< every one, defaults included
  Place place;
  std::map<std::string, PluginSpec> nested{};  ///< by parameter, or as in "filters/0"
  std::string tuned{};                         ///< as in `Choice`
  Identity identity{};                         ///< which leaves out the label

  /// A filter's "model" as written, and resolved: the system that it is built for in place of the truth's.
  Json model{};
  std::shared_ptr<const PluginSpec> model_spec{};
  std::shared_ptr<const System> assumed{};  ///< that system, in a spec from `with_models`

  std::filesystem::path folder{};  ///< relative paths start here
  std::map<std::string, Identity> files_by_parameter{};
  std::string files{};  ///< of the contents of what its parameters name, nested ones too; or empty

  /// Null if the plugin refuses its parameters or setting.
  template <class Interface>
  std::unique_ptr<Interface> try_build(const Setting& setting, Faults& faults) const;

  /// For a spec that has been tried already.
  template <class Interface>
  [[nodiscard]] std::unique_ptr<Interface> build(const Setting& setting) const {
    Faults faults;
    auto built = try_build<Interface>(setting, faults);
    faults.raise(label);
    return built;
  }

  /// A copy in which the systems that it and its nested filters assume have been built.
  [[nodiscard]] PluginSpec with_models() const;

  /// Of a parameter that is a file.
  [[nodiscard]] std::filesystem::path path(const std::string& name) const {
    return folder / parameters[name].get<std::string>();
  }

  /// As a scenario would state it in full.
  [[nodiscard]] Json resolved() const;
  [[nodiscard]] bool is_installed() const;
};

/// The files and folders that its parameters name bring their contents into its identity.
std::optional<PluginSpec> resolve(const Registry& registry, Kind kind, const Choice& choice, Faults& faults,
                                  const std::filesystem::path& folder = {});

/// The kind of plugin that a parameter holds, alone or in a list.
std::optional<Kind> kind_of(const Parameter& parameter);

}  // namespace filterbench::host
