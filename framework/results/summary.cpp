#include "summary.hpp"

#include <fmt/format.h>

#include <boost/math/statistics/univariate_statistics.hpp>

namespace filterbench::host {
namespace {

void fill_in(SummaryRow& row, std::vector<double> scores) {
  row.failed = static_cast<int>(std::erase_if(scores, [](double score) { return std::isnan(score); }));
  row.count = static_cast<int>(scores.size());
  if (scores.empty()) return;
  Tally tally{static_cast<double>(row.count), boost::math::statistics::mean(scores)};
  for (const double score : scores) tally.squares += square(score - tally.mean);
  row.mean = tally.mean;
  row.standard_error = tally.standard_error();
  row.median = boost::math::statistics::median(scores);
}

}  // namespace

Summary outline(const Plan& plan) {
  Summary rows;
  for (const auto& cell : plan.cells) {
    for (const Reported& measure : cell->measures) {
      for (const std::string& over : plan.overs)
        rows.push_back({cell->labels, measure.name, measure.unit, over, cell->advantage});
    }
  }
  return rows;
}

std::vector<const std::vector<double>*> scores_by_row(const Plan& plan,
                                                      const std::vector<Outcome>& outcomes) {
  std::vector<const std::vector<double>*> rows;
  for (const Outcome& outcome : outcomes) {
    for (const Scores& scores : outcome.measures) {
      for (const std::string& over : plan.overs)
        rows.push_back(over == "final" ? &scores.final : &scores.time);
    }
  }
  return rows;
}

Summary summarise(const Plan& plan, const std::vector<Outcome>& outcomes) {
  Summary rows = outline(plan);
  const auto scores = scores_by_row(plan, outcomes);
  for (std::size_t i = 0; i < rows.size(); ++i) fill_in(rows[i], *scores[i]);
  return rows;
}

std::string cell_name(const Labels& labels) { return fmt::to_string(fmt::join(labels, " / ")); }

}  // namespace filterbench::host
