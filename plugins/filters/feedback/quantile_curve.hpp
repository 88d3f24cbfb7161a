// The continuous density that N particles on a line stand for. Particle i is the quantile (i + 1/2) / N, and
// between and beyond the particles x is linear in the normal score z = Phi^-1(F(x)). So a Gaussian's
// quantiles give back the Gaussian, tails and all, however few they are.
#pragma once

#include <optional>

#include "line_density.hpp"

namespace filterbench::feedback {

/// What the particles' places leave open, noted when they are placed.
struct Margins {
  /// Two neighbours with a valley between them. Were their 1/N of mass spread evenly, a likelihood would
  /// drain it from the smaller mode at every step.
  struct Gap {
    int below;                      ///< the particle
    double share;                   ///< of the mass, that lies on its side
    std::array<double, 2> lengths;  ///< of the exponential tail from each side, over the gap's width
  };

  std::vector<Gap> gaps;
  /// dx / dz beyond the first and the last particle, over the particles' range.
  std::optional<std::array<double, 2>> tail_slopes;
};

class QuantileCurve {
 public:
  explicit QuantileCurve(int particles);

  /// Puts `x` at the density's even quantiles.
  void place(LineDensity& density, Block x, Margins& margins) const;

  /// `x` is sorted. The cells are so thin that a model is about linear across each, and reach a mass of 1e-8
  /// into the tails. Returns the variance of the Gaussian that would continue them, or 0 if `x` is one point.
  double density(ConstBlock x, const Margins& margins, LineDensity& out);

 private:
  void add_slices(double start, double slope, double log_slope, double from, double to,
                  LineDensity& out) const;
  void add_gap(double low, double high, const Margins::Gap& gap, LineDensity& out) const;

  std::vector<double> scores_;  ///< of the particles
  double tail_score_;           ///< how far the mean score beyond the last particle exceeds its own
  Buffer slopes_;
};

}  // namespace filterbench::feedback
