// The extended Ritz method's control law: for each step, a network with one layer of tanh units.
#pragma once

#include <span>

#include "filterbench/algebra/sweep.hpp"

namespace filterbench::neural {

/// Where everything lies in the weights: an offset and a scale for each input, which training leaves alone,
/// and then each step's two layers. A layer has a row per unit: its weights, then its bias.
struct Layout {
  int inputs = 0, hidden = 0, outputs = 0, steps = 0;

  [[nodiscard]] std::size_t scales() const { return inputs; }
  [[nodiscard]] std::size_t per_step() const { return hidden * (inputs + 1) + outputs * (hidden + 1); }
  [[nodiscard]] std::size_t first_layer(int step) const { return 2 * scales() + step * per_step(); }
  [[nodiscard]] std::size_t second_layer(int step) const { return first_layer(step) + hidden * (inputs + 1); }
  [[nodiscard]] std::size_t size() const { return first_layer(steps); }

  void copy_first_step(std::span<double> weights) const {
    for (int step = 1; step < steps; ++step)
      std::copy_n(&weights[first_layer(0)], per_step(), &weights[first_layer(step)]);
  }
};

class Network {
 public:
  explicit Network(Layout layout) : layout_(layout) {}

  void use(std::span<const double> weights, std::span<double> gradient) {
    weights_ = weights, gradient_ = gradient;
  }

  /// From a column of features per episode.
  void evaluate(int step, ConstBlock features, Block outputs);
  /// Follows `evaluate` on the same arguments.
  void pull_back(int step, ConstBlock features, ConstBlock outputs);

 private:
  template <Pass pass>
  void standardise(ConstBlock features, Block inputs) const;

  Layout layout_;
  std::span<const double> weights_;
  std::span<double> gradient_;
  Buffer inputs_, hidden_;
};

}  // namespace filterbench::neural
