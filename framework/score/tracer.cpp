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

}  // namespace

void Tracer::start(int first_episode, int episodes, int steps) {
  steps_ = steps;
  const Description& system = system_.description();
  traces_.clear();
  truths_.clear();
  for (int episode = first_episode; episode < std::min(first_episode + episodes, episodes_); ++episode) {
    const auto blank = [&](int rows) {
      Buffer buffer(rows, steps_ + 1);
      fill(buffer.block(), not_a_number);
      return buffer;
    };
    truths_.push_back(blank(system.states.size() <= Trace::most_rows ? system.states.size() : 0));
    traces_.push_back({episode,
                       {},
                       blank(std::min(estimated_, Trace::most_rows)),
                       blank(std::min(system.channels.size(), Trace::most_rows)),
                       blank(system.controls.size()),
                       blank(static_cast<int>(system.known.size())),
                       blank(estimated_),
                       blank(estimated_),
                       {},
                       {}});
  }
}

void Tracer::record(const ClosedLoop& loop) {
  if (traces_.empty()) return;
  const Step step = loop.world().arrival();
  const Scene scene = loop.scene(ClosedLoop::subject);
  const Belief belief = chart_.of(scene.belief);
  const auto& periods = match_.space->periods;
  const auto true_state = [&](int i, int e) {
    return wrap(scene.truth(i, e), system_.description().states.periods[i]);
  };
  const Block mean = mean_.shape(belief.form == Form::mixture ? match_.space->size() : estimated_,
                                 belief.episodes),
              variances = variances_.shape(mean.rows, belief.episodes);
  means(belief, periods, mean);
  covariances(belief, periods, mean, Entries::variances, variances);

  for (int e = 0; e < std::ssize(traces_); ++e) {
    Trace& trace = traces_[e];
    const int k = step.index;
    trace.times.push_back(step.time);
    for (int i = 0; i < truths_[e].block().rows; ++i) truths_[e].block()(i, k) = true_state(i, e);
    for (int i = 0; i < trace.truth.block().rows; ++i) {
      if (match_.states[i] != ModelMatch::none) trace.truth.block()(i, k) = true_state(match_.states[i], e);
    }
    for (int i = 0; i < estimated_; ++i) {
      trace.mean.block()(i, k) = mean(i, e);
      trace.sd.block()(i, k) = std::sqrt(variances(i, e));
    }
    for (const int channel : loop.observation().present) {
      if (channel < Trace::most_rows)
        trace.observations.block()(channel, k) = loop.observation().values(channel, e);
    }
    for (int c = 0; keeps_innovations_ && c < scene.innovations.values.rows; ++c) {
      trace.innovations.push_back({k, scene.present[c], scene.innovations.values(c, e),
                                   std::sqrt(scene.innovations.covariance(lower(c, c), e))});
    }
    for (int i = 0; i < step.known.rows; ++i) trace.known.block()(i, k) = step.known(i, e);
    for (int i = 0; i < scene.controls.rows && k > 0; ++i)
      trace.controls.block()(i, k - 1) = scene.controls(i, e);
    if (k == steps_ ||
        k % stride_for(steps_, (trace.episode == 0 ? first_snapshots : later_snapshots) - 1) == 0) {
      trace.beliefs.push_back(belief.form == Form::mixture ? snapshot_of(belief.mixture, e)
                                                           : snapshot_of(belief.points[e], belief.form));
      trace.beliefs.back().step = k;
    }
  }
}

void Tracer::finish(std::vector<Trace>& all) {
  for (std::size_t e = 0; e < traces_.size(); ++e) {
    Trace& trace = traces_[e];
    if (const ConstBlock truth = truths_[e].block(); !truth.empty())
      trace.paths = system_.paths(truth, trace.known.block());
    if (keeps_innovations_) trace.channels = system_.description().channels.names;
    all.push_back(std::move(trace));
  }
}

}  // namespace filterbench::host
