// A density on a line, as cells within each of which its logarithm is a parabola. A Gaussian is held exactly.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "filterbench/algebra/small.hpp"

namespace filterbench::feedback {

/// A parabola over a cell: its values at the ends, and how far its middle lies above their chord.
struct Arc {
  double left = 0, right = 0, bend = 0;

  [[nodiscard]] double middle() const { return 0.5 * (left + right) + bend; }
  friend Arc operator+(const Arc& a, const Arc& b) {
    return {a.left + b.left, a.right + b.right, a.bend + b.bend};
  }
};

/// A weighted Gaussian.
struct Kernel {
  double mass, centre, variance;
};

class LineDensity {
 public:
  struct Cell {
    double start, width;
    Arc log_density;
  };

  /// The log likelihood at each column.
  using Likelihood = std::function<ConstBlock(ConstBlock x)>;

  struct Update {
    double log_likelihood;
    bool is_resolved;  ///< false if the likelihood has more peaks than there may be cells
  };

  /// From left to right. Their total mass is 1.
  std::vector<Cell> cells;

  /// Continues both ends as a Gaussian of this variance would, so that an outlier still meets some density.
  void add_tails(double variance);

  /// Multiplies by the likelihood, and halves cells until at most `tolerance` of the mass is in doubt in
  /// each. Where the likelihood is undefined it counts as 0.
  Update condition(const Likelihood& likelihood, double tolerance);

  /// Puts column i at the quantile (i + 1/2) / columns.
  void place(Block x);
  // After `place`:
  [[nodiscard]] double quantile(double level) const;
  [[nodiscard]] double mass_below(double x) const;

  /// A Gaussian with the mass and moments of each cell.
  void as_kernels(std::vector<Kernel>& out);

 private:
  struct Piece {
    Cell prior;
    Arc likelihood;
  };

  /// A cell as seen from its higher end, and the share of its mass that lies between there and some level.
  struct Descent {
    double top, length, fall, share;
  };

  [[nodiscard]] Descent descent_to(int cell, double level) const;
  ConstBlock weigh(std::span<const Cell> some, double& log_scale);

  std::vector<Piece> open_, halves_;
  std::vector<Cell> products_;
  std::vector<double> below_;  ///< the mass before each cell, and then 1
  Buffer nodes_, masses_, shares_;
};

}  // namespace filterbench::feedback
