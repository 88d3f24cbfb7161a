#include "per_row_files.hpp"

#include <fmt/format.h>

#include "score/tracer.hpp"

namespace filterbench::host {
namespace {

/// Of one cell, which then needs about 1 GB of memory; and of all the candidates of sweeps on a log.
constexpr double most_rows_of_cell = 1e7, most_rows_of_sweeps = 1e5;

}  // namespace

PerRowFiles::PerRowFiles(const Scenario& scenario, std::span<const PluginSpec> systems,
                         std::span<const Candidates> filters) {
  if (const Json given = scenario.document.value("per_row_files", Json()); given.is_boolean())
    wanted_ = given;
  std::map<std::string, int> uses;
  for (const PluginSpec& system : systems) ++uses[system.place.pointer()];
  for (const Candidates& filter : filters) ++uses[filter[0].place.pointer()];
  double plain_systems = 0, plain_filters = 0;
  for (const auto& [place, count] : uses) {
    if (count > 1) swept_.insert(place);
    if (count == 1) ++(place.starts_with("/systems") ? plain_systems : plain_filters);
  }
  swept_cells_ = static_cast<double>(systems.size() * filters.size()) - plain_systems * plain_filters;
}

void PerRowFiles::decide(const Testbed& testbed, const PluginSpec& filter, CellInfo& cell,
                         Faults& faults) const {
  const int states = std::min(cell.states.size(), Tracer::most_estimated(cell.steps));
  double rows = static_cast<double>(cell.measures.size()) * (cell.steps + 1);
  if (const auto& logs = testbed.recording) {
    rows +=
        (states + testbed.system->description().channels.size()) * (logs->usual_steps() + 1) * logs->size();
    cell.is_in_large_sweep =
        (swept_.contains(testbed.spec.place.pointer()) || swept_.contains(filter.place.pointer())) &&
        rows * swept_cells_ > most_rows_of_sweeps;
  }
  cell.per_row = wanted_.value_or(rows <= most_rows_of_cell && !cell.is_in_large_sweep);
  if (!cell.per_row) cell.identity.add("without per-row files");
  const auto note = [&](const std::string& text) {
    if (std::ranges::count(faults.notes, text) == 0) faults.notes.push_back(text);
  };
  if (!cell.per_row && !wanted_) {
    note(fmt::format(R"({} no rows to {}; set "per_row_files": true for them)",
                     cell.is_in_large_sweep ? "the candidates of a large sweep write"
                                            : "a cell of over ten million rows writes",
                     testbed.recording ? "steps.csv, estimates.csv or innovations.csv" : "steps.csv"));
  }
  if (cell.per_row && testbed.recording && states < cell.states.size())
    note(fmt::format("estimates.csv has only the first {} states of {}", states, cell_name(cell.labels)));
}

}  // namespace filterbench::host
