#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "filterbench/algebra/maths.hpp"

namespace filterbench::neural {

/// Kingma and Ba (2015), on a gradient clipped to length 1 so that one lost episode cannot throw the weights
/// far.
class Adam {
 public:
  explicit Adam(std::size_t size) : state_(2 * size + 1) {}

  /// The running means of the gradient and of its square, and the number of steps.
  [[nodiscard]] std::span<double> state() { return state_; }

  void step(std::span<const double> gradient, double rate, std::span<double> weights) {
    constexpr double first = 0.9, second = 0.999;
    const double clip = 1 / std::max(1.0, std::sqrt(std::transform_reduce(gradient.begin(), gradient.end(),
                                                                          gradient.begin(), 0.0)));
    const auto means = state().first(gradient.size()), squares = state().subspan(gradient.size());
    const double steps = ++state_.back();
    const double length = rate * std::sqrt(1 - std::pow(second, steps)) / (1 - std::pow(first, steps));
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      means[i] = first * means[i] + (1 - first) * clip * gradient[i];
      squares[i] = second * squares[i] + (1 - second) * square(clip * gradient[i]);
      weights[i] -= length * means[i] / (std::sqrt(squares[i]) + 1e-10);
    }
  }

 private:
  std::vector<double> state_;
};

/// From 1 at the start to 0 at the end.
inline double cosine_decay(double fraction) { return 0.5 + 0.5 * std::cos(pi * fraction); }

}  // namespace filterbench::neural
