// The Kalman update of equally weighted members, by gains from their own covariance.
//
// The channels are whitened and then taken one at a time by Potter's square-root update, which gives the
// gains of taking them together. No matrix is inverted, so any number of channels may be arbitrarily sharp.
#pragma once

#include <functional>

#include "filters/particles/particle_filter.hpp"

namespace filterbench {

class EnsembleUpdate {
 public:
  /// The ensemble as its variables, a row each: first the whitened channels, less the observation, and then
  /// the states.
  struct Joint {
    int channels;
    std::span<double> means;
    Block anomalies;  ///< the members less their mean, with zeros in the padding

    [[nodiscard]] Block states() const { return anomalies.row_range(channels, anomalies.rows - channels); }
  };

  /// Leaves the posterior in the states' rows, and returns what `condition` returned.
  using Analysis = std::function<double(const Joint&)>;

  struct Options {
    double power = 1;      ///< of the likelihood
    double inflation = 1;  ///< scales the anomalies afterwards
  };

  EnsembleUpdate(const Description& system, ObservationModel& observation, CloudChart& chart)
      : system_(system), observation_(observation), chart_(chart) {}

  /// Moves the members `x`, which are in the chart, and returns the log of their Gaussian's mean likelihood.
  double apply(const Reading& reading, Block x, const Options& options, const Analysis& analyse);

  /// Gives the states the Kalman filter's mean and covariance, and returns the channels' log density. Unless
  /// `gains` is empty, its entry (i, c) receives the gain of variable i > c for channel c.
  static double condition(const Joint& joint, Block gains);

 private:
  /// Up to here the channels are taken as they are, however few the members.
  static constexpr int few_channels = 40;

  /// For more channels than members (member_space.cpp).
  double analyse_in_member_space(const Joint& joint, const Analysis& analyse);
  const Term& noise_at_mean(const Step& step, std::span<const int> present, const Points& members);
  static double whiten(const Joint& joint, const Term& noise, double power);

  const Description& system_;
  ObservationModel& observation_;
  CloudChart& chart_;
  EpisodeInputs inputs_;
  std::vector<double> means_, reduced_means_;
  Buffer weights_, mean_, predicted_, anomalies_, reduced_, moved_;
};

}  // namespace filterbench
