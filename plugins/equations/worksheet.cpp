#include "worksheet.hpp"

#include "systems/systems.hpp"

namespace filterbench::equations {

/// A system may give its own meaning to any built-in name but dt.
Worksheet::Worksheet(const Arguments& arguments) : arguments_(arguments) {
  declared_at_["dt"] = "dt";
  symbols_["dt"] = graph.input(Source::interval);
  declare_inputs("states", Source::state);
  declare_inputs("controls", Source::control);
  for (int row = 0; const Formula& input : arguments.formulas("known"))
    declare(input.name, input.place, graph.input(Source::known, row++));
  const Symbols built_in{
      {"t", graph.input(Source::time)}, {"k", graph.input(Source::index)}, {"pi", graph.constant(pi)}};
  symbols_.insert(built_in.begin(), built_in.end());
  for (const char* parameter : {"constants", "define"}) {
    for (const Formula& formula : arguments.formulas(parameter)) {
      if (!declared_at_.contains(formula.name)) symbols_.erase(formula.name);
    }
  }
  define("constants", sources());
  define("define", ~sources());
  arguments.stop_at_faults();
}

std::vector<std::string> Worksheet::names(const std::string& parameter) const {
  return arguments_.has(parameter) ? arguments_.texts(parameter) : std::vector<std::string>();
}

void Worksheet::declare(const std::string& name, const std::string& place, Expression value) {
  arguments_.check(is_name(name), place,
                   "'" + name + "' is not a name; use ASCII letters, digits and _, and start with a letter");
  const auto [earlier, is_new] = declared_at_.try_emplace(name, place);
  arguments_.check(is_new, place,
                   "'" + name + "' is taken by \"" + earlier->second + "\"; choose another name");
  symbols_[name] = value;
}

void Worksheet::declare_inputs(const std::string& parameter, Source source) {
  for (int row = 0; const std::string& name : names(parameter)) {
    declare(name, parameter + "/" + std::to_string(row), graph.input(source, row));
    ++row;
  }
}

/// The keys of a JSON object have no order, so a formula waits for any of the others that it uses.
void Worksheet::define(const std::string& parameter, Sources allowed) {
  std::map<std::string, Formula> unread;
  for (const Formula& formula : arguments_.formulas(parameter)) unread[formula.name] = formula;
  std::vector<Formula> waiting;
  while (!unread.empty() || !waiting.empty()) {
    if (waiting.empty()) waiting.push_back(unread.extract(unread.begin()).mapped());
    const Formula formula = waiting.back();
    const auto result = parse(formula.text, symbols_, graph, allowed);
    const std::string missing =
        std::holds_alternative<Mistake>(result) ? std::get<Mistake>(result).unknown : "";
    if (!missing.empty() && unread.contains(missing)) {
      waiting.push_back(unread.extract(missing).mapped());
      continue;
    }
    if (!missing.empty() && std::ranges::count(waiting, missing, &Formula::name) > 0) {
      const Mistake circular{std::get<Mistake>(result).position,
                             "'" + missing + "' is defined in terms of itself"};
      arguments_.require(false, formula.place, circular.shown_in(formula.text));
    }
    declare(formula.name, formula.place, read(formula, allowed));
    waiting.pop_back();
  }
}

Expression Worksheet::read(const Formula& formula, Sources allowed) {
  const auto result = parse(formula.text, symbols_, graph, allowed);
  if (const auto* mistake = std::get_if<Mistake>(&result)) {
    arguments_.check(false, formula.place, mistake->shown_in(formula.text));
    return graph.constant(1);
  }
  const Expression value = std::get<Expression>(result);
  arguments_.check(std::isfinite(value.constant().value_or(0)), formula.place, "is not a finite number");
  return value;
}

Expressions Worksheet::read(const std::string& parameter, Sources allowed) {
  Expressions all;
  for (const Formula& formula : arguments_.formulas(parameter)) all.push_back(read(formula, allowed));
  return all;
}

Expressions Worksheet::read(const std::string& parameter, Sources allowed, int count,
                            const std::string& things) {
  Expressions all = read(parameter, allowed);
  arguments_.check(std::ssize(all) == count, parameter,
                   "has " + std::to_string(all.size()) + " formulas but needs " + std::to_string(count) +
                       ", one for each " + things);
  all.resize(count, graph.constant(1));
  return all;
}

/// At the system's usual interval.
double Worksheet::number(const Formula& formula, Sources allowed) {
  const Expression value = read(formula, allowed);
  if (value.constant()) return *value.constant();
  const double usual =
      *graph.substitute({value}, {symbols_["dt"]}, {graph.constant(arguments_.number("dt"))})[0].constant();
  arguments_.check(std::isfinite(usual), formula.place, "is not a finite number");
  return usual;
}

std::vector<double> Worksheet::numbers(const std::string& parameter) {
  std::vector<double> all;
  for (const Formula& formula : arguments_.formulas(parameter))
    all.push_back(number(formula, sources(Source::interval)));
  return all;
}

TypedMixture Worksheet::mixture(const std::string& parameter, Sources allowed, int size) {
  const FormulaMixture given =
      arguments_.formula_mixture(parameter, [&](const Formula& formula) { return number(formula, allowed); });
  require_coordinates(arguments_, parameter, given.values, size);
  Expressions entries;
  for (const Formula& formula : given.entries) entries.push_back(read(formula, allowed));
  return {given.values, entries};
}

}  // namespace filterbench::equations
