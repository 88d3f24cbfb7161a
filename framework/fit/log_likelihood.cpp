#include "log_likelihood.hpp"

#include <fmt/format.h>

namespace filterbench::host {

LogLikelihood::LogLikelihood(const FilterWork& work, const Testbed& testbed)
    : work_(work),
      testbed_(testbed),
      world_(*testbed.system, *testbed.recording),
      controls_(testbed.system->description().controls.size(), 1) {
  if (!work.filter.with_models().build<Filter>(testbed.setting())->traits().gated) return;
  for (const RecordedEpisode& episode : testbed.recording->episodes)
    outliers_.emplace_back(episode.steps + 1);
}

std::int64_t LogLikelihood::rows() const {
  std::int64_t total = 0;
  for (const RecordedEpisode& episode : testbed_.recording->episodes) total += episode.steps + 1;
  return total;
}

std::vector<double> LogLikelihood::values_at(const Shares& point) const {
  std::vector<double> values;
  for (std::size_t i = 0; i < point.size(); ++i) values.push_back(work_.free[i].value_at(point[i]));
  return values;
}

double LogLikelihood::sum_over(const Shares& point, Selection selection, auto of_episode) {
  std::optional<PluginSpec> spec;  // which owns the model
  std::unique_ptr<Filter> built;
  const auto filter = [&]() -> Filter& {
    if (!built) {
      spec = with_values(work_.filter, work_.free, values_at(point)).with_models();
      built = spec->build<Filter>(testbed_.setting());
    }
    return *built;
  };
  double total = 0;
  try {
    for (int e = 0; e < testbed_.recording->size() && selection.rows > 0 && std::isfinite(total); ++e) {
      if (fold_of(e) == selection.held_out) continue;
      const auto last = static_cast<int>(std::min<std::int64_t>(testbed_.steps_of(e), selection.rows - 1));
      total += of_episode(filter, e, last);
      selection.rows -= last + 1;
    }
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {  // the model or the filter refuses these values
    failure_ = error.what();
    return -infinity;
  }
  return std::isfinite(total) ? total : -infinity;
}

double LogLikelihood::replay(Filter& filter, int episode, int last, auto before_update) {
  const Random stream = Streams(testbed_.seed, Phase::fitting).filter;
  const Block controls = controls_.block(), term = term_.block();
  long double total = 0;  // differences of a millionth must survive a sum of millions
  world_.start(episode, 1);
  filter.start(1, stream.at(episode, 0));
  for (int k = 0;; ++k) {
    show_life();
    if (Observation y = world_.observe(); !y.present.empty()) {
      const Step step = world_.arrival();
      before_update(step, y);
      filter.update(step, y, stream.at(episode, 2 * k + 1), term);
      if (!std::isfinite(term(0, 0))) {
        failure_ = fmt::format("the likelihood of episode {} is not finite at step {}", episode, k);
        return -infinity;
      }
      total += term(0, 0);
    }
    if (k == last) return static_cast<double>(total);
    world_.recall(controls);
    filter.predict(world_.departure(controls), stream.at(episode, 2 * k + 2));
    world_.advance(controls);
  }
}

LikelihoodSurface LogLikelihood::on(Selection selection) {
  const auto at = [this, selection](const Shares& point) {
    return sum_over(point, selection, [&](auto filter, int episode, int last) {
      const bool is_whole = last == testbed_.steps_of(episode);
      if (const auto found = known_.find({point, episode}); is_whole && found != known_.end())
        return found->second;
      const double total = replay(filter(), episode, last, [&](const Step& step, Observation& y) {
        if (!is_gated()) return;
        decision_.block()(0, 0) = outliers_[episode][step.index] ? 1 : 0;
        y.outliers = decision_.block();
      });
      return is_whole ? known_[{point, episode}] = total : total;
    });
  };
  constexpr double vague_in_logs = 5;
  Shares vague;
  for (const FreeParameter& free : work_.free)
    vague.push_back(free.is_logarithmic() ? vague_in_logs * free.high / free.slope_at(1) : 1);
  return {at, vague};
}

int LogLikelihood::review_outliers(const Shares& point, Selection selection) {
  int changes = 0;
  sum_over(point, selection, [&](auto filter, int episode, int last) {
    return replay(filter(), episode, last, [&](const Step& step, const Observation& y) {
      const Innovations found = Innovations::in(innovations_, static_cast<int>(y.present.size()), 1);
      filter().innovations(step, y, found);
      const bool is_outlier = found.rejected(0, 0) > 0;
      changes += outliers_[episode][step.index] != is_outlier ? 1 : 0;
      outliers_[episode][step.index] = is_outlier;
    });
  });
  if (changes > 0) known_.clear();
  return changes;
}

}  // namespace filterbench::host
