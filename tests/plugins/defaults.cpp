// The whole matrix of built-in plugins, as a new user would first run it.
#include "results/ranking.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

Json built_in(host::Kind kind, const std::string& except = "") {
  Json names;
  for (const host::Entry* entry : registry().entries()) {
    const std::string& name = entry->plugin.declaration.name;
    if (entry->library.installed && entry->kind == kind && name != except) names.push_back(name);
  }
  return names;
}

TEST_CASE(
    "every filter runs with its defaults on every system that it accepts, and none ranks above an exact "
    "one") {
  for (const Json& system : built_in(host::Kind::system, "equations")) {
    INFO(system.dump());
    Json scenario{{"episodes", 48}, {"systems", {system}}, {"filters", built_in(host::Kind::filter)}};
    if (system == "lorenz63" || system == "lorenz96" || system == "pendulum" || system == "ship")
      scenario["episodes"] = system == "lorenz96" ? 2 : 8;
    const Run run(scenario);
    CHECK(run.cells.size() >= 2);
    for (std::size_t c = 0; c < run.cells.size(); ++c) {
      INFO(run.cells[c].labels[1]);
      CHECK(run.outcomes[c].why_failed() ==
            "");  // NOLINT(readability-container-size-empty): it prints the cause
    }
    const auto rankings = host::rank_cells(run);
    for (const host::Standing& standing : rankings[0].standings) {
      const std::string& filter = run.cells[standing.cell].labels[1];
      if (filter == "grid" || (filter == "ekf" && system == "linear-gaussian")) CHECK(standing.rank == 1);
    }
  }
}

}  // namespace
}  // namespace filterbench::testing
