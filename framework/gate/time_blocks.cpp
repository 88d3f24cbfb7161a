#include "time_blocks.hpp"

#include <fmt/format.h>

#include "platform/quantile.hpp"
#include "rare_events.hpp"
#include "results/parting.hpp"

namespace filterbench::host {
namespace {

/// Calls `visit(block, before, after)` for each that has a score in either run.
void for_each_block(const CellPair& cells, const Reported& measure, auto visit) {
  const auto &before =
                 cells.baseline.outcomes[cells.old_cell].measures[cells.before().find(measure.name)].blocks,
             &after = cells.now.outcomes[cells.new_cell].measures[cells.after().find(measure.name)].blocks;
  const auto mean = [](const std::vector<Tally>& blocks, std::size_t b) {
    return b < blocks.size() && blocks[b].count > 0 ? blocks[b].mean : not_a_number;
  };
  for (std::size_t b = 0; b < before.size(); ++b) {
    if (!std::isnan(mean(before, b)) || !std::isnan(mean(after, b)))
      visit(b, mean(before, b), mean(after, b));
  }
}

}  // namespace

TimeBlocks::TimeBlocks(const CellPair& cells, const Reported& measure) : measure_(measure) {
  for_each_block(cells, measure, [&](std::size_t /*block*/, double before, double after) {
    if (std::isnan(before + after)) return;
    before_.push_back(measure.root ? std::sqrt(before) : before);
    after_.push_back(measure.root ? std::sqrt(after) : after);
  });
}

int TimeBlocks::direction_since_parting(double risk) const {
  const std::size_t alike = std::ranges::mismatch(before_, after_, is_nearly).in1 - before_.begin();
  if (before_.size() - alike < fewest) return 0;
  return paired_badness(measure_, after().subspan(alike), before().subspan(alike)).sign(risk);
}

/// Chance makes blocks better as often as worse. So if none is better, harm beyond their usual spread is
/// proof; otherwise it must dwarf their whole range.
bool TimeBlocks::has_breakdown() const {
  std::vector<double> before = losses_of(measure_, before_), gaps = losses_of(measure_, after_);
  std::ranges::transform(gaps, before, gaps.begin(), std::minus());
  const auto [best, worst] = std::ranges::minmax(gaps);
  const auto level = [&](double share) { return quantile_in(before, share, Between::nearest); };
  const double spread = level(0.75) - level(0.25);
  return scores_errors(measure_) && spread > 0 &&
         worst > (best >= -spread / 20 ? spread : 10 * (level(1) - level(0)));
}

std::string where_runs_part(const CellPair& cells, std::span<const Reported> measures) {
  const std::vector<LogOutline>& logs = cells.now.logs;
  if (logs.empty() || cells.baseline.logs.empty()) return "";
  const auto in_episode = [&](std::size_t episode) {
    return "the runs part" +
           (logs.size() > 1 ? fmt::format(" in episode {} ({})", episode, logs[episode].name) : "");
  };
  if (const auto at = first_other_estimate(cells.baseline.folder, cells.now.folder, cells.after().labels);
      at && at->episode < logs.size())
    return fmt::format("{} at t = {:.9g}, step {}", in_episode(at->episode), at->time, at->step);

  const std::size_t stride = most_blocks(logs.size());
  std::size_t first = logs.size() * stride;
  for (const Reported& measure : measures) {
    for_each_block(cells, measure, [&](std::size_t block, double before, double after) {
      if (!is_nearly(before, after)) first = std::min(first, block);
    });
  }
  const std::size_t episode = first / stride, block = first % stride;
  if (episode == logs.size() || block + 1 >= logs[episode].edges.size()) return "";
  const LogOutline& log = logs[episode];
  return log.times.size() != log.edges.size()
             ? fmt::format("{} between steps {} and {}", in_episode(episode), log.edges[block],
                           log.edges[block + 1])
             : fmt::format("{} between t = {:.9g} and {:.9g}", in_episode(episode), log.times[block],
                           log.times[block + 1]);
}

}  // namespace filterbench::host
