#include "replay.hpp"

#include "logs/system_trial.hpp"

namespace filterbench::host {
namespace {

/// In usual intervals of its file: a truth that is absent for longer has dropped out, and is not
/// interpolated.
constexpr double longest_bridged_gap = 10;

}  // namespace

void Replay::start(int first_episode, int episodes) {
  log_ = &recording_.episode(first_episode);
  sources_ = {};
  truths_.clear();
  for (const LogSeries& series : log_->series) {
    const std::vector<int> places = series.places_in(space_of(series.role, description_));
    if (series.role == truth_role) truths_.push_back({&series, places});
    for (std::size_t c = 0; c < places.size(); ++c)
      sources_[series.role].push_back({places[c], series.columns[c].data()});
  }
  std::ranges::sort(sources_[observation_role], {}, &Source::place);

  reset(episodes);
  fill(truth_.block(), not_a_number);
  fill(observed_.block(), not_a_number);
  // A known input is empty only where nothing uses it, so any of its values will do there.
  for (const auto& [place, values] : sources_[known_role]) {
    const double* end = values + log_->steps + 1;
    const double* first = std::find_if(values, end, [](double value) { return !std::isnan(value); });
    fill(known_.block().row_range(place, 1), first != end ? *first : 1);
  }
  read_step();
  since_last_ = until_next_;
}

Observation Replay::observe() {
  present_.clear();
  if (!is_observed()) return {observed_.block(), present_};
  for (const auto& [channel, values] : sources_[observation_role]) {
    fill(observed_.block().row_range(channel, 1), values[index_]);
    if (!std::isnan(values[index_])) present_.push_back(channel);
  }
  return {observed_.block(), present_};
}

void Replay::recall(Block controls) const {
  fill(controls, 0);
  for (const auto& [place, values] : sources_[control_role])
    fill(controls.row_range(place, 1), values[index_]);
}

void Replay::advance(ConstBlock controls) {
  controls_.assign(controls);
  turn_to(index_ + 1);
  since_last_ = until_next_;
  read_step();
}

void Replay::read_step() {
  if (const Column& times = log_->times; !times.empty()) {
    time_ = times[index_];
    until_next_ = index_ < log_->steps ? times[index_ + 1] - time_ : description_.dt;
  }
  for (Truth& truth : truths_) read_truth(truth);
  for (const auto& [place, values] : sources_[known_role]) {
    if (!std::isnan(values[index_])) fill(known_.block().row_range(place, 1), values[index_]);
  }
}

/// Between two rows, an angle or a rotation takes the shorter way at a constant rate.
void Replay::read_truth(Truth& truth) {
  const LogSeries& series = *truth.series;
  std::size_t row = index_;
  double share = 0;  // of the way to the next row; NaN where there is no truth
  if (const Column& times = series.times; !times.empty()) {
    const double slack = 0x1p-50 * abs(time_);  // for the last bits of two programs' times
    while (truth.row + 1 < times.size() && times[truth.row + 1] <= time_ + slack) ++truth.row;
    row = truth.row;
    const double since = time_ - times[row],
                 gap = row + 1 < times.size() ? times[row + 1] - times[row] : infinity;
    const bool is_bridged = since > 0 && gap <= longest_bridged_gap * log_->files[series.file].usual_interval;
    share = abs(since) <= slack ? 0 : is_bridged ? since / gap : not_a_number;
  }
  const std::size_t next = share > 0 ? row + 1 : row;
  const auto set = [&](int i, double value) { fill(truth_.block().row_range(truth.states[i], 1), value); };
  if (series.columns.size() == truth.states.size()) {
    for (int i = 0; i < std::ssize(truth.states); ++i) {
      const Column& column = series.columns[i];
      set(i, column[row] +
                 share * wrap(column[next] - column[row], description_.states.periods[truth.states[i]]));
    }
    return;
  }
  const auto rotation_at = [&, &parts = series.columns](std::size_t at) {
    return rotation_vector<double>({parts[0][at], {parts[1][at], parts[2][at], parts[3][at]}});
  };
  Vector3<double> rotation = rotation_at(row);
  if (share != 0)
    rotation = rotation_plus(rotation, scaled(share, rotation_minus(rotation_at(next), rotation)));
  for (int i = 0; i < 3; ++i) set(i, rotation[i]);
}

}  // namespace filterbench::host
