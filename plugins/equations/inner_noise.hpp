// x' = f(x, w), where w are independent Gaussians with mean 0.
#pragma once

#include "formula_covariance.hpp"

namespace filterbench::equations {

struct NoisyFormulas {
  Expressions next, variances;
  Quotations texts;  ///< of the variances
  Space states;
  Quotations next_texts;

  [[nodiscard]] Expressions noises() const;
  [[nodiscard]] Expressions without_noise(const Expressions& formulas) const;
  /// Whether x' is f(x, 0) plus a Gaussian whose covariance is `covariance`.
  [[nodiscard]] bool are_additive() const;
  /// Of x', to first order in w, in the tangent space at f(x, 0).
  [[nodiscard]] FormulaCovariance covariance() const;
};

class InnerNoise final : public Disturbance {
 public:
  InnerNoise(const NoisyFormulas& formulas, int controls);

  void draw(const Step& step, ConstBlock x, Random& random, Block next) const override;
  void pull_back(const Step& step, ConstBlock x, Random& random, Block next) const override;
  [[nodiscard]] CovarianceMap covariance() const override { return {covariance_.get(), Entries::all, true}; }
  [[nodiscard]] std::string formula(int state) const override { return draw_->formula(state); }
  [[nodiscard]] std::vector<Substep> substeps(const Step& step, ConstBlock typical) const override;

 private:
  /// The states, and after them a row for each standard normal number.
  [[nodiscard]] Buffer& with_room_for_normals(ConstBlock x) const;

  int normals_;
  std::unique_ptr<const Map> draw_, covariance_;
};

}  // namespace filterbench::equations
