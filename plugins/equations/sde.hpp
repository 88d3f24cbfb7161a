// dx = drift dt + G dW, in Ito's sense, as formulas.
#pragma once

#include "formula_covariance.hpp"
#include "integrator.hpp"

namespace filterbench::equations {

/// Columns take steps of their own, so where a formula reads the time, a row after the states holds the time
/// since the interval began.
class Sde {
 public:
  /// `rates` are those of the coordinates. `of_noise` is G G' in the tangent space, and `fixed_substep` the
  /// length that the user has fixed, if any.
  Sde(Graph formulas, Expressions rates, Quotations typed, FormulaCovariance of_noise,
      const Description& system, std::optional<double> fixed_substep);
  /// With a graph of its own, to which more formulas can be added.
  Sde(const Sde& other);
  Sde& operator=(const Sde&) = delete;

  [[nodiscard]] int states() const { return static_cast<int>(drift.size()); }
  /// The rates of the states, and of the time if it has a row.
  Expressions rates();
  /// A map from `rows` rows, and the step's inputs.
  [[nodiscard]] std::unique_ptr<const Map> map_of(const Expressions& outputs, int rows) const;
  /// The states, with this tolerance. The entries of a vector that have one formula and one prior deviation
  /// are one quantity, so that none needs short steps merely for changing little.
  [[nodiscard]] std::vector<WatchedRows> watched_states(double tolerance) const;
  /// It watches the states with this tolerance, and then the rows `also`.
  [[nodiscard]] Integrator integrator_of(const Expressions& rates, double tolerance,
                                         const std::vector<WatchedRows>& also) const;

  /// How a message that says "has no finite value" should name a state's path.
  [[nodiscard]] std::string path_of(int state) const;

  Graph graph;
  Expressions drift;
  Quotations texts;
  FormulaCovariance intensity;
  Space space;
  std::vector<double> sizes;  ///< for each state, a change that is not small: the prior's standard deviation
  int controls;
  bool has_time_row, intensity_jumps_in_time;
  std::optional<double> substep;
  StepLimits limits;
};

}  // namespace filterbench::equations
