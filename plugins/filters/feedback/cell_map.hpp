// A piecewise affine map from equally weighted points to a weighted cloud.
//
// Both are cut into slabs of equal mass along the first axis, each slab along the second, and so on: Knothe
// and Rosenblatt's rearrangement, at the resolution of a few points. Each cell of the points then gets the
// mean and covariance of the cloud's cell. So the whole has the cloud's first two moments exactly, and its
// shape ever more finely as the points grow in number.
#pragma once

#include "filterbench/belief.hpp"

namespace filterbench::feedback {

class CellMap {
 public:
  /// Both are in coordinates where the cloud has mean 0 and unit covariance.
  void apply(Block z, const Points& cloud);

 private:
  /// A point, or the part of one that lies in a cell.
  struct Share {
    int column;
    double mass;
  };
  using Shares = std::vector<Share>;

  /// For one axis.
  struct Level {
    Shares points, cloud;
  };

  void divide(int axis, std::span<const Share> points, std::span<const Share> cloud);
  void sort(std::span<const Share> shares, const double* coordinate, int buckets, Shares& out);
  void match(std::span<const Share> points, std::span<const Share> cloud);

  Block z_;
  ConstBlock cloud_;

  std::vector<Level> levels_;
  Shares all_points_, whole_cloud_;
  std::vector<int> buckets_, starts_;
};

}  // namespace filterbench::feedback
