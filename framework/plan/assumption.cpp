#include "assumption.hpp"

#include <fmt/format.h>

#include "model_changes.hpp"

namespace filterbench::host {
namespace {

/// Empty unless a measure names a true state that the filter's model lacks.
std::string why_unscorable(const PluginSpec& filter, const Description& truth,
                           std::span<const PluginSpec> measures) {
  const ModelMatch match(filter.assumed->description(), truth);
  if (!match.fault.empty()) return "";  // building the filter reports that
  for (const PluginSpec& measure : measures) {
    for (const Json& name : measure.parameters.value("states", Json())) {
      if (!name.is_string()) continue;
      const std::vector<int> states = truth.states.find(name);
      if (match.in_model(states).size() < states.size())
        return fmt::format("the model of {} has no state {}, which the measure {} scores", filter.label,
                           name.get<std::string>(), measure.label);
    }
  }
  return "";
}

/// Passes on the faults of a model at `place`, and says of those in a parameter that it leaves alone where
/// that came from.
void add_with_origins(const Faults& found, const Json& changes, const Place& place, const PluginSpec& base,
                      Faults& faults) {
  for (Faults::Fault fault : found.all()) {
    const std::size_t start = place.pointer().size() + 1;
    if (fault.pointer.starts_with(place.pointer() + "/")) {
      const std::string key = fault.pointer.substr(start, fault.pointer.find('/', start) - start);
      if (!changes.contains(key) && !base.parameters.value(key, Json()).is_null())
        fault.problem.insert(0, fmt::format("as inherited from {}, ", base.label));
    }
    faults.add(fault);
  }
  faults.has_exception |= found.has_exception;
}

/// `system` is built from `base`.
std::optional<PluginSpec> with_own_model(PluginSpec filter, const PluginSpec& base, const System& system,
                                         const Testbed& testbed, Planner& planner) {
  if (filter.model.is_null()) return filter;
  Faults& faults = planner.pairing_faults;
  const Place place = filter.place / "model";
  const bool lists_changes = filter.model.is_object() && !filter.model.contains("type");
  const int before = faults.count();
  const Json whole =
      lists_changes ? with_changes(base, system.description(), filter.model, place, faults) : filter.model;
  if (faults.count() > before) return std::nullopt;

  Faults of_changes, &found = lists_changes ? of_changes : faults;
  const auto choice = read_choice(whole, place, found);
  const auto model = choice ? resolve(planner.registry, Kind::system, *choice, found, planner.scenario.folder)
                            : std::nullopt;
  if (model) planner.insist(*model, [&] { filter.assumed = model->try_build<System>({}, found); });
  add_with_origins(of_changes, filter.model, place, base, faults);
  if (!filter.assumed) return std::nullopt;

  if (filter.assumed->description().dt != testbed.system->description().dt) {
    faults.add(place, fmt::format("must have the time step of {}, which sets the clock", testbed.spec.label));
    return std::nullopt;
  }
  filter.model_spec = std::make_shared<const PluginSpec>(*model);
  filter.identity.add(model->identity);
  filter.files += model->files;
  return filter;
}

std::optional<PluginSpec> with_all_models(PluginSpec filter, const PluginSpec& base, const System& system,
                                          const Testbed& testbed, Planner& planner) {
  auto whole = with_own_model(std::move(filter), base, system, testbed, planner);
  if (!whole) return std::nullopt;
  const System& own = whole->assumed ? *whole->assumed : system;
  for (auto& [name, inner] : whole->nested) {
    auto assuming =
        with_all_models(inner, whole->model_spec ? *whole->model_spec : base, own, testbed, planner);
    if (!assuming) return std::nullopt;
    if (assuming->assumed &&
        !ModelMatch(assuming->assumed->description(), own.description()).has_same_states()) {
      planner.pairing_faults.add(inner.place / "model",
                                 "must have the states of the filter that holds it, in the same order");
      return std::nullopt;
    }
    if (assuming->identity.name() != inner.identity.name()) whole->identity.add(assuming->identity.add(name));
    if (assuming->files != inner.files) whole->files += assuming->files;
    inner = std::move(*assuming);
  }
  return whole;
}

}  // namespace

std::optional<PluginSpec> with_assumed_models(PluginSpec filter, const Testbed& testbed,
                                              std::span<const PluginSpec> measures, Planner& planner) {
  const int before = planner.pairing_faults.count();
  const auto free = free_parameters_of(filter, testbed.spec, planner.pairing_faults);
  if (planner.pairing_faults.count() > before) return std::nullopt;
  auto whole = with_all_models(written_with(std::move(filter), starting_values(free)), testbed.spec,
                               *testbed.system, testbed, planner);
  const std::string reason =
      whole && whole->assumed ? why_unscorable(*whole, testbed.system->description(), measures) : "";
  if (reason.empty()) return whole;
  planner.pairing_faults.add(whole->place, fmt::format("{} (on {})", reason, testbed.spec.label));
  return std::nullopt;
}

std::vector<FreeParameter> located_parameters(const PluginSpec& filter, const PluginSpec& assuming,
                                              const Testbed& testbed, Planner& planner) {
  std::vector<FreeParameter> all = free_parameters_of(filter, testbed.spec, planner.pairing_faults);
  for (std::size_t i = 0; i < all.size(); ++i) {  // a model may inherit a value, or rearrange a list
    std::vector<double> values = starting_values(all);
    values[i] = all[i].value_at(0.999 * all[i].share_of(all[i].start));
    if (const auto moved =
            with_all_models(written_with(filter, values), testbed.spec, *testbed.system, testbed, planner))
      all[i].places = differing_places(assuming, *moved);
  }
  return all;
}

void find_shared_states(Testbed& testbed, std::span<const PluginSpec* const> filters,
                        std::span<const PluginSpec> measures, Planner& planner) {
  const Description& truth = testbed.system->description();
  std::vector<int> shared = indices(truth.states.size());
  for (const PluginSpec* spec : filters) {
    const auto filter = with_assumed_models(*spec, testbed, measures, planner);
    if (!filter || !filter->assumed) continue;
    const ModelMatch match(filter->assumed->description(), truth);
    const auto is_lacking = [&](int state) { return match.states_in_model[state] == ModelMatch::none; };
    if (std::ranges::none_of(shared, is_lacking)) continue;
    bool runs = false;
    std::ignore = planner.attempt(*spec, [&] {
      runs = filter->try_build<Filter>(testbed.setting(), planner.pairing_faults) != nullptr;
    });
    if (runs && std::ranges::all_of(shared, is_lacking)) {
      planner.faults.add(spec->place / "model",
                         fmt::format("has none of the states of {} that the models before it share, so the "
                                     "filters cannot be compared; run it in a scenario of its own",
                                     testbed.spec.label));
    } else if (runs) {
      std::erase_if(shared, is_lacking);
    }
  }
  planner.pairing_faults = {};  // each is found again when its filter is tried
  if (std::ssize(shared) < truth.states.size()) testbed.shared_states = std::move(shared);
}

}  // namespace filterbench::host
