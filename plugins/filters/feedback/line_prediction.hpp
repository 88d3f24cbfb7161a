// The predictive density of a system with one state: the transition's density, integrated over the
// density that the particles stand for. No noise is drawn, so it has no sampling error.
#pragma once

#include "filterbench/noise.hpp"
#include "filterbench/quadrature.hpp"
#include "kernel_sum.hpp"
namespace filterbench::feedback {

class LinePrediction {
 public:
  explicit LinePrediction(const System& system);

  /// Each returns false if the density cannot be tabulated, as when the noise is nil or very narrow.
  bool of_prior(LineDensity& out);
  /// Whether `advance` may succeed. `x` are the particles, and `step` holds the inputs of their episode.
  bool has_noise(const Step& step, ConstBlock x);
  bool advance(const Step& step, ConstBlock x, LineDensity& density);

 private:
  static constexpr int most_normals = 3;

  bool has_additive_noise(const Step& step, ConstBlock x);
  bool follow(const Substep& substep);
  void move(auto map, std::vector<Kernel>& out);
  void add_with_noise(std::span<const Kernel> kernels, double weight, double mean, auto variance);
  bool tabulate();

  const System& system_;

  Period period_;
  Noise noise_;
  std::array<Quadrature, most_normals + 1> rules_;
  KernelSum sum_;
  std::vector<Kernel> kernels_, noisy_;
  std::vector<std::vector<Kernel>> moved_;  ///< for each node of a rule
  Buffer sources_, images_;
};

}  // namespace filterbench::feedback
