#include "rare_events.hpp"

#include <fmt/format.h>

#include "platform/quantile.hpp"

namespace filterbench::host {
namespace {

/// Of the numbers that are not NaN.
double quantile_of(std::vector<double> values, double level) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values.empty() ? not_a_number : quantile_in(values, level, Between::nearest);
}

}  // namespace

bool scores_errors(const Reported& measure) {
  return measure.meaning != Meaning::claim && measure.meaning != Meaning::reference;
}

std::vector<double> losses_of(const Reported& measure, std::span<const double> scores) {
  std::vector<double> all = measure.terms(scores);
  if (measure.meaning == Meaning::log_reward) std::ranges::transform(all, all.begin(), std::negate());
  return all;
}

RareEvents::RareEvents(const CellPair& cells, std::span<const Reported> measures, double risk)
    : cells_(cells),
      risk_(risk),
      same_seed_(cells.baseline.resolved.value("seed", Json()) == cells.now.resolved.value("seed", Json())),
      in_step_(same_seed_),
      harmed_(std::min(cells.before().episodes, cells.after().episodes)) {
  for (const Reported& measure : measures) {
    if (scores_errors(measure)) compare_episodes(measure);
  }
}

/// Chance makes episodes better as often as worse, so one that is better shows that the runs have
/// parted.
void RareEvents::compare_episodes(const Reported& measure) {
  const std::string over = cells_.now.of_filters() && measure.has("time") ? "time" : "final";
  const auto before = losses_of(measure, cells_.old_scores(measure, over)),
             after = losses_of(measure, cells_.new_scores(measure, over));
  const double spread = quantile_of(before, 0.75) - quantile_of(before, 0.25);
  if (!(spread > 0)) return;
  for (std::size_t e = 0; e < harmed_.size(); ++e) {
    if (after[e] > before[e] + spread) harmed_[e] = true;
    if (after[e] < before[e] - spread / 20) in_step_ = false;
  }
}

Ruling RareEvents::failures(const Difference& difference, int failed_before) const {
  const int newly = difference.only_first_failed, no_longer = difference.only_second_failed;
  if (newly <= no_longer) return {};
  const bool is_proof = same_seed_ && (failed_before == 0 || (in_step_ && no_longer == 0));
  return {is_proof || difference.first_fails_more(risk_) ? Finding::regressed : Finding::unknown,
          fmt::format("{} {} fail; {} did", failed_before + newly - no_longer, cells_.now.episodes_word(),
                      failed_before)};
}

Ruling RareEvents::divergences() const {
  if (std::min(cells_.baseline.version, cells_.now.version) == 1)
    return {Finding::unknown, "results of format 1 count only the last step"};
  const auto only_in = [&](const Outcome& one, const Outcome& other) {
    std::vector<int> episodes;
    std::ranges::set_difference(one.diverged_episodes, other.diverged_episodes, std::back_inserter(episodes));
    std::erase_if(episodes, [&](int e) { return e >= std::ssize(harmed_); });
    return episodes;
  };
  const Outcome &before = cells_.baseline.outcomes[cells_.old_cell],
                &after = cells_.now.outcomes[cells_.new_cell];
  const std::vector<int> newly = only_in(after, before);
  const auto count = static_cast<int>(newly.size()),
             recovered = static_cast<int>(only_in(before, after).size());
  const double risk =
      0.004 / static_cast<double>(cells_.baseline.cells.size());  // in one cell, 9 against none
  if (outnumber(recovered, count, risk)) return {Finding::improved, ""};
  // An episode that merely crosses the line is not harmed. A lone one has no others to be judged by.
  const bool is_lone = after.episodes == 1;
  const auto harmed =
      is_lone ? newly.begin() : std::ranges::find_if(newly, [&](int e) { return harmed_[e]; });
  const bool is_proof =
      harmed != newly.end() && ((in_step_ && recovered == 0) || (cells_.now.is_on_one_log() && is_lone));
  if (is_proof || outnumber(count, recovered, risk))
    return {Finding::regressed,
            fmt::format("{} newly diverged, such as episode {}", count, is_proof ? *harmed : newly[0])};
  return count > recovered ? Ruling{Finding::unknown, "more diverged, but too few to rule out luck"}
                           : Ruling{};
}

/// A Pareto tail is fitted to the baseline's worst scores (Hill 1975). With its index estimated from k of
/// them, the worst of another run exceeds the baseline's by q indices in the logarithm with probability (1 +
/// q / k)^-k / 2.
Ruling RareEvents::blow_ups(const Reported& measure, const std::string& over) const {
  if (!scores_errors(measure)) return {};
  std::vector<double> before = losses_of(measure, cells_.old_scores(measure, over));
  const std::vector<double> after = losses_of(measure, cells_.new_scores(measure, over));
  std::erase_if(before, [](double loss) { return std::isnan(loss); });
  if (before.size() < 10) return {};
  const double median = quantile_of(before, 0.5);
  const int k = std::clamp(static_cast<int>(before.size()) / 10, 3, 30);
  std::ranges::partial_sort(before, before.begin() + k + 1, std::greater());
  if (!(before[k] - median > 1e-9 * abs(median))) return {};
  double index = 0;
  for (int i = 0; i < k; ++i) index += std::log((before[i] - median) / (before[k] - median)) / k;

  const auto worst =
      std::ranges::max_element(after, {}, [](double loss) { return std::isnan(loss) ? -infinity : loss; });
  const double excess = (*worst - median) / (before[0] - median);
  const double more_episodes =
      std::max(1.0, static_cast<double>(after.size()) / static_cast<double>(before.size()));
  const double explained = std::exp(index * k * (std::pow(risk_ / more_episodes, -1.0 / k) - 1));
  if (!(excess > std::max(explained, 3.0))) return {};
  // Parted runs may show a way to lose track that the baseline happened to miss. Such an error is bounded by
  // the size of the state, and a blow-up's is not.
  const bool is_repeated = in_step_ && worst - after.begin() < std::ssize(harmed_);
  const double beyond_luck = is_repeated ? 1 : same_seed_ && measure.meaning == Meaning::loss ? 1e4 : 1e8;
  const auto episode = worst - after.begin();
  return {excess > beyond_luck ? Finding::regressed : Finding::unknown,
          fmt::format("{} {} scores {:.3g}, far beyond the baseline's worst",
                      cells_.now.of_filters() ? "episode" : "trial", episode,
                      cells_.new_scores(measure, over)[episode])};
}

}  // namespace filterbench::host
