// Moves resampled particles apart without blurring the cloud or joining its modes.
//
// Within each part of the cloud (partition.hpp), a particle is drawn towards the mean and given the noise
// that restores the covariance (Liu and West 2001). That leaves the mean of a quadratic log likelihood as it
// was, so where the latest one falls, the parts have missed the cloud's shape, and the moves are shortened. A
// cloud that has lost the state has no noise to find it by, so there they are lengthened.
#pragma once

#include "filterbench/belief/chart.hpp"
#include "filterbench/history.hpp"
#include "filterbench/observation_model.hpp"
#include "partition.hpp"

namespace filterbench {

class Regularisation {
 public:
  /// Every point that it is given lies in `chart`.
  Regularisation(const System& system, CloudChart& chart)
      : system_(system),
        chart_(chart),
        observation_(system),
        partition_(system.description().states.periods) {}

  void start(int episodes);
  /// Keeps a copy of the batch's latest observation.
  void remember(const Step& step, const Observation& y);
  /// Child c of `children` is a copy of particle `parents[c]` of the episode's `cloud`.
  void apply(const Points& cloud, int episode, std::span<const int> parents, Random& random, Block children);

 private:
  double log_likelihood_deficit(int episode);
  void keep_shape(int episode, Block children);
  void search(int episode, double deficit, Block children);
  void find_log_likelihoods(int episode, ConstBlock x, Block out);
  ConstBlock move(int episode, double length, Block children);

  const System& system_;
  CloudChart& chart_;
  ObservationModel observation_;
  Partition partition_;
  StoredStep step_;
  StoredObservation y_;
  EpisodeInputs inputs_;
  std::span<const int> present_;  ///< of the episode in hand
  std::vector<int> own_channels_;
  std::vector<int> implausible_;  ///< each episode's run of resamplings at which no particle fitted
  Buffer inherited_, normal_, copies_, before_, after_;
};

}  // namespace filterbench
