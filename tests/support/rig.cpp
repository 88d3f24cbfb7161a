#include "rig.hpp"

#include <fstream>

#include "filterbench/noise.hpp"
#include "platform/child.hpp"

namespace filterbench::testing {

namespace {

[[maybe_unused]] const auto& worker_program = host::worker_program = BINARY_DIR "/bin/filterbench";

}  // namespace

const host::Registry& registry() {
  static const auto loaded = host::Registry::with_installed(
      {BINARY_DIR "/lib/test_plugins", BINARY_DIR "/lib/plain_filters", BINARY_DIR "/lib/faulty_plugins"});
  return loaded;
}

host::PluginSpec plugin_spec(host::Kind kind, const Json& choice) {
  host::Faults faults;
  const auto read = read_choice(choice, {}, faults);
  const auto found = read ? resolve(registry(), kind, *read, faults) : std::nullopt;
  faults.raise("test");
  return *found;
}

Rig::Rig(const Json& choice) : system(plugin_spec(host::Kind::system, choice).build<System>({})) {
  const int n = system->description().states.size();
  setting = {system.get(), "test", n, indices(n)};
}

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "filterbench-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  folder_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  remove_all(folder_, ignored);
}

void Scratch::write(const std::string& name, const std::string& text) const {
  create_directories((folder_ / name).parent_path());
  std::ofstream(path(name), std::ios::binary) << text;
}

Run::Run(Json document, const std::string& log, int threads) {
  const Scratch scratch;
  scratch.write("log.csv", log);
  if (!log.empty()) document["data"]["file"] = scratch.path("log.csv");
  host::Faults faults;
  scenario = host::read_scenario(std::move(document), {}, faults);
  plan = host::plan_study(scenario, registry(), faults);
  judge(scenario.expectations, summarise(plan, plan.infos()), plan.columns, faults);
  faults.raise("test");
  host::Execution execution = execute(plan, {.resources = {threads > 0 ? threads : host::available_cores()}});
  plan = execution.plan;
  Results::operator=(results_of(std::move(execution)));
}

const host::SummaryRow& Run::row(const std::string& label, const std::string& measure,
                                 const std::string& over) const {
  for (const host::SummaryRow& row : summary) {
    if (std::ranges::count(row.labels, label) > 0 && row.measure == measure && row.over == over) return row;
  }
  throw std::out_of_range("no row for " + label + " and " + measure);
}

const host::Outcome& Run::outcome(const std::string& label) const {
  const auto found = std::ranges::find_if(
      plan.cells, [&](const auto& cell) { return std::ranges::count(cell->labels, label) > 0; });
  return outcomes.at(found - plan.cells.begin());
}

std::string refusal(const Json& document, const std::string& log) {
  try {
    const Run run(document, log);
    return "";
  } catch (const host::BadInput& error) {
    return error.what();
  }
}

double largest_gap(std::span<const double> a, std::span<const double> b) {
  if (a.size() != b.size() || a.empty()) return infinity;
  double gap = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    gap = std::isnan(a[i] - b[i]) ? infinity : std::max(gap, abs(a[i] - b[i]));
  return gap;
}

}  // namespace filterbench::testing
