#include "priors.hpp"

#include <queue>

#include "filterbench/term.hpp"

namespace filterbench {
namespace {

/// Equal Gaussians whose deviation is this fraction of their spacing sum to a density that is flat to 0.2%.
constexpr double overlap = 0.6;

Gaussians cover_circle(double period, int components) {
  const double spacing = period / components;
  Gaussians mixture;
  for (int c = 0; c < components; ++c)
    mixture.push_back(
        {1.0 / components, {(c + 0.5) * spacing}, Matrix::diagonal({square(overlap * spacing)})});
  return mixture;
}

/// Evenly spaced Gaussians that sum to about a standard normal, reaching further into its tails as they grow
/// in number.
Gaussians slice_normal(int slices) {
  if (slices == 1) return white_noise({1});
  const double reach = 1.4 * std::sqrt(2 * std::log(slices)), spacing = 2 * reach / (slices - 1);
  Gaussians mixture;
  double total = 0, moment = 0;
  for (int i = 0; i < slices; ++i) {
    const double place = i * spacing - reach, weight = std::exp(-0.5 * place * place);
    mixture.push_back({weight, {place}, Matrix::diagonal({square(overlap * spacing)})});
    total += weight;
    moment += weight * place * place;
  }
  const double variance = moment / total + square(overlap * spacing);
  for (Gaussian& slice : mixture) {
    slice.weight /= total;
    slice.mean[0] /= std::sqrt(variance);
    slice.covariance(0, 0) /= variance;
  }
  return mixture;
}

/// Shares `total` components among the terms: one each, and the rest by the root of their weights.
std::vector<int> allot(const Gaussians& terms, int total) {
  std::vector<int> counts(terms.size(), 1);
  std::priority_queue<std::pair<double, std::size_t>> claims;
  for (std::size_t i = 0; i < terms.size(); ++i) claims.emplace(std::sqrt(terms[i].weight), i);
  for (auto given = std::ssize(terms); given < total; ++given) {
    const std::size_t i = claims.top().second;
    claims.pop();
    claims.emplace(std::sqrt(terms[i].weight) / ++counts[i], i);
  }
  return counts;
}

/// Slices a Gaussian along the first of `axes`, and each slice along the others. The axes are independent
/// directions, each one standard deviation long.
void subdivide(const Space& states, const Gaussian& whole, std::span<const std::vector<double>> axes,
               int count, Gaussians& out) {
  if (count == 1 || axes.empty()) return out.push_back(whole);
  const std::vector<double>& axis = axes[0];
  const Gaussians slices = slice_normal(
      std::max(2, static_cast<int>(std::lround(std::pow(count, 1.0 / static_cast<double>(axes.size()))))));
  const std::vector<int> counts = allot(slices, count);
  for (std::size_t s = 0; s < slices.size(); ++s) {
    Gaussian part = whole;
    part.weight *= slices[s].weight;
    std::vector<double> offset = axis;
    for (double& entry : offset) entry *= slices[s].mean[0];
    states.add(Size<dynamic>{states.size()}, part.mean, offset);
    for (int i = 0; i < std::ssize(axis); ++i) {
      for (int j = 0; j < std::ssize(axis); ++j)
        part.covariance(i, j) -= (1 - slices[s].covariance(0, 0)) * axis[i] * axis[j];
    }
    subdivide(states, part, axes.subspan(1), counts[s], out);
  }
}

/// The columns of the covariance's Cholesky factor that are not zero.
std::vector<std::vector<double>> axes_of(const Gaussian& gaussian) {
  const int n = gaussian.covariance.rows;
  const Term term(gaussian, indices(n));
  std::vector<std::vector<double>> axes;
  for (int j = 0; j < n; ++j) {
    const double deviation = std::sqrt(term.pivots[j]);
    if (deviation == 0) continue;
    std::vector<double>& axis = axes.emplace_back(n);
    for (int i = j; i < n; ++i) axis[i] = deviation * (i == j ? 1 : term.ratio(i, j));
  }
  return axes;
}

}  // namespace

Gaussians fit_prior(const Description& system, int components) {
  if (system.uniform_prior) return cover_circle(system.states.periods[0], components);
  const std::vector<int> counts = allot(system.prior, components);
  Gaussians mixture;
  for (std::size_t i = 0; i < counts.size(); ++i)
    subdivide(system.states, system.prior[i], axes_of(system.prior[i]), counts[i], mixture);
  return mixture;
}

}  // namespace filterbench
