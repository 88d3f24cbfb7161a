#include "plugin_spec.hpp"

#include <fmt/format.h>

#include "arguments.hpp"
#include "matched.hpp"
#include "named_files.hpp"
#include "scenario/fields.hpp"

namespace filterbench::host {
namespace {

/// A plugin that declares no file may still open one that a text names, and only the plugin knows what the
/// texts in an object are.
bool may_name_files(const Parameter& parameter, const Declaration& plugin) {
  if (parameter.type == Type::file || parameter.type == Type::object) return true;
  return (parameter.type == Type::text || parameter.type == Type::texts) && parameter.range.choices.empty() &&
         std::ranges::count(plugin.parameters, Type::file, &Parameter::type) == 0;
}

void add_files(const Parameter& parameter, PluginSpec& spec, Faults& faults) {
  const Json& value = spec.parameters[parameter.name];
  const Place place = spec.place / parameter.name;
  if (std::error_code error; parameter.type == Type::file && !exists(spec.path(parameter.name), error))
    return faults.add(place,
                      fmt::format("there is no file {}; a relative path starts at the scenario's folder",
                                  spec.path(parameter.name).string()));
  for (const Identity& named :
       identify_named_files(value, spec.folder, parameter.type == Type::file, place, faults)) {
    spec.identity.add(named);
    spec.files_by_parameter[parameter.name].add(named);
    spec.files = fingerprint(spec.files + named.settings);
  }
}

/// Null if the plugin is of another kind. A smoother is a filter too.
template <class Interface>
std::function<std::unique_ptr<Interface>(const Arguments&)> factory_for(const Plugin& plugin) {
  if constexpr (std::same_as<Interface, Filter>) {
    if (const auto* factory = std::get_if<Factory<Smoother>>(&plugin.factory)) return *factory;
  }
  const auto* factory = std::get_if<Factory<Interface>>(&plugin.factory);
  return factory != nullptr ? *factory : nullptr;
}

}  // namespace

template <class Interface>
std::unique_ptr<Interface> PluginSpec::try_build(const Setting& setting, Faults& faults) const {
  Setting own = setting;
  std::optional<ModelMatch> match;
  if (assumed) {
    match.emplace(assumed->description(), setting.system->description());
    own = {assumed.get(), setting.label, assumed->description().states.size(),
           match->in_model(setting.states_with_truth)};
    std::ranges::sort(own.states_with_truth);
  }
  const SpecArguments arguments(*this, own, faults);
  try {
    const auto factory = factory_for<Interface>(entry->plugin);
    arguments.require(factory != nullptr, "", "belongs to the other kind of study");
    if (match) arguments.require(match->fault.empty(), "model", match->fault);
    auto built = factory(arguments);
    for (const Parameter& parameter : entry->plugin.declaration.parameters) {
      if (parameter.type == Type::file) arguments.require_same_files(parameter.name);
    }
    arguments.stop_at_faults();
    if constexpr (std::same_as<Interface, Filter>) {
      if (match) return matched(std::move(built), *match, arguments);
    }
    return built;
  } catch (const Refusal&) {
    return nullptr;
  } catch (const std::exception& error) {
    faults.has_exception = true;
    arguments.check(false, "", fmt::format("could not be built: {}", error.what()));
    return nullptr;
  }
}

template std::unique_ptr<System> PluginSpec::try_build(const Setting&, Faults&) const;
template std::unique_ptr<Filter> PluginSpec::try_build(const Setting&, Faults&) const;
template std::unique_ptr<Gain> PluginSpec::try_build(const Setting&, Faults&) const;
template std::unique_ptr<Measure> PluginSpec::try_build(const Setting&, Faults&) const;
template std::unique_ptr<GainMeasure> PluginSpec::try_build(const Setting&, Faults&) const;
template std::unique_ptr<Controller> PluginSpec::try_build(const Setting&, Faults&) const;
template std::unique_ptr<Problem> PluginSpec::try_build(const Setting&, Faults&) const;

PluginSpec PluginSpec::with_models() const {
  PluginSpec ready = *this;
  if (model_spec) ready.assumed = model_spec->build<System>({});
  for (auto& [name, inner] : ready.nested) inner = inner.with_models();
  return ready;
}

Json PluginSpec::resolved() const {
  Json full{{"type", entry->plugin.declaration.name}, {"label", label}};
  for (const auto& [name, value] : parameters.items()) {
    if (!value.is_null()) full[name] = value;
  }
  for (const auto& [name, inner] : nested) full[Json::json_pointer("/" + name)] = inner.resolved();
  if (!model.is_null()) full["model"] = model;
  return full;
}

bool PluginSpec::is_installed() const {
  return entry->library.installed &&
         std::ranges::all_of(nested, [](const auto& inner) { return inner.second.is_installed(); });
}

std::optional<Kind> kind_of(const Parameter& parameter) {
  static const std::map<Type, Kind> kinds{
      {Type::gain, Kind::gain},      {Type::measure, Kind::measure},       {Type::filter, Kind::filter},
      {Type::filters, Kind::filter}, {Type::controller, Kind::controller}, {Type::system, Kind::system}};
  return kinds.contains(parameter.type) ? std::optional(kinds.at(parameter.type)) : std::nullopt;
}

std::optional<PluginSpec> resolve(const Registry& registry, Kind kind, const Choice& choice, Faults& faults,
                                  const std::filesystem::path& folder) {
  const Entry* entry = registry.find(kind, choice.type);
  if (entry == nullptr) {
    std::vector<std::string> names = registry.names(kind);
    if (kind == Kind::filter) std::ranges::copy(registry.names(Kind::smoother), std::back_inserter(names));
    faults.add(choice.place, fmt::format("there is no {} '{}'; {}", name_of(kind), choice.type,
                                         suggest(choice.type, names)));
    return std::nullopt;
  }
  const int before = faults.count();
  const auto& declared = entry->plugin.declaration.parameters;
  std::vector<std::string> host_keys{"type", "label"};
  const bool may_assume =
      listed_as(kind) == Kind::filter && std::ranges::count(declared, "model", &Parameter::name) == 0;
  if (may_assume) host_keys.emplace_back("model");
  PluginSpec spec{entry, choice.label,
                  check_fields(choice.parameters, choice.place, declared, host_keys, faults), choice.place};
  spec.tuned = choice.tuned;
  spec.folder = folder;
  if (may_assume) spec.model = choice.parameters.value("model", Json());
  spec.identity.add({choice.type, entry->library.fingerprint});
  const auto nest = [&](const Parameter& parameter, const std::string& name, const Json& value,
                        const Place& place) {
    const auto inner = read_choice(value, place, faults);
    auto built = inner ? resolve(registry, *kind_of(parameter), *inner, faults, folder) : std::nullopt;
    if (!built) return;
    if (built->entry->kind == Kind::smoother) faults.add(place, "must be a filter, and this is a smoother");
    if (!built->model.is_null() && parameter.type != Type::filters)
      faults.add(built->place / "model",
                 "belongs to a cell's own filter or the referee, or to one in a list of filters");
    spec.identity.add(built->identity);
    if (!built->files.empty()) spec.files = fingerprint(spec.files + built->files);
    spec.nested.emplace(name, std::move(*built));
  };
  for (const Parameter& parameter : declared) {
    const Json& value = spec.parameters[parameter.name];
    const Place place = choice.place / parameter.name;
    if (!kind_of(parameter) || value.is_null()) {
      spec.identity.add(value.dump());
      if (!value.is_null() && may_name_files(parameter, entry->plugin.declaration))
        add_files(parameter, spec, faults);
    } else if (parameter.type == Type::filters) {
      spec.identity.add(std::to_string(value.size()));
      for (std::size_t i = 0; i < value.size(); ++i)
        nest(parameter, fmt::format("{}/{}", parameter.name, i), value[i], place / i);
    } else {
      nest(parameter, parameter.name, value, place);
    }
  }
  return faults.count() == before ? std::optional(std::move(spec)) : std::nullopt;
}

}  // namespace filterbench::host
