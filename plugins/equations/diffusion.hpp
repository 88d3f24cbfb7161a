// Paths of a diffusion, by splitting it into its drift's flow and its noise.
//
// An interval is cut into panels. Each has two flows of half its length, and noise before, between and after
// them with the weights of Simpson's rule. That is of weak order 2, and of order 4 for a linear drift. A
// panel's length is chosen before its noise is drawn, since a choice made after would favour quiet paths.
#pragma once

#include "flow.hpp"
#include "increments.hpp"

namespace filterbench::equations {

class Diffusion final : public Disturbance {
 public:
  /// `flow` is the transition without noise, and must outlive this. The noise passes through `depth` states,
  /// one after the other, before it has reached all that it will.
  Diffusion(const std::shared_ptr<const Sde>& sde, const Map& flow, int depth);
  ~Diffusion() override;

  void draw(const Step& step, ConstBlock x, Random& random, Block next) const override;
  void pull_back(const Step& step, ConstBlock x, Random& random, Block next) const override;
  [[nodiscard]] CovarianceMap covariance() const override { return {&covariance_, Entries::all, true}; }
  [[nodiscard]] std::string formula(int state) const override;
  [[nodiscard]] std::vector<Substep> substeps(const Step& step, ConstBlock typical) const override;

 private:
  struct Scheme;
  class Paths;

  std::shared_ptr<const Sde> sde_;
  const Map& flow_;
  PathCovariance covariance_;
  Lazy<Scheme> scheme_;
};

}  // namespace filterbench::equations
