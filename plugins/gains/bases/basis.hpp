// Finite families of functions, in which a gain is sought as a gradient.
#pragma once

#include <memory>

#include "filterbench/eigen.hpp"
#include "filterbench/gain.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench {

/// The parameters that every gain with a basis shares.
struct BasisChoice {
  enum class Family : std::uint8_t { polynomial, fourier, polynomial_gaussian };

  static std::vector<Parameter> parameters(const std::string& usual_family);
  explicit BasisChoice(const Arguments& arguments);

  Family family = Family::polynomial;
  int degree, mixed_degree;
  double damping;
  Gaussians modes;  ///< of the true density, for `polynomial_gaussian`
};

/// Products of functions of one coordinate each, scaled to the range of some points.
class Basis {
 public:
  Basis(const BasisChoice& choice, ConstBlock points);

  [[nodiscard]] int size() const { return static_cast<int>(products_.size()); }

  /// A row per function. `slopes` repeats them for each axis; the other results may be empty.
  void evaluate(ConstBlock x, Block values, Block slopes, Block laplacians) const;

  /// Calls `visit(first, x)` for pieces of `points` small enough that the basis on them stays in the cache.
  static void in_pieces(ConstBlock points, auto visit) {
    for (int first = 0; first < points.columns; first += 256)
      visit(first, points.column_range(first, std::min(256, points.columns - first)));
  }

  /// The gradient of a combination, with a column of `coefficients` per channel.
  [[nodiscard]] std::unique_ptr<GainFunction> gradient_of(Eigen::MatrixXd coefficients) const;

  /// theta = M^-1 b, with M = <grad psi, grad psi'> and b = <psi, c - mean c>, averaged over `points`.
  [[nodiscard]] std::unique_ptr<GainFunction> project(ConstBlock points, ConstBlock forcing) const;

 private:
  struct Factor {
    int axis, index;
  };

  template <class T>
  void functions_of(int axis, Pack x, T* out) const;

  const BasisChoice& choice_;
  std::vector<int> degrees_;  ///< of one coordinate's functions
  std::vector<std::vector<Factor>> products_;
  Eigen::VectorXd low_, width_;
};

}  // namespace filterbench
