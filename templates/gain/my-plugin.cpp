// The constant gain: the covariance of the particles with the forcing. filterbench/gain.hpp has the rules.
#include "filterbench/eigen.hpp"
#include "filterbench/gain.hpp"
#include "filterbench/plugin.hpp"

namespace {

using namespace filterbench;

struct Solution : GainFunction {
  RowMatrix value;  // a row per channel and a column per axis

  void evaluate(ConstBlock x, Block gain) const override {
    for (int row = 0; row < gain.rows; ++row) fill(gain.row_range(row, 1), value(row / x.rows, row % x.rows));
  }
};

struct MyPlugin : Gain {
  static Declaration declare() { return {"my-plugin", "The same gain everywhere"}; }

  explicit MyPlugin(const Arguments& /*arguments*/) {}

  /// Remove this once the gain varies with x.
  [[nodiscard]] GainTraits traits() const override { return {.constant = true}; }

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) override {
    const auto c = as_matrix(forcing);
    const RowMatrix centred = c.colwise() - c.rowwise().mean();
    auto solution = std::make_unique<Solution>();
    solution->value = centred * as_matrix(particles).transpose() / particles.columns;
    return solution;
  }
};

}  // namespace

FILTERBENCH_LIBRARY(plugin<MyPlugin>())
