// Problems whose coordinates are independent, with one density, and whose forcing is a sum over them.
// Poisson's equation then separates, and each coordinate's gain is an integral. The whole may be rotated.
#pragma once

#include <functional>

#include "filterbench/belief/lattice.hpp"
#include "filterbench/gain.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench {

/// A density on the line, which need not be normalised.
struct Marginal {
  std::function<double(double)> density;
  std::function<Pack(Pack)> score;
  double centre, scale;  ///< the table of the gain is finest within a few scales of the centre
  double low, high;      ///< beyond these the mass is negligible
  Gaussians mixture{};   ///< if it is one
};

class ProductProblem : public Problem, private GainFunction, private KnownDensity {
 public:
  [[nodiscard]] int dimension() const override { return rotation_.rows; }
  [[nodiscard]] const GainFunction* exact() const override { return this; }
  [[nodiscard]] const KnownDensity* density() const override { return this; }
  void sample(Random random, Block particles, Block forcing) const override;

 protected:
  /// `own` followed by those that every product has.
  static std::vector<Parameter> parameters(std::vector<Parameter> own);
  ProductProblem(const Arguments& arguments, Marginal marginal);

 private:
  void evaluate(ConstBlock x, Block gain) const override;
  void forcing(ConstBlock x, Block values) const override;
  void score(ConstBlock x, Block gradient) const override;
  [[nodiscard]] Gaussians marginal() const override { return rotated_ ? Gaussians{} : marginal_.mixture; }

  void tabulate();
  [[nodiscard]] double place_of(double node) const;
  [[nodiscard]] Buffer unrotated(ConstBlock x) const;
  void rotate(ConstBlock from, Block to, bool back) const;

  Marginal marginal_;
  double (*forcing_)(double);
  bool rotated_;
  Matrix rotation_;
  Lattice table_;  ///< in asinh((x - centre) / scale), which reaches far into heavy tails
  std::vector<double> gains_, cumulative_;
};

}  // namespace filterbench
