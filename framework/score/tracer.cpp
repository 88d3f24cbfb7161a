#include "tracer.hpp"

#include "filterbench/belief/moments.hpp"
#include "filterbench/belief/thinning.hpp"

namespace filterbench::host {
namespace {

constexpr int first_snapshots = 25, later_snapshots = 4, most_points = 256, most_nodes_per_side = 32;

int stride_for(int count, int most) { return (count + most - 1) / most; }

Snapshot snapshot_of(const Mixture& mixture, int episode) {
  const int n = std::min(mixture.dimension, Trace::most_rows), components = mixture.components();
  Snapshot snapshot{0, Form::mixture, Matrix(1, components), Matrix(n, components),
                    Matrix(triangle(n), components)};
  std::vector<double> covariance(triangle(n));
  for (int c = 0; c < components; ++c) {
    const Mixture term = mixture.component(c);
    snapshot.weights(0, c) = std::exp(term.log_weights()(0, episode));
    for (int i = 0; i < n; ++i) snapshot.places(i, c) = term.means()(i, episode);
    for (int i = 0; i < triangle(n); ++i) covariance[i] = term.factors()(i, episode);
    multiply_out(n, covariance);
    for (int i = 0; i < triangle(n); ++i) snapshot.covariances(i, c) = covariance[i];
  }
  return snapshot;
}

/// Every so many points, with weights that still sum to about 1.
Snapshot snapshot_of(Points points, Form form) {
  points.x = points.x.row_range(0, std::min(points.x.rows, Trace::most_rows));
  Thinning thinning;
  if (form == Form::particles && points.x.columns > most_points) points = thinning.apply(points, most_points);
  const bool plane = form == Form::grid && points.lattice.dimension == 2;
  const int side = plane ? points.lattice.points[0] : points.x.columns;
  const int stride = stride_for(side, plane ? most_nodes_per_side : most_points);
  const int row_stride = stride_for(points.x.columns / side, most_nodes_per_side);
  std::vector<int> kept;
  for (int row = 0; row < points.x.columns / side; row += row_stride) {
    for (int i = 0; i < side; i += stride) kept.push_back(row * side + i);
  }
  const auto count = static_cast<int>(kept.size());
  Snapshot snapshot{0, form, Matrix(1, count), Matrix(points.x.rows, count), {}};
  for (int c = 0; c < count; ++c) {
    snapshot.weights(0, c) = points.weights(0, kept[c]) * stride * row_stride;
    for (int i = 0; i < points.x.rows; ++i) snapshot.places(i, c) = points.x(i, kept[c]);
  }
  return snapshot;
}

/// On a log this runs at every step, and one Gaussian needs no weights and no spread of the means.
void find_variances(const Belief& belief, Periods periods, ConstBlock mean, Block out) {
  if (belief.form != Form::mixture || belief.mixture.components() > 1)
    return covariances(belief, periods, mean, Entries::variances, out);
  sweep(1, belief.episodes, [&](Cursor at, Cursor /*episode*/) {
    for (int i = 0; i < out.rows; ++i) at.store(out, i, covariance_entry(at, belief.mixture.factors(), i, i));
  });
}

bool has_paths(const System& system) {
  const Description& described = system.description();
  const Buffer states(described.states.size(), 1), known(static_cast<int>(described.known.size()), 1);
  return described.states.size() <= Trace::most_rows && !system.paths(states.block(), known.block()).empty();
}

}  // namespace

Tracer::Tracer(const Testbed& testbed, const ModelMatch& match, Detail detail)
    : testbed_(testbed),
      system_(testbed.system->description()),
      match_(match),
      detail_(detail),
      estimated_(std::min(match.space->size(), testbed.recording && detail == per_row
                                                   ? most_estimated(testbed.steps)
                                                   : Trace::most_rows)),
      has_paths_(detail != none && has_paths(*testbed.system)),
      chart_(*match.space) {}

std::array<int, 6> Tracer::table_rows() const {
  const int states = std::min(estimated_, Trace::most_rows);
  return {states,
          std::min(system_.channels.size(), Trace::most_rows),
          system_.controls.size(),
          static_cast<int>(system_.known.size()),
          states,
          states};
}

void Tracer::start(int first_episode, int episodes, int steps) {
  steps_ = steps;
  window_ = std::max(1, stride_for(steps, Trace::most_windows(detail_ == per_row)));
  const int distinct = testbed_.recording ? testbed_.recording->size() : Trace::shown_episodes;
  const int traced = detail_ == per_row  ? std::min(distinct, Trace::shown_episodes)
                     : detail_ == coarse ? 1
                                         : 0;
  growing_.clear();
  for (int episode = first_episode; episode < std::min(first_episode + episodes, traced); ++episode) {
    GrowingTrace& growing = growing_.emplace_back();
    growing.trace.episode = episode;
    if (!has_paths_) continue;
    growing.truth.shape(system_.states.size(), steps + 1);
    growing.known.shape(static_cast<int>(system_.known.size()), steps + 1);
  }
  estimates_.reset();
  if (detail_ != per_row || !testbed_.recording || first_episode >= distinct) return;
  estimates_ = {first_episode, estimated_};
  estimates_->values.reserve((steps + 1) * estimates_->width());
  if (system_.channels.size() <= Trace::most_rows) estimates_->channels = system_.channels.names;
}

double Tracer::true_state(const Scene& scene, int state, int episode) const {
  return state == ModelMatch::none ? not_a_number
                                   : wrap(scene.truth(state, episode), system_.states.periods[state]);
}

/// A window keeps its first step. A sensor or a truth that is slower than the steps would seldom fall on
/// that, so it also keeps the first at which each reports.
bool Tracer::keeps(GrowingTrace& growing, int episode, const Scene& scene, const Observation& y) const {
  constexpr int most_extra_columns = 8;
  const bool is_due = scene.step.index == growing.next_window || scene.step.index == steps_;
  if (is_due) {
    growing.next_window += window_;
    growing.extra_columns = 0;
    growing.shown.assign(table_rows()[1] + 1, false);
  }
  bool is_new = false;
  const auto show = [&](std::size_t source, double value) {
    if (!growing.shown[source] && !std::isnan(value)) growing.shown[source] = is_new = true;
  };
  for (const int channel : y.present) {
    if (channel < Trace::most_rows) show(channel, y.values(channel, episode));
  }
  if (!testbed_.states_with_truth.empty())
    show(growing.shown.size() - 1, scene.truth(testbed_.states_with_truth[0], episode));
  return is_due || (is_new && growing.extra_columns++ < most_extra_columns);
}

void Tracer::record(const Scene& scene, const Observation& y) {
  std::optional<Belief> charted;
  const auto belief = [&]() -> const Belief& {
    if (charted) return *charted;
    charted = chart_.of(scene.belief);
    const Block mean =
        mean_.shape(charted->form == Form::mixture ? match_.space->size() : estimated_, charted->episodes);
    means(*charted, match_.space->periods, mean);
    find_variances(*charted, match_.space->periods, mean, variances_.shape(mean.rows, mean.columns));
    return *charted;
  };
  if (estimates_) belief(), add_estimates(scene);

  const int k = scene.step.index;
  for (int e = 0; e < std::ssize(growing_); ++e) {
    GrowingTrace& growing = growing_[e];
    Trace& trace = growing.trace;
    for (int i = 0; i < growing.truth.block().rows; ++i)
      growing.truth.block()(i, k) = true_state(scene, i, e);
    for (int i = 0; i < growing.known.block().rows; ++i) growing.known.block()(i, k) = scene.step.known(i, e);
    if (k > 0 && trace.steps.back() == k - 1) {  // only now are that step's controls known
      const auto rows = table_rows();
      const auto controls = growing.columns.end() - (rows[2] + rows[3] + rows[4] + rows[5]);
      for (int i = 0; i < rows[2]; ++i) controls[i] = scene.controls(i, e);
    }
    if (keeps(growing, e, scene, y)) belief(), add_column(growing, e, scene, y);
    if (k != steps_ && k != growing.next_snapshot) continue;
    growing.next_snapshot += stride_for(
        steps_, (trace.episode == 0 && detail_ == per_row ? first_snapshots : later_snapshots) - 1);
    trace.beliefs.push_back(belief().form == Form::mixture ? snapshot_of(belief().mixture, e)
                                                           : snapshot_of(belief().points[e], belief().form));
    trace.beliefs.back().step = k;
  }
}

void Tracer::add_column(GrowingTrace& growing, int episode, const Scene& scene, const Observation& y) const {
  growing.trace.steps.push_back(scene.step.index);
  growing.trace.times.push_back(scene.step.time);
  const auto [states, channels, controls, known, means, deviations] = table_rows();
  std::vector<double>& all = growing.columns;
  for (int i = 0; i < states; ++i) all.push_back(true_state(scene, match_.states[i], episode));
  const std::size_t observed = all.size();
  all.resize(observed + channels + controls, not_a_number);
  for (const int channel : y.present) {
    if (channel < channels) all[observed + channel] = y.values(channel, episode);
  }
  for (int i = 0; i < known; ++i) all.push_back(scene.step.known(i, episode));
  for (int i = 0; i < means; ++i) all.push_back(mean_.block()(i, episode));
  for (int i = 0; i < deviations; ++i) all.push_back(std::sqrt(variances_.block()(i, episode)));
}

void Tracer::add_estimates(const Scene& scene) {
  std::vector<double>& values = estimates_->values;
  values.push_back(scene.step.time);
  for (int i = 0; i < estimated_; ++i) {
    values.push_back(mean_.block()(i, 0));
    values.push_back(std::sqrt(variances_.block()(i, 0)));
  }
  for (int c = 0; needs_innovations() && c < scene.innovations.values.rows; ++c) {
    estimates_->innovations.push_back({scene.step.index, scene.present[c], scene.innovations.values(c, 0),
                                       std::sqrt(scene.innovations.covariance(lower(c, c), 0))});
  }
}

void Tracer::finish(Outcome& outcome) {
  for (GrowingTrace& growing : growing_) {
    Trace& trace = growing.trace;
    const auto count = static_cast<int>(trace.steps.size());
    const std::size_t width = growing.columns.size() / count;
    const auto rows = table_rows();
    for (std::size_t table = 0, row = 0; const auto& [name, buffer] : buffers_of(trace)) {
      const Block block = buffer->shape(rows[table++], count);
      for (int i = 0; i < block.rows; ++i, ++row) {
        for (int c = 0; c < count; ++c) block(i, c) = growing.columns[c * width + row];
      }
    }
    if (has_paths_) trace.paths = testbed_.system->paths(growing.truth.block(), growing.known.block());
    for (Path& path : trace.paths) {
      for (std::vector<double>* axis : {&path.x, &path.y}) {
        std::vector<double> kept;
        for (const int step : trace.steps) kept.push_back(axis->at(step));
        *axis = std::move(kept);
      }
    }
    outcome.traces.push_back(std::move(trace));
  }
  growing_.clear();
  if (estimates_) outcome.estimates.push_back(*std::exchange(estimates_, std::nullopt));
}

}  // namespace filterbench::host
