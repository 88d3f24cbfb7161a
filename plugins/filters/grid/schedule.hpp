// A transition with any kind of noise, as the substeps that a grid takes.
#pragma once

#include "sheet.hpp"

namespace filterbench::grid {

class Schedule {
 public:
  /// The nodes of a quadrature multiply by 20 or more with each.
  static constexpr int most_normals = 3;

  explicit Schedule(const System& system) : system_(system) {}

  /// Each has a noise, which may be 0. There are none if the system's noise has no such form. `step` holds
  /// the inputs of the sheet's episode, and must outlive them.
  const std::vector<Substep>& substeps(const Step& step, const Sheet& sheet);

 private:
  ConstBlock typical_points(const Sheet& sheet);
  ConstBlock factors_at(const Step& step, ConstBlock x);
  void add_noise_of_state(const Step& step, const Sheet& sheet, Substep& only);

  const System& system_;
  std::vector<Substep> substeps_;
  Gaussians constant_;
  double constant_dt_ = not_a_number;
  Buffer typical_, entries_, factors_;
};

}  // namespace filterbench::grid
