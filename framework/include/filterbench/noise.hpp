// A system's prior and noises, factorised for sampling and for evaluating likelihoods.
#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "filterbench/belief.hpp"
#include "filterbench/random.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

/// One term of a mixture, restricted to some of its coordinates, with its covariance as factors.
struct Term {
  double weight = 1, log_weight = 0;
  std::vector<double> mean{}, factors{};

  Term() = default;
  Term(const Gaussian& gaussian, std::span<const int> coordinates) { assign(gaussian, coordinates); }

  /// Keeps the storage, since an irregular log changes the noise at every step.
  void assign(const Gaussian& gaussian, std::span<const int> coordinates) {
    weight = gaussian.weight;
    log_weight = std::log(weight);
    mean.clear();
    factors.clear();
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
      mean.push_back(gaussian.mean[coordinates[i]]);
      for (std::size_t j = 0; j <= i; ++j)
        factors.push_back(gaussian.covariance(coordinates[i], coordinates[j]));
    }
    factorise(static_cast<int>(mean.size()), factors);
  }
};

/// Makes one component of a mixture this term, in every episode.
inline void set_component(const Mixture& component, const Term& term) {
  fill(component.log_weights(), term.log_weight);
  for (int i = 0; i < component.dimension; ++i) fill(component.means().row_range(i, 1), term.mean[i]);
  for (int i = 0; i < triangle(component.dimension); ++i)
    fill(component.factors().row_range(i, 1), term.factors[i]);
}

inline std::vector<int> indices(int count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

inline std::vector<Term> terms_of(const Gaussians& mixture, std::span<const int> coordinates) {
  std::vector<Term> terms;
  for (const Gaussian& gaussian : mixture) terms.emplace_back(gaussian, coordinates);
  return terms;
}

inline std::vector<Term> terms_of(const Gaussians& mixture) {
  return terms_of(mixture, indices(static_cast<int>(mixture.front().mean.size())));
}

/// The one Gaussian with a mixture's mean and covariance.
inline Gaussian collapse(const Gaussians& mixture, Periods periods) {
  const int n = mixture[0].covariance.rows;
  const std::vector<double>& anchor = std::ranges::max_element(mixture, {}, &Gaussian::weight)->mean;
  Gaussian whole{1, anchor, Matrix(n, n)};
  const auto gap = [&](const Gaussian& term, const std::vector<double>& from, int i) {
    return wrap(term.mean[i] - from[i], periods[i]);
  };
  for (const Gaussian& term : mixture) {
    for (int i = 0; i < n; ++i) whole.mean[i] += term.weight * gap(term, anchor, i);
  }
  for (const Gaussian& term : mixture) {
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j)
        whole.covariance(i, j) +=
            term.weight * (term.covariance(i, j) + gap(term, whole.mean, i) * gap(term, whole.mean, j));
    }
  }
  return whole;
}

/// Whether every term has a density.
inline bool is_definite(const Gaussians& mixture) {
  return std::ranges::all_of(terms_of(mixture), [](const Term& term) {
    return std::isfinite(log_volume(static_cast<int>(term.mean.size()), term.factors));
  });
}

/// Adds independent draws from a mixture to the columns of a block.
class Sampler {
 public:
  void add(std::span<const Term> terms, Random& random, Block x) {
    if (terms.size() == 1 && is_zero(terms[0].factors) && is_zero(terms[0].mean)) return;
    const Block normal = normal_.shape(x.rows, x.columns), choice = choice_.shape(1, x.columns);
    random.normal(normal);
    if (terms.size() == 1) return add_term(terms[0], normal, x, [](Cursor, Pack draw) { return draw; });

    random.uniform(choice);
    double from = 0;
    for (const Term& term : terms) {
      const double to = &term == &terms.back() ? 1 : from + term.weight;
      add_term(term, normal, x, [&](Cursor at, Pack draw) {
        return select(at.load(choice, 0) >= from && at.load(choice, 0) < to, draw, 0.0);
      });
      from = to;
    }
  }

  void draw_prior(const Description& system, Random& random, Block x) {
    if (system.uniform_prior) {
      random.uniform(x);
      sweep(x.columns, [&](Cursor at) { at.store(x, 0, at.load(x, 0) * system.states.periods[0].length); });
    } else {
      fill(x, 0);
      add(terms_of(system.prior), random, x);
    }
  }

 private:
  static bool is_zero(const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return value == 0; });
  }

  static void add_term(const Term& term, ConstBlock normal, Block x, auto where_chosen) {
    for (int i = 0; i < x.rows; ++i) {
      for (int j = 0; j <= i; ++j) {
        if (j < i && term.factors[lower(i, j)] == 0) continue;
        const double scale = (j < i ? term.factors[lower(i, j)] : 1) * std::sqrt(term.factors[lower(j, j)]);
        const double shift = j < i ? 0 : term.mean[i];
        sweep(x.columns,
              [&](Cursor at) { at.add(x, i, where_chosen(at, shift + scale * at.load(normal, j))); });
      }
    }
  }

  Buffer normal_, choice_;
};

/// Factorises a system's noises again only when the interval or the channels change.
class Noises {
 public:
  /// `collapsed` replaces a mixture by the Gaussian with its moments.
  enum Shape : bool { as_given, collapsed };

  explicit Noises(const System& system, Shape shape = as_given)
      : system_(system), shape_(shape), states_(indices(system.description().states.size())) {}

  std::span<const Term> process(double dt) {
    if (dt != process_dt_)
      refactorise(system_.process_noise(process_dt_ = dt), system_.description().states, states_, process_);
    return process_;
  }

  std::span<const Term> observation(double dt, std::span<const int> channels) {
    if (dt != observation_dt_ || !std::ranges::equal(channels, channels_)) {
      channels_.assign(channels.begin(), channels.end());
      refactorise(system_.observation_noise(observation_dt_ = dt), system_.description().channels, channels,
                  observation_);
    }
    return observation_;
  }

 private:
  void refactorise(Gaussians noise, const Space& space, std::span<const int> coordinates,
                   std::vector<Term>& terms) const {
    if (shape_ == collapsed && noise.size() > 1) noise = {collapse(noise, space.periods)};
    terms.resize(noise.size());
    for (std::size_t i = 0; i < noise.size(); ++i) terms[i].assign(noise[i], coordinates);
  }

  const System& system_;
  Shape shape_;
  double process_dt_ = not_a_number, observation_dt_ = not_a_number;
  std::vector<int> states_, channels_;
  std::vector<Term> process_, observation_;
};

}  // namespace filterbench
