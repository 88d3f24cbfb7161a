// A weighted cloud, cut in two again and again while two Gaussians describe a part about as well as one.
// Modes get parts of their own, and a curve gets a chain of them.
#pragma once

#include "filterbench/belief.hpp"

namespace filterbench {

class Partition {
 public:
  /// The Gaussian of some of the particles, and how many equal ones they are worth.
  struct Part {
    double mass = 0, effective = 0;
    std::vector<double> mean, variances, factors;

    /// By more than round-off.
    [[nodiscard]] bool varies(int state) const { return variances[state] > 1e-24 * square(mean[state]); }
  };

  explicit Partition(Periods periods) : periods_(periods) {}

  void of(const Points& cloud);

  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  /// Each particle's part.
  [[nodiscard]] ConstBlock labels() const { return labels_.block(); }

 private:
  Points members(const Points& cloud, int label, double scale);
  Part fit(const Points& cloud, int label);
  int least_gaussian_state(const Points& cloud, const Part& part, int label);
  void divide(const Points& cloud, int label, int depth);

  Periods periods_;
  std::vector<Part> parts_;
  Buffer labels_, weights_;
};

}  // namespace filterbench
