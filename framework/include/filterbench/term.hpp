// The terms of a prior or a noise, with their covariances as the factors L D L' (algebra/small.hpp).
#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "filterbench/belief.hpp"
#include "filterbench/gaussians.hpp"
#include "filterbench/space.hpp"

namespace filterbench {

/// One term of a mixture, restricted to some of its coordinates.
struct Term {
  double weight = 1, log_weight = 0;
  std::vector<double> mean{}, pivots{};
  std::vector<double> ratios{};  ///< L as a packed triangle, or empty if it is the identity

  Term() = default;
  Term(const Gaussian& gaussian, std::span<const int> coordinates) { assign(gaussian, coordinates); }

  /// Keeps the storage, since an irregular log changes the noise at every step.
  void assign(const Gaussian& gaussian, std::span<const int> coordinates) {
    const auto n = static_cast<int>(coordinates.size());
    weight = gaussian.weight;
    log_weight = std::log(weight);
    mean.clear();
    for (const int i : coordinates) mean.push_back(gaussian.mean[i]);
    set_covariance(n, gaussian.covariance.is_diagonal() ? Entries::variances : Entries::all,
                   [&](int i, int j) { return gaussian.covariance(coordinates[i], coordinates[j]); });
  }

  void set_covariance(int n, Entries entries, auto entry) {
    ratios.resize(count_of(entries, n));
    bool is_correlated = false;
    for_each_entry(n, entries, [&](int row, int i, int j) {
      ratios[row] = entry(i, j);
      is_correlated = is_correlated || (i != j && ratios[row] != 0);
    });
    if (is_correlated) factorise(n, ratios);
    pivots.resize(n);
    for (int i = 0; i < n; ++i) pivots[i] = ratios[entries == Entries::all ? lower(i, i) : i];
    if (!is_correlated) ratios.clear();
  }

  [[nodiscard]] int size() const { return static_cast<int>(mean.size()); }
  [[nodiscard]] bool is_diagonal() const { return ratios.empty(); }
  /// Entry (i, j) of L, for j < i.
  [[nodiscard]] double ratio(int i, int j) const { return is_diagonal() ? 0 : ratios[lower(i, j)]; }

  /// D and L in one packed triangle.
  [[nodiscard]] std::vector<double> factors() const {
    std::vector<double> packed = ratios;
    packed.resize(triangle(size()));
    for (int i = 0; i < size(); ++i) packed[lower(i, i)] = pivots[i];
    return packed;
  }

  /// The log of the weight times the density at the mean.
  [[nodiscard]] double log_peak() const {
    double log_volume = size() * log_two_pi;
    for (const double pivot : pivots) log_volume += std::log(pivot);
    return log_weight - 0.5 * log_volume;
  }

  // For kernels that take a `VaryingTerm` too:
  [[nodiscard]] double pivot(auto /*at*/, int i) const { return pivots[i]; }
  [[nodiscard]] double ratio(auto /*at*/, int i, int j) const { return ratio(i, j); }
  [[nodiscard]] bool has_ratio(int i, int j) const { return ratio(i, j) != 0; }
};

/// A term whose covariance differs from column to column.
struct VaryingTerm {
  double weight, log_weight;
  std::span<const double> mean;
  Entries entries;
  Block factors;

  [[nodiscard]] int size() const { return static_cast<int>(mean.size()); }
  [[nodiscard]] bool is_diagonal() const { return entries == Entries::variances; }
  [[nodiscard]] auto pivot(auto at, int i) const { return at.load(factors, is_diagonal() ? i : lower(i, i)); }
  [[nodiscard]] auto ratio(auto at, int i, int j) const {
    return is_diagonal() ? NumberOf<decltype(at)>(0.0) : at.load(factors, lower(i, j));
  }
  [[nodiscard]] bool has_ratio(int /*i*/, int /*j*/) const { return !is_diagonal(); }
};

template <class AnyTerm>
inline constexpr bool varies_by_column = std::same_as<std::remove_cvref_t<AnyTerm>, VaryingTerm>;

/// Replaces `x` by L^-1 x, whose entries are independent with the pivots as variances.
void decorrelate(auto n, auto at, const auto& term, auto& x) {
  if (term.is_diagonal()) return;
  repeat(n, [&](int i) { repeat(n, 0, i, [&](int j) { x[i] -= term.ratio(at, i, j) * x[j]; }); });
}

/// The root of a variance, whose slope stays finite at 0.
template <class T>
T deviation_of(const T& variance) {
  return variance * inverse_sqrt(variance + select(plain(variance) <= 0.0, 1.0, 0.0));
}

/// Makes one component of a mixture this term, in every episode.
inline void set_component(const Mixture& component, const Term& term) {
  fill(component.log_weights(), term.log_weight);
  for (int i = 0; i < component.dimension; ++i) fill(component.means().row_range(i, 1), term.mean[i]);
  for_each_entry(component.dimension, Entries::all, [&](int row, int i, int j) {
    fill(component.factors().row_range(row, 1), i == j ? term.pivots[i] : term.ratio(i, j));
  });
}

inline std::vector<int> indices(int count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

inline std::vector<Term> terms_of(const Gaussians& mixture) {
  const std::vector<int> coordinates = indices(static_cast<int>(mixture.front().mean.size()));
  std::vector<Term> terms;
  for (const Gaussian& gaussian : mixture) terms.emplace_back(gaussian, coordinates);
  return terms;
}

/// The one Gaussian with a mixture's mean and covariance.
inline Gaussian collapse(const Gaussians& mixture, const Space& space) {
  if (mixture.size() == 1) return mixture[0];
  const Size<dynamic> n{space.size()};
  Gaussian whole{1, std::ranges::max_element(mixture, {}, &Gaussian::weight)->mean, Matrix(n, n)};
  const auto gap_of = [&](const Gaussian& term) {
    std::vector<double> gap = term.mean;
    space.subtract(n, gap, whole.mean);
    return gap;
  };
  std::vector<double> shift(n);
  for (const Gaussian& term : mixture) {
    const std::vector<double> gap = gap_of(term);
    for (int i = 0; i < n; ++i) shift[i] += term.weight * gap[i];
  }
  space.add(n, whole.mean, shift);
  for (const Gaussian& term : mixture) {
    const std::vector<double> gap = gap_of(term);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j)
        whole.covariance(i, j) += term.weight * (term.covariance(i, j) + gap[i] * gap[j]);
    }
  }
  return whole;
}

/// Whether every term has a density.
inline bool is_definite(const Gaussians& mixture) {
  return std::ranges::all_of(terms_of(mixture), [](const Term& term) {
    return std::ranges::all_of(term.pivots, [](double pivot) { return std::isfinite(std::log(pivot)); });
  });
}

}  // namespace filterbench
