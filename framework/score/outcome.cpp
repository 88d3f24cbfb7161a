#include "outcome.hpp"

#include <numeric>

namespace filterbench::host {
namespace {

void merge_each(std::vector<Tally> more, std::vector<Tally>& own) {
  if (own.empty()) return own.swap(more);
  own.resize(std::max(own.size(), more.size()));
  for (std::size_t k = 0; k < more.size(); ++k) own[k].merge(more[k]);
}

}  // namespace

Tally Tally::of(std::span<const double> scores) {
  const auto sum = [&](auto term) {
    return std::transform_reduce(scores.begin(), scores.end(), 0.0, std::plus(),
                                 [&](double score) { return std::isnan(score) ? 0 : term(score); });
  };
  const double count = sum([](double) { return 1.0; });
  const double rough = sum([](double score) { return score; }) / count;
  const double mean = rough + sum([&](double score) { return score - rough; }) / count;
  return {count, mean, sum([&](double score) { return square(score - mean); })};
}

std::string Outcome::why_failed() const {
  const auto all_failed = [](const Scores& scores) {
    return !scores.final.empty() &&
           std::ranges::all_of(scores.final, [](double score) { return std::isnan(score); });
  };
  return error.empty() && std::ranges::any_of(measures, all_failed) ? "a measure has no episode left" : error;
}

void Outcome::note_failure(const std::string& cause, const Failure& failure) {
  const auto [known, is_new] = failures.try_emplace(cause, failure);
  if (!is_new) known->second.episodes += failure.episodes;
}

void Outcome::append(Outcome later) {
  episodes += later.episodes;
  reused_episodes += later.reused_episodes;
  diverged += later.diverged;
  std::ranges::copy(later.diverged_episodes, std::back_inserter(diverged_episodes));
  for (const auto& [name, total] : later.tallies) tallies[name] += total;
  updates += later.updates;
  std::ranges::move(later.timings, std::back_inserter(timings));
  cpu_seconds += later.cpu_seconds;
  part_seconds.resize(std::max(part_seconds.size(), later.part_seconds.size()));
  for (std::size_t i = 0; i < later.part_seconds.size(); ++i) part_seconds[i] += later.part_seconds[i];

  measures.resize(later.measures.size());
  for (std::size_t m = 0; m < measures.size(); ++m) {
    Scores& own = measures[m];
    Scores& more = later.measures[m];
    own.final.insert(own.final.end(), more.final.begin(), more.final.end());
    own.time.insert(own.time.end(), more.time.begin(), more.time.end());
    own.final_doubt += more.final_doubt;
    own.time_doubt += more.time_doubt;
    own.unresolved += more.unresolved;
    merge_each(std::move(more.steps), own.steps);
    merge_each(std::move(more.blocks), own.blocks);
  }
  for (const auto& [cause, failure] : later.failures) note_failure(cause, failure);
  std::ranges::move(later.traces, std::back_inserter(traces));
  std::ranges::move(later.estimates, std::back_inserter(estimates));
  if (!gains) gains = std::move(later.gains);
  if (!fit) fit = std::move(later.fit);
}

}  // namespace filterbench::host
