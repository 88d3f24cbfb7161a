// The predicted density of a substep whose noise is not additive, by the trapezoidal rule over its normal
// numbers.
//
// For a smooth integrand that rule errs only by aliasing. The nodes fall into classes by which of their
// indices are odd, and each class is the rule at twice the spacing. The spacing is halved until the classes
// agree.
#pragma once

#include "moved_masses.hpp"
#include "schedule.hpp"
#include "transport.hpp"

namespace filterbench::grid {

class Quadrature {
 public:
  explicit Quadrature(int most_nodes) : masses_(most_nodes), most_points_(128.0 * most_nodes) {}

  /// Both must outlive later calls.
  void start(const Sheet& source, const Substep& substep);

  /// Of the predicted density.
  Extent extent();

  /// Fills `weights` with the predicted masses, and returns the share that may be misplaced.
  double integrate(const Lattice& lattice, Block weights);

 private:
  using Normals = std::array<double, Schedule::most_normals>;

  /// Calls `visit(normals, nats)` for the nodes whose indices are odd on just these axes, a bit for each.
  void for_each_node(unsigned odd_axes, auto visit) const;
  [[nodiscard]] unsigned classes() const { return 1U << substep_->normals; }
  [[nodiscard]] double points() const;
  void move(const Normals& normals);
  void collect(double weight);
  Points collected();
  void add_class(unsigned odd_axes, const Lattice& lattice);
  [[nodiscard]] double add_up(Block weights) const;
  [[nodiscard]] double imbalance(unsigned axes) const;

  MovedMasses masses_;
  Transport transport_;
  double most_points_;
  const Sheet* source_ = nullptr;
  const Substep* substep_ = nullptr;
  Normals spacing_{};
  double scattered_ = 0;
  Buffer sums_, batch_;                      ///< the first has a row for each class
  std::array<std::vector<double>, 3> kept_;  ///< the masses, and then each coordinate
};

}  // namespace filterbench::grid
