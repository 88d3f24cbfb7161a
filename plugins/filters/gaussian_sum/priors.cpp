#include "priors.hpp"

#include "filterbench/algebra/maths.hpp"

namespace filterbench {

Gaussian collapse(const Gaussians& mixture, Periods periods) {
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
      for (int j = 0; j < n; ++j) {
        whole.covariance(i, j) +=
            term.weight * (term.covariance(i, j) + gap(term, whole.mean, i) * gap(term, whole.mean, j));
      }
    }
  }
  return whole;
}

Gaussians cover_circle(double period, int components) {
  const double spacing = period / components;
  Gaussians mixture;
  for (int c = 0; c < components; ++c) {
    // At 0.6 spacings the sum is flat to 0.2%.
    mixture.push_back({1.0 / components, {(c + 0.5) * spacing}, Matrix::diagonal({square(0.6 * spacing)})});
  }
  return mixture;
}

}  // namespace filterbench
