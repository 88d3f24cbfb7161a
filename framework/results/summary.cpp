#include "summary.hpp"

#include <boost/math/statistics/univariate_statistics.hpp>

namespace filterbench::host {
namespace {

void fill_in(SummaryRow& row, std::vector<double> scores) {
  row.failed = static_cast<int>(std::erase_if(scores, [](double score) { return std::isnan(score); }));
  row.count = static_cast<int>(scores.size());
  if (scores.empty()) return;
  const Tally tally = Tally::of(scores);
  row.mean = tally.mean;
  row.standard_error = tally.standard_error();
  row.median = boost::math::statistics::median(scores);
}

}  // namespace

Summary summarise(const Frame& frame, std::span<const CellInfo> cells, std::span<const Outcome> outcomes) {
  Summary rows;
  for (std::size_t c = 0; c < cells.size(); ++c) {
    for (std::size_t m = 0; m < cells[c].measures.size(); ++m) {
      for (const std::string& over : frame.overs) {
        SummaryRow& row = rows.emplace_back(cells[c].labels, cells[c].measures[m].name, over);
        if (outcomes.empty()) continue;
        fill_in(row, outcomes[c].measures[m].over(over));
        row.diverged = outcomes[c].diverged;
      }
    }
  }
  return rows;
}

}  // namespace filterbench::host
