// The SDK's building blocks, per number.
#include <benchmark/benchmark.h>

#include "filterbench/random.hpp"

namespace filterbench::testing {
namespace {

void on_a_row(benchmark::State& state, auto work) {
  Buffer row(1, 1024), out(1, 1024);
  Random(1).uniform(row.block());
  for ([[maybe_unused]] auto iteration : state) {
    work(row.block(), out.block());
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * row.block().columns);
}

void elementwise(benchmark::State& state, auto function) {
  on_a_row(state, [&](Block in, Block out) {
    sweep(in.columns, [&](Cursor at) { at.store(out, 0, function(at.load(in, 0))); });
  });
}

void normal_draws(benchmark::State& state) {
  Random random = Random(1).of_episode(0);
  on_a_row(state, [&](Block /*in*/, Block out) { random.normal(out); });
}

BENCHMARK_CAPTURE(elementwise, exp, [](Pack x) { return exp(x); });
BENCHMARK_CAPTURE(elementwise, log, [](Pack x) { return log(x); });
BENCHMARK_CAPTURE(elementwise, sin, [](Pack x) { return sin(x); });
BENCHMARK_CAPTURE(elementwise, atan2, [](Pack x) { return atan2(x, 1.0 - x); });
BENCHMARK(normal_draws);

}  // namespace
}  // namespace filterbench::testing
