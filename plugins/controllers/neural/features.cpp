#include "features.hpp"

#include "filterbench/belief/moments.hpp"

namespace filterbench::neural {
namespace {

constexpr int most_states = 1000;

/// Calls `take(k, cosine, sine)` with weight exp(-k^2 variance / 2) (cos, sin)(k angle), for k = 1, 2, ...
template <int Harmonics, class T>
void for_each_harmonic(const T& weight, const T& angle, const T& variance, auto take) {
  const auto first = sincos(angle);
  T cosine = first.cos, sine = first.sin, decay = exp(-0.5 * variance), length = weight * decay;
  const T decay_squared = square(decay);
  repeat(Size<Harmonics>{}, [&](int k) {
    take(k, length * cosine, length * sine);
    if (k + 1 == Harmonics) return;
    decay *= decay_squared;
    length *= decay;
    sine = std::exchange(cosine, cosine * first.cos - sine * first.sin) * first.sin + sine * first.cos;
  });
}

}  // namespace

Features::Features(const System& system, Kind kind, const Belief& prior)
    : system_(system),
      kind_(kind),
      periods_(system.description().states.periods),
      n_(static_cast<int>(periods_.size())),
      chart_(system.description().states) {
  const Description& description = system.description();
  if (kind == Kind::declared) {
    for (const std::string& name : description.features) list_.push_back({name});
    return;
  }
  if (n_ > most_states)
    throw std::length_error("its inputs would hold the covariance of over " + std::to_string(most_states) +
                            " states");
  if (kind == Kind::raw && prior.form != Form::mixture)
    throw std::invalid_argument("raw features need a filter whose belief is a mixture");
  if (kind == Kind::raw) list_.resize((components_ = prior.mixture.components()) * Mixture::rows(n_));
  if (kind == Kind::moments) list_moments();
  for (const std::string& name : description.known) list_.push_back({name, true});
}

void Features::list_moments() {
  const auto& names = system_.description().states.names;
  for (int i = 0; i < n_; ++i) (periods_[i] == 0 ? lines_ : angles_).push_back(i);
  for (const int i : angles_) {
    for (int k = 1; k <= harmonics; ++k) {
      for (const char* function : {"cos", "sin"})
        list_.push_back({function + std::to_string(k) + "(" + names[i] + ")", false, k > 1});
    }
  }
  for (const int i : lines_) {
    list_.push_back({"mean(" + names[i] + ")", true});
    list_.push_back({"log_sd(" + names[i] + ")"});
    for (int j = 0; j < n_; ++j) {
      if (j < i || periods_[j] != 0) list_.push_back({"correlation(" + names[i] + " " + names[j] + ")"});
    }
  }
}

std::string Features::summary() const {
  std::string text =
      kind_ == Kind::raw ? "raw parameters of " + std::to_string(components_) + " components" : "";
  for (const Feature& feature : list_) {
    if (!feature.name.empty()) text += (text.empty() ? "" : ", ") + feature.name;
  }
  return text;
}

void Features::compute(const Step& step, const Belief& belief, Block out) {
  compute_in_chart(step, kind_ == Kind::raw ? belief : chart_.of(belief), out);
}

void Features::pull_back(const Step& step, const Mixture& belief, Block out) {
  if (kind_ == Kind::raw) return pull_back_in_chart(step, belief, out);
  // No feature reads the truth, so any states may stand for it.
  chart_.pull_back({{Form::mixture, out.columns, belief}, mean()},
                   [&](const Scene& scene) { pull_back_in_chart(step, scene.belief.mixture, out); });
}

void Features::compute_in_chart(const Step& step, const Belief& belief, Block out) {
  if (needs_moments()) {
    moments_ = moment_storage_.shape(n_ + triangle(n_), belief.episodes);
    means(belief, periods_, mean());
    covariances(belief, periods_, mean(), Entries::all, covariance());
  }
  if (kind_ == Kind::declared) return system_.feature_map()->evaluate(step, moments_, out, {});
  fill(out, 0);
  if (kind_ == Kind::raw) raw_parameters<forward>(belief.mixture, out);
  belief.form == Form::mixture ? circular_moments<forward>(belief.mixture, out)
                               : circular_moments(belief, out);
  linear_moments<forward>(out);
  copy(step.known, out.row_range(out.rows - step.known.rows, step.known.rows));
}

void Features::pull_back_in_chart(const Step& step, const Mixture& belief, Block out) const {
  if (kind_ == Kind::declared) system_.feature_map()->pull_back(step, moments_, out, {});
  if (kind_ == Kind::raw) raw_parameters<backward>(belief, out);
  circular_moments<backward>(belief, out);
  linear_moments<backward>(out);
  if (!needs_moments()) return;
  covariances<backward>(belief, periods_, mean(), Entries::all, covariance());
  means<backward>(belief, periods_, mean());
}

void Features::to_system_frame(Step step, ConstBlock chosen, Block controls) const {
  step.controls = chosen;
  has_frame() ? system_.control_frame()->evaluate(step, moments_, controls, {}) : copy(chosen, controls);
}

void Features::pull_back_frame(Step step, ConstBlock chosen, Block controls) {
  moments_ = moment_storage_.tracked();
  step.controls = chosen;
  has_frame() ? system_.control_frame()->pull_back(step, moments_, controls, {})
              : copy(controls.adjoints(), chosen.adjoints());
}

template <Pass pass>
void Features::circular_moments(const Mixture& belief, Block out) const {
  for (int a = 0; a < std::ssize(angles_); ++a) {
    const int i = angles_[a];
    const double rate = 2 * pi / periods_[i];
    const Block rows = out.row_range(2 * harmonics * a, 2 * harmonics);
    const auto kernel = [&](auto at, auto episode, const auto& variance) {
      for_each_harmonic<harmonics>(exp(at.load(belief.log_weights(), 0)), rate * at.load(belief.means(), i),
                                   rate * rate * variance, [&](int k, const auto& cosine, const auto& sine) {
                                     episode.add(rows, 2 * k, cosine);
                                     episode.add(rows, 2 * k + 1, sine);
                                   });
    };
    if (i == 0) {  // its variance is its first factor, so the tape has a fixed size
      sweep<pass, 56>(belief.components(), belief.width,
                      [&](auto at, auto episode) { kernel(at, episode, at.load(belief.factors(), 0)); });
    } else {
      sweep<pass>(belief.components(), belief.width, [&](auto at, auto episode) {
        kernel(at, episode, covariance_entry(at, belief.factors(), i, i));
      });
    }
  }
}

void Features::circular_moments(const Belief& belief, Block out) const {
  for (int e = 0; e < belief.episodes; ++e) {
    const Points& points = belief.points[e];
    for (int a = 0; a < std::ssize(angles_); ++a) {
      auto sums = zeros<Pack>(Size<2 * harmonics>{});
      sweep(points.x.columns, [&](Cursor at) {
        const Mask real = Pack::columns(at.column) < points.x.columns;
        const Pack angle = select(real, 2 * pi / periods_[angles_[a]] * at.load(points.x, angles_[a]), 0.0);
        for_each_harmonic<harmonics>(
            select(real, at.load(points.weights, 0), 0.0), angle, Pack(0.0),
            [&](int k, Pack cosine, Pack sine) { sums[2 * k] += cosine, sums[2 * k + 1] += sine; });
      });
      for (int row = 0; row < 2 * harmonics; ++row) out(2 * harmonics * a + row, e) = sum_of_lanes(sums[row]);
    }
  }
}

template <Pass pass>
void Features::linear_moments(Block out) const {
  if (lines_.empty()) return;
  sweep<pass>(out.columns, [&](auto at) {
    const auto variance = [&](int i) { return at.load(covariance(), lower(i, i)) + least_variance; };
    int row = 2 * harmonics * static_cast<int>(angles_.size());
    for (const int i : lines_) {
      at.store(out, row++, at.load(mean(), i));
      at.store(out, row++, 0.5 * log(variance(i)));
      for (int j = 0; j < n_; ++j) {
        if (j >= i && periods_[j] == 0) continue;
        at.store(out, row++,
                 at.load(covariance(), lower(std::max(i, j), std::min(i, j))) *
                     inverse_sqrt(variance(i) * variance(j)));
      }
    }
  });
}

template <Pass pass>
void Features::raw_parameters(const Mixture& belief, Block out) const {
  if (belief.components() != components_)
    throw std::runtime_error("raw features need a constant number of components");
  for (int c = 0; c < components_; ++c) {
    const Mixture term = belief.component(c);
    const Block rows = out.row_range(c * Mixture::rows(n_), Mixture::rows(n_));
    sweep<pass>(belief.width, [&](auto at) {
      at.store(rows, 0, exp(at.load(term.log_weights(), 0)));
      for (int i = 0; i < n_; ++i) at.store(rows, 1 + i, at.load(term.means(), i));
      for_each_entry(n_, Entries::all, [&](int entry, int i, int j) {
        at.store(rows, 1 + n_ + entry, covariance_entry(at, term.factors(), i, j));
      });
    });
  }
}

}  // namespace filterbench::neural
