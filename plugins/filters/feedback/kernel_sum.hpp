// A sum of Gaussians on a line, tabulated at a spacing that resolves them. The cost follows the ratio of the
// sum's range to their width, and barely their number.
#pragma once

#include "line_density.hpp"

namespace filterbench::feedback {

class KernelSum {
 public:
  void clear();
  /// Kernels of about one width, with neighbours in turn. Those that are not finite are left out.
  void add(std::span<const Kernel> kernels);
  [[nodiscard]] double mass() const { return mass_; }

  /// False if the kernels are too narrow for their range.
  bool tabulate();

  // After `tabulate`:
  void density(LineDensity& out);
  /// The nodes, with their masses under the trapezoidal rule.
  void atoms(std::vector<Kernel>& out) const;

 private:
  [[nodiscard]] ConstBlock nodes() const { return table_.block().row_range(0, 1); }
  [[nodiscard]] ConstBlock masses() const { return table_.block().row_range(1, 1); }

  std::vector<Kernel> kernels_;
  double mass_ = 0, spacing_ = infinity;
  Buffer table_, logs_;
};

}  // namespace filterbench::feedback
