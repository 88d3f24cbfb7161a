#include "formula_reader.hpp"

#include <set>

#include "rotations.hpp"
#include "tables.hpp"

namespace filterbench::equations {
namespace {

/// Where a formula uses a name.
struct Use {
  const Formula* formula;
  Phrase name;
};

std::optional<Use> first_use(const Formula& formula, const auto& is_wanted) {
  for (const Formula& part : formula.parts) {
    if (auto use = first_use(part, is_wanted)) return use;
  }
  try {
    for (const Phrase& phrase : formula.form == Formula::single ? parse(formula.text) : Syntax()) {
      if (phrase.kind == Phrase::name && is_wanted(phrase.word)) return Use{&formula, phrase};
    }
  } catch (const Mistake&) {  // NOLINT(bugprone-empty-catch): it is reported when the formula is read
  }
  return std::nullopt;
}

/// Each part has the text of a declaration, such as "x[40]": its key if it has one.
std::vector<Formula> declarations(const Arguments& arguments, const std::string& parameter) {
  Formula whole = arguments.formula(parameter);
  for (Formula& part : whole.parts) {
    if (whole.form == Formula::object) part.text = part.name;
  }
  return std::move(whole.parts);
}

}  // namespace

/// A system may give its own meaning to any built-in name but dt.
FormulaReader::FormulaReader(const Arguments& given) : arguments(given) {
  struct Declared {
    const char* parameter;
    Coordinates* coordinates;
    Source source;
  };
  const std::array inputs{
      Declared{"states", &states, Source::state}, Declared{"controls", &controls, Source::control},
      Declared{"known", &known, Source::known}, Declared{"noises", &noises, Source::noise}};
  declared_at_["dt"] = "dt";
  scope_.symbols = {{"dt", graph.input(Source::interval)},
                    {"t", graph.input(Source::time)},
                    {"k", graph.input(Source::index)},
                    {"pi", graph.constant(pi)}};
  // Lengths may use the constants, so until those are read each input is one number.
  for (const auto& [parameter, coordinates, source] : inputs) {
    for (const Formula& input : declarations(arguments, parameter)) {
      const std::string name = Subscripted(input.text).name;
      claim(name, input.place);
      scope_.symbols[name] = graph.input(source);
    }
  }
  for (const char* parameter : {"constants", "define", "tables"}) {
    for (const Formula& formula : declarations(arguments, parameter)) claim(formula.name, formula.place);
  }
  arguments.stop_at_faults();
  define("constants", sources());
  for (const Formula& table : arguments.formula("tables").parts)
    scope_.tables.push_back(read_table(*this, table));
  for (const auto& [parameter, coordinates, source] : inputs) {
    for (const Formula& input : declarations(arguments, parameter))
      add(*coordinates, group_of(input.text, input.place), input.place);
  }
  mark_rotations();
  arguments.stop_at_faults();
  for (const auto& [parameter, coordinates, source] : inputs) declare_inputs(*coordinates, source);
  define("define", ~sources());
  arguments.stop_at_faults();
  arguments.has("channels") ? declare_channels() : infer_channels();
  arguments.stop_at_faults();
}

bool FormulaReader::check_free(const std::string& name, const std::string& place) const {
  const auto earlier = declared_at_.find(name);
  if (earlier == declared_at_.end()) return true;
  arguments.check(false, place,
                  "'" + name + "' is taken by \"" + earlier->second + "\"; choose another name");
  return false;
}

void FormulaReader::claim(const std::string& name, const std::string& place) {
  arguments.check(is_name(name), place,
                  "'" + name + "' is not a name; use ASCII letters, digits and _, and start with a letter");
  if (check_free(name, place)) declared_at_[name] = place;
  scope_.symbols.erase(name);
}

/// The keys of a JSON object have no order, so a formula waits for any of the others that it uses.
void FormulaReader::define(const std::string& parameter, Sources allowed) {
  const Formula all = arguments.formula(parameter);
  std::map<std::string, const Formula*> unread;
  for (const Formula& formula : all.parts) unread[formula.name] = &formula;
  std::vector<const Formula*> waiting;
  while (!unread.empty()) {
    if (waiting.empty()) waiting.push_back(unread.begin()->second);
    const Formula& formula = *waiting.back();
    if (const auto use = first_use(formula, [&](const std::string& name) { return unread.contains(name); })) {
      const Formula* needed = unread.at(use->name.word);
      const Mistake circular{use->name.position, "'" + needed->name + "' is defined in terms of itself"};
      arguments.require(std::ranges::count(waiting, needed) == 0, use->formula->place,
                        circular.shown_in(use->formula->text));
      waiting.push_back(needed);
      continue;
    }
    scope_.symbols[formula.name] = value(formula, allowed).value_or(graph.constant(1));
    unread.erase(formula.name);
    waiting.pop_back();
  }
}

Group FormulaReader::group_of(const std::string& text, const std::string& place) {
  const Subscripted declared(text);
  if (!declared.subscript) return {text};
  const double size = *number({*declared.subscript, place}, sources()).constant();
  const bool is_valid = size >= 1 && size <= most_coordinates && std::floor(size) == size;
  arguments.check(is_valid, place,
                  "'" + text + "' needs a length from 1 to " + std::to_string(most_coordinates) +
                      R"(; "x[3]" declares x[0], x[1] and x[2])");
  return {declared.name, Value::vector, is_valid ? static_cast<int>(size) : 1};
}

void FormulaReader::add(Coordinates& coordinates, Group group, const std::string& place) const {
  coordinates.add(std::move(group));
  if (coordinates.size() > most_coordinates)
    arguments.require(
        false, place,
        "a system has at most " + std::to_string(most_coordinates) + " " + coordinates.noun + "s");
}

void FormulaReader::mark_rotations() {
  std::vector<Group> groups = std::exchange(states.groups, {});
  for (const Formula& name : declarations(arguments, "rotations")) {
    const auto group = std::ranges::find(groups, name.text, &Group::name);
    if (group == groups.end()) {
      arguments.check(false, name.place, "'" + name.text + R"(' is not a state; use a name from "states")");
      continue;
    }
    arguments.check(group->kind == Value::number || group->size == 3, name.place,
                    R"(a rotation has no length of its own; list it in "states" as ")" + name.text + '"');
    *group = {name.text, Value::rotation, 3};
  }
  for (Group& group : groups) add(states, std::move(group), "states");
}

void FormulaReader::declare_inputs(const Coordinates& coordinates, Source source) {
  for (const Group& group : coordinates.groups) {
    Expressions rows;
    for (int i = 0; i < group.size; ++i) rows.push_back(graph.input(source, group.first + i));
    scope_.symbols[group.name] =
        group.kind == Value::rotation ? rotation_of_vector({Value::vector, rows}) : Value(group.kind, rows);
  }
}

/// No formula uses a channel, so any text can name one: "range[m]", or "y[0]" beside "y[1]", is no vector.
void FormulaReader::declare_channels() {
  const std::vector<Formula> all = declarations(arguments, "channels");
  std::multiset<std::string> stems;
  for (const Formula& channel : all) stems.insert(Subscripted(channel.text).name);
  for (const Formula& channel : all) {
    const Subscripted declared(channel.text);
    const auto is_unknown = [&](const std::string& name) {
      return !declared_at_.contains(name) || !declared_at_.at(name).starts_with("constants/");
    };
    const bool is_vector = declared.subscript && declared.subscript != "0" && is_name(declared.name) &&
                           stems.count(declared.name) == 1 && !first_use({*declared.subscript}, is_unknown);
    add(channels, is_vector ? group_of(channel.text, channel.place) : Group{channel.text}, channel.place);
  }
}

/// They are the keys of "observe", or else y1, y2, ...
void FormulaReader::infer_channels() {
  const Formula observe = arguments.formula("observe");
  for (const Formula& part : observe.form == Formula::single ? std::vector{observe} : observe.parts) {
    const bool is_named = observe.form == Formula::object;
    arguments.require(!is_named || !Subscripted(part.name).subscript, part.place,
                      R"(needs the length of its vector; give it as in "channels": ["y[20]"])");
    const Value observed = value(part, ~sources()).value_or(graph.constant(1));
    if (is_named)
      add(channels, {part.name, observed.size() > 1 ? Value::vector : observed.kind, observed.size()},
          part.place);
    for (int i = 0; i < observed.size() && !is_named; ++i)
      add(channels, {std::string("y").append(std::to_string(channels.size() + 1))}, part.place);
  }
}

bool FormulaReader::evaluate(const Formula& formula, Sources allowed, const std::string& variable,
                             const std::function<void(Evaluator&)>& use) {
  try {
    Evaluator evaluator(formula.text, scope_, graph, allowed, variable);
    use(evaluator);
    return true;
  } catch (const Mistake& mistake) {
    arguments.check(false, formula.place, mistake.shown_in(formula.text));
    return false;
  }
}

std::optional<Value> FormulaReader::value(const Formula& formula, Sources allowed) {
  const auto refuse = [&](const std::string& problem) {
    arguments.check(false, formula.place, problem);
    return std::nullopt;
  };
  std::optional<Value> result;
  if (formula.form == Formula::single) {
    if (!evaluate(formula, allowed, "", [&](Evaluator& evaluator) { result = evaluator.evaluate(); }))
      return result;
    return result->is_finite() ? result : refuse("is not a finite number");
  }
  const auto is_single = [](const Formula& part) { return part.form == Formula::single; };
  if (formula.form == Formula::object || formula.parts.empty() ||
      !std::ranges::all_of(formula.parts, is_single))
    return refuse("must be a formula or a list of formulas");
  Expressions entries;
  for (const Formula& part : formula.parts) {
    const std::optional<Value> entry = value(part, allowed);
    if (!entry) return std::nullopt;
    if (entry->kind == Value::rotation) return refuse("is a vector, which cannot hold a rotation");
    std::ranges::copy(entry->entries, std::back_inserter(entries));
    if (entries.size() > most_coordinates)
      return refuse("has over " + std::to_string(most_coordinates) + " entries");
  }
  return Value(Value::vector, std::move(entries));
}

Expression FormulaReader::number(const Formula& formula, Sources allowed) {
  const Value found = value(formula, allowed).value_or(graph.constant(1));
  if (found.kind != Value::number)
    arguments.check(false, formula.place, "must be a number, not " + found.description());
  return found[0];
}

std::vector<double> FormulaReader::usual_values(const Expressions& entries) {
  std::vector<double> values;
  for (const Expression& entry :
       graph.substitute(entries, {graph.input(Source::interval)}, {graph.constant(arguments.number("dt"))}))
    values.push_back(entry.constant().value_or(not_a_number));
  return values;
}

}  // namespace filterbench::equations
