#include "information_bound.hpp"

#include "filterbench/belief/moments.hpp"
#include "filterbench/sensor.hpp"
#include "filters/gaussian_sum/kalman.hpp"

namespace filterbench {

InformationBound::InformationBound(const System& system, int paths, int seed)
    : system_(system),
      n_(system.description().states.size()),
      paths_(paths),
      seed_(seed),
      transition_(system),
      observation_(system) {}

std::vector<double> InformationBound::advance(const Scene& scene) {
  if (scene.step.index == 0) {
    start();
    fill(controls_.shape(scene.controls.rows, max_lanes), 0);
  } else {
    broadcast(scene.controls, 0, controls_.shape(scene.controls.rows, max_lanes));
    predict({last_.index, last_.time, scene.step.dt, controls_.block(), known_.block()});
  }
  last_ = scene.step;
  broadcast(scene.step.known, 0, known_.shape(scene.step.known.rows, max_lanes));
  last_.known = known_.block();
  last_.controls = controls_.block();
  if (!scene.present.empty()) observe(last_, scene.present);
  std::vector<double> covariance = factors_;
  multiply_out(n_, covariance);
  return covariance;
}

void InformationBound::start() {
  Random random = path_draws(0, 0);
  sampler_.draw_prior(system_.description(), random, x_.shape(n_, paths_));
  factors_ = terms_of(system_.description().prior)[0].factors();
}

void InformationBound::predict(Step step) {
  const Block jacobians = jacobians_.shape(n_ * n_, paths_);
  transition_.f().evaluate(step, x_.block(), values_.shape(n_, paths_), jacobians);
  Noise& process = transition_.linearised_noise();
  const auto noise = process.terms_at(step, x_.block(), process.all_coordinates());
  Random random = path_draws(1, step.index);
  transition_.draw(step, x_.block(), random, values_.block());
  std::swap(x_, values_);

  std::vector<double> mean(jacobians.rows);
  for (int i = 0; i < jacobians.rows; ++i) {
    const double first = jacobians(i, 0);  // so that a constant entry leaves exactly 0
    mean[i] =
        first + sum_columns(paths_, [&](int c) { return Cursor{c}.load(jacobians, i) - first; }) / paths_;
    sweep(paths_, [&](Cursor at) { at.add(jacobians, i, -mean[i]); });
  }
  whiten(noise[0], jacobians);
  absorb(jacobians);
  kalman::propagate(
      Size<dynamic>{n_}, ColumnCursor{0}, [&](int entry) { return mean[entry]; }, noise[0], factors_);
}

void InformationBound::observe(const Step& step, std::span<const int> present) {
  if (const Sensor* sensor = system_.sensor()) {
    sensor->information(step, present, x_.block(), roots_);
  } else {
    const int m = system_.description().channels.size();
    const Block jacobians = jacobians_.shape(m * n_, paths_);
    observation_.h().evaluate(step, x_.block(), values_.shape(m, paths_), jacobians);
    const Block roots = roots_.shape(static_cast<int>(present.size()) * n_, paths_);
    for (int c = 0; c < std::ssize(present); ++c)
      copy(jacobians.row_range(present[c] * n_, n_), roots.row_range(c * n_, n_));
    whiten(observation_.linearised_noise().terms_at(step, x_.block(), present)[0], roots);
  }
  absorb(roots_.block());
}

/// Puts Jacobians in units of a noise. Where it has no variance the limit of a vanishing one is taken.
void InformationBound::whiten(const Term& noise, Block rows) const {
  constexpr double least_variance = 1e-100;
  const Size<dynamic> m{rows.rows / n_};
  auto column = small<Pack>(m);
  auto scales = small<double>(m);
  for (int i = 0; i < m; ++i) scales[i] = 1 / std::sqrt(std::max(noise.pivots[i], least_variance));
  sweep(paths_, [&](Cursor at) {
    for (int j = 0; j < n_; ++j) {
      for (int i = 0; i < m; ++i) column[i] = at.load(rows, i * n_ + j);
      decorrelate(m, at, noise, column);
      for (int i = 0; i < m; ++i) at.store(rows, i * n_ + j, column[i] * scales[i]);
    }
  });
}

/// Conditions on the information E[g g'] for each vector g of `roots`. Each term d l l' of its factors acts
/// as a channel l' x with variance 1 / d.
void InformationBound::absorb(ConstBlock roots) {
  const Size<dynamic> n{n_};
  std::vector<double> information(triangle(n_)), channel(n_), unused_shift(n_), by_column(triangle(n_));
  kalman::for_each_place(n, [&](int row, int place) { by_column[place] = factors_[row]; });
  for (int first = 0; first < roots.rows; first += n_) {
    for_each_entry(n_, Entries::all, [&](int entry, int i, int j) {
      information[entry] =
          sum_columns(
              paths_,
              [&](int c) { return Cursor{c}.load(roots, first + i) * Cursor{c}.load(roots, first + j); }) /
          paths_;
    });
    const std::vector<double> whole = information;
    factorise(n, information);
    for (int j = 0; j < n_; ++j) {
      if (information[lower(j, j)] <= 1e-12 * whole[lower(j, j)]) continue;  // only round-off is left
      for (int i = 0; i < n_; ++i) channel[i] = i < j ? 0 : i == j ? 1 : information[lower(i, j)];
      kalman::condition(n, channel.data(), 0.0, 1 / information[lower(j, j)], by_column, unused_shift);
    }
  }
  kalman::for_each_place(n, [&](int row, int place) { factors_[row] = by_column[place]; });
}

}  // namespace filterbench
