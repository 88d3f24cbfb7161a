#include "recipe.hpp"

#include <fmt/format.h>

#include "arguments.hpp"
#include "scenario/fields.hpp"

namespace filterbench::host {
namespace {

const std::map<Type, Kind> kind_of_parameter{{Type::gain, Kind::gain},
                                             {Type::measure, Kind::measure},
                                             {Type::filter, Kind::filter},
                                             {Type::controller, Kind::controller},
                                             {Type::system, Kind::system}};

}  // namespace

template <class Interface>
std::unique_ptr<Interface> Recipe::try_build(const Setting& setting, Faults& faults) const {
  const RecipeArguments arguments(*this, setting, faults);
  try {
    const auto* factory = std::get_if<Factory<Interface>>(&entry->plugin.factory);
    arguments.require(factory != nullptr, "", "belongs to the other kind of study");
    auto built = (*factory)(arguments);
    arguments.stop_at_faults();
    return built;
  } catch (const Refusal&) {
    return nullptr;
  } catch (const std::exception& error) {
    arguments.check(false, "", fmt::format("could not be built: {}", error.what()));
    return nullptr;
  }
}

template std::unique_ptr<System> Recipe::try_build(const Setting&, Faults&) const;
template std::unique_ptr<Filter> Recipe::try_build(const Setting&, Faults&) const;
template std::unique_ptr<Gain> Recipe::try_build(const Setting&, Faults&) const;
template std::unique_ptr<Measure> Recipe::try_build(const Setting&, Faults&) const;
template std::unique_ptr<GainMeasure> Recipe::try_build(const Setting&, Faults&) const;
template std::unique_ptr<Controller> Recipe::try_build(const Setting&, Faults&) const;
template std::unique_ptr<Problem> Recipe::try_build(const Setting&, Faults&) const;

Json Recipe::resolved() const {
  Json full{{"type", entry->plugin.declaration.name}, {"label", label}};
  for (const auto& [name, value] : parameters.items()) {
    if (!value.is_null()) full[name] = nested.contains(name) ? nested.at(name).resolved() : value;
  }
  return full;
}

std::optional<Recipe> resolve(const Registry& registry, Kind kind, const Choice& choice, Faults& faults) {
  const Entry* entry = registry.find(kind, choice.type);
  if (entry == nullptr) {
    faults.add(choice.place, fmt::format("there is no {} '{}'; {}", name_of(kind), choice.type,
                                         suggest(choice.type, registry.names(kind))));
    return std::nullopt;
  }
  const int before = faults.count();
  const auto& declared = entry->plugin.declaration.parameters;
  Recipe recipe{entry,
                choice.label,
                check_fields(choice.parameters, choice.place, declared,
                             std::vector<std::string>{"type", "label"}, faults),
                choice.place,
                {}};
  for (const Parameter& parameter : declared) {
    const Json& value = recipe.parameters[parameter.name];
    if (!kind_of_parameter.contains(parameter.type) || value.is_null()) continue;
    const auto inner = read_choice(value, choice.place / parameter.name, faults);
    auto built =
        inner ? resolve(registry, kind_of_parameter.at(parameter.type), *inner, faults) : std::nullopt;
    if (built) recipe.nested.emplace(parameter.name, std::move(*built));
  }
  return faults.count() == before ? std::optional(std::move(recipe)) : std::nullopt;
}

std::vector<Recipe> resolve(const Registry& registry, Kind kind, const std::vector<Choice>& choices,
                            Faults& faults) {
  std::vector<Recipe> recipes;
  for (const Choice& choice : choices) {
    if (auto recipe = resolve(registry, kind, choice, faults)) recipes.push_back(std::move(*recipe));
  }
  return recipes;
}

}  // namespace filterbench::host
