#include "typed_noise.hpp"

namespace filterbench::equations {

TypedNoise::TypedNoise(const Graph& graph, const TypedMixture& typed) : usual_(typed.usual) {
  const Expressions entries = typed.entries();
  entries_ = static_cast<int>(entries.size());
  if (std::ranges::any_of(entries, &Expression::reads)) program_.emplace(graph, entries);
}

Gaussians TypedNoise::over(double dt) const {
  Gaussians noise = usual_;
  if (!program_) return noise;
  thread_local Buffer storage;
  const Block entries = storage.shape(entries_, 1);
  program_->run({.interval = dt}, entries);
  int row = 0;
  double total = 0;
  for (Gaussian& term : noise) {
    total += term.weight = entries(row++, 0);
    for (double& entry : term.mean) entry = entries(row++, 0);
    for (double& entry : term.covariance.values) entry = entries(row++, 0);
    for (int i = 0; i < term.covariance.rows; ++i) {
      if (term.covariance(i, i) < 0)
        throw std::domain_error("a variance is negative when dt is " + std::to_string(dt));
    }
  }
  for (Gaussian& term : noise) term.weight /= total;
  return noise;
}

}  // namespace filterbench::equations
