// Whole cells on one thread, through the plugin boundary: simulate, filter and score.
#include <benchmark/benchmark.h>

#include "support/rig.hpp"

namespace filterbench::testing {
namespace {

void study(benchmark::State& state, const char* scenario) {
  const Json document = Json::parse(scenario);
  for ([[maybe_unused]] auto iteration : state) {
    const Run run(document, "", 1);
    state.SetItemsProcessed(state.items_processed() + run.scenario.episodes);
  }
}

// clang-format off
BENCHMARK_CAPTURE(study, localization_gsf, R"({"episodes": 8192, "systems": ["circle-localization"], "filters": ["gsf"], "controllers": ["random"], "measures": ["renyi2"]})");
BENCHMARK_CAPTURE(study, localization_heuristic, R"({"episodes": 8192, "systems": ["circle-localization"], "filters": ["gsf"], "controllers": ["heuristic"], "measures": ["rmse"]})");
BENCHMARK_CAPTURE(study, localization_training, R"({"episodes": 8192, "systems": ["circle-localization"], "filters": ["gsf"], "controllers": [{"type": "neural", "restarts": 1, "episodes": 65536}], "measures": ["rmse"]})");
BENCHMARK_CAPTURE(study, localization_greedy, R"({"episodes": 512, "systems": ["circle-localization"], "filters": ["gsf"], "controllers": ["greedy-entropy"], "measures": ["rmse"]})");
BENCHMARK_CAPTURE(study, localization_splitting, R"({"episodes": 512, "systems": ["circle-localization"], "filters": [{"type": "gsf", "split_sd": 0.05}], "measures": ["rmse"]})");
BENCHMARK_CAPTURE(study, localization_shannon, R"({"episodes": 512, "systems": ["circle-localization"], "filters": ["gsf"], "measures": ["shannon"]})");
BENCHMARK_CAPTURE(study, localization_grid, R"({"episodes": 256, "systems": ["circle-localization"], "filters": ["grid"], "controllers": ["random"]})");
BENCHMARK_CAPTURE(study, localization_bootstrap, R"({"episodes": 256, "systems": ["circle-localization"], "filters": ["bootstrap"], "measures": ["rmse"]})");
BENCHMARK_CAPTURE(study, localization_particle_density, R"({"episodes": 256, "systems": ["circle-localization"], "filters": ["bootstrap"], "measures": ["renyi2"]})");
BENCHMARK_CAPTURE(study, bearing_ekf, R"({"episodes": 65536, "systems": ["bearing-only"], "filters": ["ekf"], "measures": ["rmse"]})");
BENCHMARK_CAPTURE(study, bearing_gsf, R"({"episodes": 8192, "systems": ["bearing-only"], "filters": ["gsf"], "controllers": ["random"]})");
BENCHMARK_CAPTURE(study, bearing_grid, R"({"episodes": 32, "systems": ["bearing-only"], "filters": ["grid"], "controllers": ["random"]})");
BENCHMARK_CAPTURE(study, bimodal_fpf, R"({"episodes": 2, "systems": ["bimodal-parameter"], "filters": ["fpf"], "measures": ["rmse"]})");
BENCHMARK_CAPTURE(study, gain_galerkin, R"({"trials": 64, "particles": [1000], "problems": ["mixture"], "gains": ["galerkin"]})");
BENCHMARK_CAPTURE(study, gain_auto, R"({"trials": 64, "particles": [1000], "problems": ["mixture"], "gains": ["auto"]})");
BENCHMARK_CAPTURE(study, gain_kernel, R"({"trials": 16, "particles": [1000], "problems": ["mixture"], "gains": ["kernel"]})");
BENCHMARK_CAPTURE(study, gain_rkhs, R"({"trials": 4, "particles": [1000], "problems": ["mixture"], "gains": ["rkhs"]})");
// clang-format on

}  // namespace
}  // namespace filterbench::testing
