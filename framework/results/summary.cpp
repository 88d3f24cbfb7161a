#include "summary.hpp"

#include <fmt/format.h>

#include <boost/math/statistics/univariate_statistics.hpp>

namespace filterbench::host {
namespace {

/// The error in the level of Student's interval grows with the skewness of the mean, which is that of the
/// scores over the root of their number (Cochran 1977). One episode that outweighs the rest takes it to 1.
bool is_too_skewed(std::span<const double> terms, const Tally& tally) {
  constexpr double most = 0.25;
  if (!(tally.standard_error() > 1e-9 * abs(tally.mean))) return false;
  const double scale = 1 / std::sqrt(tally.squares);
  double skewness = 0;
  for (const double term : terms) {
    const double z = (term - tally.mean) * scale;
    skewness += z * z * z;
  }
  // Normal scores give it a standard deviation of sqrt(6) / count.
  return !(abs(skewness) <= most + 2.5 / tally.count);
}

}  // namespace

SummaryRow summarise(const Labels& labels, const Reported& measure, const std::string& over,
                     const Scores& scores) {
  SummaryRow row{labels, measure.name, over};
  std::vector<double> kept = scores.over(over);
  row.failed = static_cast<int>(std::erase_if(kept, [](double score) { return std::isnan(score); }));
  row.count = static_cast<int>(kept.size());
  if (kept.empty()) return row;
  const std::vector<double> terms = measure.terms(kept);
  const Tally tally = Tally::of(terms);
  const Estimate estimate = measure.estimate(tally);
  row.mean = estimate.mean;
  row.standard_error = estimate.standard_error;
  row.median = boost::math::statistics::median(kept);
  row.rests_on_few = is_too_skewed(terms, tally);
  if (scores.is_doubted(over, row.count)) row.doubt = measure.doubt;
  if (scores.is_unresolved(row.count))
    row.doubt =
        fmt::format("a grid could not resolve the belief in {} of {} episodes", scores.unresolved, row.count);
  return row;
}

Summary summarise(const StudyInfo& study, std::span<const CellInfo> cells,
                  std::span<const Outcome> outcomes) {
  Summary rows;
  const Outcome blank{.measures = std::vector<Scores>(cells.empty() ? 0 : cells[0].measures.size())};
  for (std::size_t c = 0; c < cells.size(); ++c) {
    const Outcome& outcome = outcomes.empty() ? blank : outcomes[c];
    study.for_each_row(cells[c], [&](std::size_t m, const std::string& over) {
      rows.push_back(summarise(cells[c].labels, cells[c].measures[m], over, outcome.measures.at(m)));
      rows.back().diverged = outcome.diverged;
    });
  }
  return rows;
}

}  // namespace filterbench::host
