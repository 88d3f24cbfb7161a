#include "filterbench/measure.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

/// The mean over the particles of |share * estimate - exact|^2.
double mean_squared_gap(ConstBlock estimate, ConstBlock exact, double share) {
  double total = 0;
  for (int i = 0; i < exact.rows; ++i)
    total += sum_columns(exact.columns, [&](int c) {
      return square(share * Cursor{c}.load(estimate, i) - Cursor{c}.load(exact, i));
    });
  return total / exact.columns;
}

struct GainError : GainMeasure {
  static Declaration declare() {
    return {"gain-error", "Mean over the particles of the squared error of the gain (gain studies)",
            citations::feedback_particle_filter};
  }

  explicit GainError(const Arguments& /*arguments*/) {}

  [[nodiscard]] double score(ConstBlock estimate, ConstBlock exact) override {
    return mean_squared_gap(estimate, exact, 1);
  }
};

/// The time average of c along the Langevin diffusion has the asymptotic variance 2 mean |K|^2. Adding the
/// control variate D g, whose mean is 0, leaves 2 mean |K - grad g|^2.
struct VarianceRatio : GainMeasure {
  static Declaration declare() {
    return {"variance-ratio",
            "Share of Langevin Monte Carlo's asymptotic variance left when the solution is a control variate "
            "(gain studies)",
            citations::feedback_particle_filter};
  }

  explicit VarianceRatio(const Arguments& /*arguments*/) {}

  [[nodiscard]] double score(ConstBlock estimate, ConstBlock exact) override {
    return mean_squared_gap(estimate, exact, 1) / mean_squared_gap(estimate, exact, 0);
  }
};

}  // namespace

Plugin gain_error_measure() { return plugin<GainError>(); }
Plugin variance_ratio_measure() { return plugin<VarianceRatio>(); }

}  // namespace filterbench
