// Rejects an observation whose normalised innovation squared is beyond a quantile of chi-squared, under every
// component that has any weight.
//
// Leaving rejected observations out of the likelihood would reward rejecting, and a fixed penalty would bias
// a fit. So the likelihood of every observation is a density that was fixed before it came: the filter's own,
// mixed with a Cauchy density for outliers. The share and the scale of the latter are those of the episode's
// earlier rejections. They do not follow the model's noises, so outliers say nothing about those.
#pragma once

#include "filterbench/filter.hpp"

namespace filterbench {

class Gate {
 public:
  /// `probability` is that of accepting an observation that fits the model.
  Gate(double probability, int channels);

  void start(int episodes);

  // `residuals` are those of `Forecast`.

  /// Sets `rejected` to 1 or 0.
  void decide(const Mixture& residuals, const Observation& y, Block rejected) const;
  /// Returns the observation with gaps for what it rejects, until the next call. `innovations` summarise the
  /// residuals.
  Observation apply(const Mixture& residuals, const Innovations& innovations, const Observation& y,
                    Block log_likelihood);

  /// Since the start, in all episodes.
  [[nodiscard]] double rejections() const { return rejections_; }

 private:
  /// The share of outliers, and the log of their density.
  [[nodiscard]] std::pair<Pack, Pack> outliers(Cursor at, const Innovations& innovations,
                                               const Observation& y) const;

  double false_alarms_;
  std::vector<double> limits_;  ///< by the number of channels
  int channels_, episodes_ = 0;
  double rejections_ = 0;
  Buffer seen_, rejected_, sizes_;  ///< by channel: two counts, and the sum of the rejected |innovations|
  Buffer screened_;
};

}  // namespace filterbench
