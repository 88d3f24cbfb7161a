// Conformance checks: what every plugin of a kind must do, whatever its method.
#pragma once

#include <fmt/format.h>

#include "registry/plugin_spec.hpp"

namespace filterbench::host {

struct Check {
  std::string name;
  std::string likely_cause;   ///< of a failure
  std::function<void()> run;  ///< throws what is wrong, or `Inapplicable`
};

/// The plugin does not claim to do what the check asks.
struct Inapplicable {
  std::string reason;
};

/// They refer to the spec.
std::vector<Check> filter_checks(const PluginSpec& spec);
std::vector<Check> system_checks(const PluginSpec& spec);
std::vector<Check> gain_checks(const PluginSpec& spec);
std::vector<Check> gain_measure_checks(const PluginSpec& spec);
std::vector<Check> problem_checks(const PluginSpec& spec);
std::vector<Check> measure_checks(const PluginSpec& spec);
std::vector<Check> controller_checks(const PluginSpec& spec);

struct Cell;

/// Of a cell's filter on the cell's own system. They refer to the cell.
std::vector<Check> scenario_checks(const Cell& cell);

template <class... Values>
void demand(bool holds, fmt::format_string<Values...> complaint, Values&&... values) {
  if (!holds) throw std::runtime_error(fmt::format(complaint, std::forward<Values>(values)...));
}

template <class Interface>
std::unique_ptr<Interface> build_or_skip(const PluginSpec& spec, const Setting& setting) {
  try {
    return spec.build<Interface>(setting);
  } catch (const BadInput& refusal) {
    const std::string reason = refusal.what();
    throw Inapplicable{
        reason.substr(reason.find(": ", reason.find(": ") + 1) + 2)};  // past its name and place
  }
}

using Numbers = std::vector<double>;

/// Column `first` and every `stride`-th after it, or that one alone.
Numbers numbers_of(ConstBlock block, int first, int stride = 0);
bool same_bits(const Numbers& a, const Numbers& b);
bool are_finite(const Numbers& numbers);

/// Does `work` twice at once, and demands the result that it gives alone.
void demand_thread_safety(const std::function<Numbers()>& work);

/// Compares the adjoints of `input` with central differences of `cost`, in the columns that `numbers_of`
/// picks.
void demand_gradient(const std::string& name, Block input, int stride, const std::function<double()>& cost);

/// Seeds column 0 and every `stride`-th with fixed, unequal adjoints. `weighted_sum` is the cost that they
/// stand for.
void seed_adjoints(Block output, int stride = 0);
double weighted_sum(ConstBlock output, int stride = 0);

}  // namespace filterbench::host
