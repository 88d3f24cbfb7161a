// A filter's log-likelihood of recorded episodes, as a function of its model's free parameters.
#pragma once

#include <map>

#include "peak.hpp"
#include "plan/cell.hpp"

namespace filterbench::host {

class LogLikelihood {
 public:
  /// The episodes but those of one fold, up to so many rows in all.
  struct Selection {
    std::int64_t rows = std::numeric_limits<std::int64_t>::max();
    int held_out = -1;
  };

  /// Both must outlive it.
  LogLikelihood(const FilterWork& work, const Testbed& testbed);

  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] bool is_gated() const { return !outliers_.empty(); }
  [[nodiscard]] std::vector<double> values_at(const Shares& point) const;
  /// Why the latest evaluation failed, if one has.
  [[nodiscard]] const std::string& failure() const { return failure_; }

  /// It remembers what each whole episode gave, so folds share their evaluations.
  LikelihoodSurface on(Selection selection);

  /// A gate's decisions are held fixed, so that the surface is smooth. At first it accepts everything. This
  /// lets it decide again at a point, and returns how many of its decisions have changed.
  int review_outliers(const Shares& point, Selection selection);

 private:
  /// `of_episode(filter, episode, last step)` summed, with the filter built at this point only if it is asked
  /// for.
  double sum_over(const Shares& point, Selection selection, auto of_episode);
  /// `before_update(step, y)` may change the observation.
  double replay(Filter& filter, int episode, int last, auto before_update);

  const FilterWork& work_;
  const Testbed& testbed_;
  Replay world_;
  std::vector<std::vector<bool>> outliers_;  ///< by episode and step
  std::map<std::pair<Shares, int>, double> known_;
  std::string failure_;
  Buffer controls_, term_{1, 1}, decision_{1, 1}, innovations_;
};

}  // namespace filterbench::host
