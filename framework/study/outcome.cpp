#include "outcome.hpp"

namespace filterbench::host {

void Outcome::note_failure(const std::string& cause, Failure failure) {
  const auto [known, is_new] = failures.try_emplace(cause, failure);
  if (!is_new) known->second.episodes += failure.episodes;
}

void Outcome::append(Outcome later) {
  if (error.empty()) error = later.error;
  cpu_seconds += later.cpu_seconds;
  part_seconds.resize(std::max(part_seconds.size(), later.part_seconds.size()));
  for (std::size_t i = 0; i < later.part_seconds.size(); ++i) part_seconds[i] += later.part_seconds[i];
  if (!error.empty()) return;

  measures.resize(later.measures.size());
  for (std::size_t m = 0; m < measures.size(); ++m) {
    Scores& own = measures[m];
    const Scores& more = later.measures[m];
    own.final.insert(own.final.end(), more.final.begin(), more.final.end());
    own.time.insert(own.time.end(), more.time.begin(), more.time.end());
    own.steps.resize(more.steps.size());
    for (std::size_t k = 0; k < own.steps.size(); ++k) own.steps[k].merge(more.steps[k]);
  }
  for (const auto& [cause, failure] : later.failures) note_failure(cause, failure);
  std::ranges::move(later.traces, std::back_inserter(traces));
  if (!gains) gains = std::move(later.gains);
}

}  // namespace filterbench::host
