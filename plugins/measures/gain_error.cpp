#include "filterbench/measure.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

struct GainError : GainMeasure {
  static Declaration declare() {
    return {"gain-error", "Mean over the particles of the squared error of the gain (gain studies)",
            citations::feedback_particle_filter};
  }

  explicit GainError(const Arguments& /*arguments*/) {}

  [[nodiscard]] double score(ConstBlock estimate, ConstBlock exact) override {
    double total = 0;
    for (int i = 0; i < exact.rows; ++i) {
      total += sum_columns(exact.columns, [&](int c) {
        return square(Cursor{c}.load(estimate, i) - Cursor{c}.load(exact, i));
      });
    }
    return total / exact.columns;
  }
};

}  // namespace

Plugin gain_error_measure() { return plugin<GainError>(); }

}  // namespace filterbench
