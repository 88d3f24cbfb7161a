// The posterior Cramer-Rao bound (Tichavsky, Muravchik and Nehorai 1998): a covariance that no estimator's
// mean squared error can go below. Its expectations are means over paths that it simulates itself.
//
// With F = mean F + dF, their recursion is a Kalman filter's. Each step conditions on the information
// E[dF' Q^-1 dF], predicts with the mean F, and conditions on E[H' R^-1 H]. In that form it runs on the
// covariance's factors and needs no inverse of the prior.
#pragma once

#include "filterbench/measure.hpp"
#include "filterbench/observation_model.hpp"
#include "filterbench/transition.hpp"

namespace filterbench {

class InformationBound {
 public:
  /// Each `seed` has paths of its own, which are the same for every cell and thread.
  InformationBound(const System& system, int paths, int seed);

  /// Takes the steps of an episode in order, and returns the packed covariance at this one.
  std::vector<double> advance(const Scene& scene);

 private:
  [[nodiscard]] Random path_draws(int purpose, int step) const {
    return Random(seed_).fork(purpose).at(0, step);
  }
  void start();
  void predict(Step step);
  void observe(const Step& step, std::span<const int> present);
  void whiten(const Term& noise, Block rows) const;
  void absorb(ConstBlock roots);

  const System& system_;
  int n_, paths_, seed_;
  Transition transition_;
  ObservationModel observation_;
  Sampler sampler_;
  Step last_;
  std::vector<double> factors_;
  Buffer x_, values_, jacobians_, roots_, controls_, known_;
};

}  // namespace filterbench
