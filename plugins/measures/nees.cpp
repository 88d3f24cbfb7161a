#include "measures.hpp"
#include "moment_measure.hpp"

namespace filterbench {
namespace {

struct Nees : MomentMeasure<Nees> {
  static Declaration declare() {
    return {"nees",
            "Normalised estimation error squared per state; 1 on average for a consistent filter",
            "Bar-Shalom, Li and Kirubarajan (2001), Estimation with Applications to Tracking and Navigation",
            {states_parameter(UsualStates::with_truth)}};
  }

  explicit Nees(const Arguments& arguments)
      : MomentMeasure(arguments, few_chosen_states(arguments, UsualStates::with_truth), Entries::all) {}

  [[nodiscard]] MeasureTraits own_traits() const override {
    return {.meaning = Meaning::ratio, .truth = states(), .differentiable = true};
  }

  [[nodiscard]] auto formula(auto at, ConstBlock truth, ConstBlock mean, ConstBlock covariance) const {
    const Size<dynamic> n{mean.rows};
    auto error = load_rows(at, mean, n);
    for (int i = 0; i < n; ++i) error[i] = wrap(error[i] - at.load(truth, i), periods()[i]);
    auto factors = load_rows(at, covariance, triangle(n));
    factorise(n, factors);
    // A covariance that has shrunk to a sheet leaves pivots that round-off cannot tell from 0.
    for (int i = 0; i < n; ++i) factors[lower(i, i)] += 1e-16 * at.load(covariance, lower(i, i));
    return mahalanobis(n, factors, error) * (1.0 / n);
  }
};

}  // namespace

Plugin nees_measure() { return plugin<Nees>(); }

}  // namespace filterbench
