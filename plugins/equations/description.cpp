#include "description.hpp"

#include "actions.hpp"
#include "typed_mixture.hpp"

namespace filterbench::equations {
namespace {

constexpr Sources of_description = sources(Source::interval);

std::vector<double> finite_values(FormulaReader& reader, const Expressions& entries,
                                  const std::string& parameter) {
  std::vector<double> values = reader.usual_values(entries);
  reader.arguments.check(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }),
                         parameter, "is not a finite number");
  return values;
}

ControlBound bound_of(FormulaReader& reader) {
  const Formula given = reader.arguments.formula("max_control");
  const bool is_one = given.form == Formula::list && given.parts.size() == 1;
  const std::vector<double> limits = finite_values(
      reader, reader.read(is_one ? given.parts[0] : given, reader.controls, {of_description}), "max_control");
  reader.arguments.check(std::ranges::none_of(limits, [](double limit) { return limit < 0; }), "max_control",
                         "must be one limit of at least 0, or one for each control");
  return {limits, reader.arguments.text("bound") == "ball" ? ControlBound::ball : ControlBound::box};
}

std::vector<double> periods_of(FormulaReader& reader, std::size_t angles) {
  std::vector<double> periods(angles, 2 * pi);
  if (!reader.arguments.has("periods")) return periods;
  const std::optional<Value> given = reader.value(reader.arguments.formula("periods"), of_description);
  reader.arguments.stop_at_faults();
  periods = finite_values(reader, given->entries, "periods");
  if (given->kind == Value::number && angles > 0) periods = std::vector(angles, periods[0]);
  reader.arguments.require(periods.size() == angles && std::ranges::min(periods) > 0, "periods",
                           R"(must hold a positive period for each of "angles")");
  return periods;
}

void mark_angles(FormulaReader& reader, Description& system) {
  const std::vector<Formula> angles = reader.arguments.formulas("angles");
  const std::vector<double> periods = periods_of(reader, angles.size());
  for (std::size_t a = 0; const Formula& angle : angles) {
    const std::vector<int> states = system.states.find(angle.text),
                           channels = system.channels.find(angle.text);
    for (const int i : states) system.states.periods[i] = periods[a];
    for (const int i : channels) system.channels.periods[i] = periods[a];
    ++a;
    reader.arguments.check(
        !states.empty() || !channels.empty(), angle.place,
        "'" + angle.text + R"(' is neither a state nor a channel; name the channels in "channels")");
    reader.arguments.check(
        states.empty() || reader.states.group_of(states[0]).kind != Value::rotation, angle.place,
        "'" + angle.text + R"(' is among "rotations", and so no angle; remove it from one)");
  }
}

/// A whole vector's unit yields to that of one entry.
void mark_units(const Arguments& arguments, Description& system) {
  for (const Formula& unit : arguments.formula("units").parts) {
    const auto is_control = [](unsigned char letter) { return letter < ' '; };
    arguments.check(unit.form == Formula::single && std::ranges::none_of(unit.text, is_control), unit.place,
                    R"(must be one line of text, such as "m/s")");
    bool is_found = false;
    for (Space* space : {&system.states, &system.channels, &system.controls}) {
      for (const int i : space->find(unit.name)) {
        is_found = true;
        arguments.require(!space->is_in_rotation(i) || unit.text.starts_with("rad"), unit.place,
                          R"(is a rotation, which is always in "rad")");
        if (space->units[i].empty() || space->names[i] == unit.name) space->units[i] = unit.text;
      }
    }
    arguments.check(
        is_found || !Space(system.known).find(unit.name).empty(), unit.place,
        "'" + unit.name + R"(' is not a state, channel or input; name the channels in "channels")");
  }
}

std::vector<std::string> scored_states(const Arguments& arguments, const Space& states) {
  std::vector<std::string> scored;
  std::vector<bool> is_scored(states.size());
  for (const Formula& name : arguments.formulas("scored_states")) {
    const std::vector<int> found = states.find(name.text);
    arguments.check(!found.empty(), name.place,
                    "'" + name.text + R"(' is not a state; use a name from "states")");
    arguments.check(std::ranges::none_of(found, [&](int i) -> bool { return is_scored[i]; }), name.place,
                    "'" + name.text + "' is named twice; remove one");
    for (const int i : found) scored.push_back(states.names[i]), is_scored[i] = true;
  }
  return scored;
}

}  // namespace

Description describe(FormulaReader& reader) {
  const Arguments& arguments = reader.arguments;
  const bool continuous = arguments.flag("continuously_observed");
  Description system{.states = reader.states.space(),
                     .channels = reader.channels.space(),
                     .controls = reader.controls.space(),
                     .known = reader.known.space().names,
                     .dt = arguments.number("dt"),
                     .observed_at_start = arguments.flag("observed_at_start") && !continuous,
                     .continuously_observed = continuous,
                     .detection_probability = arguments.given("detection_probability").value_or(1)};
  arguments.require(arguments.has("next") != arguments.has("drift"), "",
                    R"(needs either "next", for discrete time, or "drift", for continuous time)");
  system.prior = read_mixture(reader, "prior", reader.states, {of_description, Entrywise::accepted}).usual;
  system.bound = arguments.has("actions") ? bound_of_actions(reader) : bound_of(reader);
  mark_angles(reader, system);
  mark_units(arguments, system);
  system.scored_states = scored_states(arguments, system.states);
  if (arguments.has("error_measure")) system.error_measure = arguments.text("error_measure");
  return system;
}

}  // namespace filterbench::equations
