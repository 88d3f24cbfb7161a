#include "expectation.hpp"

#include "fields.hpp"

namespace filterbench::host {
namespace {

/// Reads the selecting keys, and leaves all the checked fields in `fields`.
Selector read_selector(Json object, const Place& place, const Labels& columns,
                       std::vector<Parameter> parameters, std::span<const std::string> other_keys,
                       Json& fields, Faults& faults) {
  for (const std::string& column : columns) {
    parameters.push_back({column, Type::text, optional, "A cell's label"});
    if (object.contains(column) && object[column].is_number()) object[column] = object[column].dump();
  }
  fields = check_fields(object, place, parameters, other_keys, faults);
  const auto text = [&](const std::string& key) {
    return fields[key].is_null() ? "" : fields[key].get<std::string>();
  };
  return {{text(columns[0]), text(columns[1]), text(columns[2])}, text("measure"), text("over"), place};
}

Expectation read_expectation(const Json& object, const Place& place, const Labels& columns, Faults& faults) {
  const int before = faults.count();
  Json fields;
  Expectation expected;
  expected.rows = read_selector(object, place, columns, expectation_parameters(),
                                std::vector<std::string>{"less_than", "near"}, fields, faults);
  const auto number = [&](const char* key) {
    return fields[key].is_null() ? std::nullopt : std::optional(fields[key].get<double>());
  };
  const auto other_row = [&](const char* key) -> std::optional<Selector> {
    if (!object.contains(key)) return std::nullopt;
    Json ignored;
    return read_selector(object[key], place / key, columns, counterpart_parameters(), {}, ignored, faults);
  };
  expected.of_median = fields["statistic"] == "median";
  expected.value = number("value");
  expected.at_least = number("at_least");
  expected.at_most = number("at_most");
  expected.less_than = other_row("less_than");
  expected.near = other_row("near");
  expected.tolerance = number("tolerance").value_or(0);
  expected.sigmas = number("sigmas").value_or(0);
  expected.standard_error = number("stderr").value_or(0);
  expected.most_failed = static_cast<int>(number("max_failed").value_or(0));
  if (faults.count() > before) return expected;

  if (!expected.value && !expected.at_least && !expected.at_most && !expected.less_than && !expected.near) {
    faults.add(place, "checks nothing; give value, at_least, at_most, less_than or near");
  }
  if ((expected.value || expected.near) && !number("tolerance") && !number("sigmas"))
    faults.add(place, "needs a tolerance or sigmas");
  return expected;
}

}  // namespace

std::vector<Parameter> expectation_parameters() {
  return {{"measure", Type::text, required, "the measure to check"},
          {"over", Type::text, R"("final")", "At the last step, or averaged over the steps",
           one_of({"final", "time"})},
          {"statistic", Type::text, R"("mean")", "Over the episodes", one_of({"mean", "median"})},
          {"value", Type::number, optional, "The expected value"},
          {"at_least", Type::number, optional, "A lower limit"},
          {"at_most", Type::number, optional, "An upper limit"},
          {"tolerance", Type::number, optional, "Slack for any condition", at_least(0)},
          {"sigmas", Type::number, optional, "Further slack, in standard errors", at_least(0)},
          {"stderr", Type::number, optional, "The standard error of value itself", at_least(0)},
          {"max_failed", Type::integer, optional, "Failed episodes that a cell may have; none if left out",
           between(0, 1e9)}};
}

std::vector<Parameter> counterpart_parameters() {
  return {{"measure", Type::text, optional, "Another measure"},
          {"over", Type::text, optional, "At the last step, or averaged over the steps",
           one_of({"final", "time"})}};
}

std::vector<Expectation> read_expectations(const Json& list, const Place& place, const Labels& columns,
                                           Faults& faults) {
  std::vector<Expectation> all;
  if (!list.is_null() && !list.is_array()) faults.add(place, "must be a list, [...]");
  for (std::size_t i = 0; list.is_array() && i < list.size(); ++i) {
    const int before = faults.count();
    Expectation expected = read_expectation(list[i], place / i, columns, faults);
    if (faults.count() == before) all.push_back(std::move(expected));
  }
  return all;
}

}  // namespace filterbench::host
