// What ensemble Kalman filters share: equally weighted members, moved by gains from their own covariance.
//
// The channels are whitened and then taken one at a time by Potter's square-root update, which gives the
// gains of taking them together. No matrix is inverted, so any number of channels may be arbitrarily sharp.
#pragma once

#include "filterbench/parameters.hpp"
#include "filters/particles/particle_filter.hpp"

namespace filterbench {

class EnsembleFilter : public ParticleFilter {
 protected:
  /// The ensemble as its variables, a row each: first the whitened channels, less the observation, and then
  /// the states.
  struct Joint {
    int channels;
    std::span<double> means;
    Block anomalies;  ///< the members less their mean, with zeros in the padding

    [[nodiscard]] Block states() const { return anomalies.row_range(channels, anomalies.rows - channels); }
  };

  static std::vector<Parameter> shared_parameters();
  explicit EnsembleFilter(const Arguments& arguments);

  /// Leaves the posterior in the states' rows, and returns what `condition` returned.
  virtual double analyse(const Joint& joint, Random& random) = 0;

  /// Gives the states the Kalman filter's mean and covariance, and returns the channels' log density. Unless
  /// `gains` is empty, its entry (i, c) receives the gain of variable i > c for channel c.
  static double condition(const Joint& joint, Block gains);

 private:
  /// Up to here the channels are taken as they are, however few the members.
  static constexpr int few_channels = 100;

  double update_cloud(const Reading& reading, const Random& random) final;
  /// As `analyse`, for more channels than members (member_space.cpp).
  double analyse_in_member_space(const Joint& joint, Random& random);
  const Term& noise_at_mean(const Step& step, std::span<const int> present, const Points& members);
  [[nodiscard]] bool is_ensemble() const final { return true; }
  static double whiten(const Joint& joint, const Term& noise);

  double inflation_;
  std::vector<double> means_, reduced_means_;
  Buffer mean_, predicted_, anomalies_, reduced_;
};

}  // namespace filterbench
