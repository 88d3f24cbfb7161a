// The Gaussian sum filter (Baglietto et al., section III-A): an extended Kalman filter per component,
// weighted by how well it predicted. The EKF is its one-component case.
#pragma once

#include "filterbench/filter.hpp"
#include "filterbench/noise.hpp"
#include "kalman.hpp"

namespace filterbench {

class GaussianSum : public Filter {
 public:
  GaussianSum(const System& system, const Gaussians& prior);

  [[nodiscard]] FilterTraits traits() const override;
  void start(int episodes, Random random) override;
  void predict(const Step& step, Random random) override;
  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override;
  [[nodiscard]] Belief belief() override { return {Form::mixture, episodes_, mixture_}; }

  void pull_back_predict(const Step& step, const Mixture& before, const Mixture& after) override;
  void pull_back_update(const Step& step, const Observation& y, const Mixture& before,
                        const Mixture& after) override;

 private:
  template <Pass pass>
  kalman::Linearised linearise(const Map& map, int outputs, const Step& step, const Mixture& mixture);
  template <Pass pass>
  void propagate(const Step& step, const Mixture& before, const Mixture& after);
  template <Pass pass>
  void condition(const Step& step, const Observation& y, const Mixture& before, const Mixture& after);

  const System& system_;
  std::vector<Term> prior_;
  Noises noises_;
  int episodes_ = 0;
  Mixture mixture_;
  Buffer storage_, values_, jacobians_;
};

}  // namespace filterbench
