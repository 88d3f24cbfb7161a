#include "cell_map.hpp"

#include <numeric>

namespace filterbench::feedback {

namespace {

/// A cell has this many points for each axis, and as many again.
constexpr double points_per_axis = 4;

}  // namespace

void CellMap::apply(Block z, const Points& cloud) {
  z_ = z;
  cloud_ = cloud.x;

  if (z.rows == 0) return;
  levels_.resize(z.rows);
  all_points_.resize(z.columns);
  whole_cloud_.clear();
  for (int c = 0; c < z.columns; ++c) all_points_[c] = {c, 1};
  for (int c = 0; c < cloud.x.columns; ++c) {
    if (cloud.weights(0, c) > 0) whole_cloud_.push_back({c, cloud.weights(0, c) * z.columns});
  }
  divide(0, all_points_, whole_cloud_);
}

/// By counting. The order within a bucket only blurs the cells' edges, and those of the points and the cloud
/// alike.
void CellMap::sort(std::span<const Share> shares, const double* coordinate, int buckets, Shares& out) {
  const auto count = static_cast<int>(shares.size());
  buckets_.resize(count);
  starts_.assign(buckets + 2, 0);
  for (int i = 0; i < count; ++i) {
    const double z = coordinate[shares[i].column];
    buckets_[i] = static_cast<int>(buckets * (0.5 + 0.5 * z / (1 + abs(z))));
    ++starts_[buckets_[i] + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  out.resize(count);
  for (int i = 0; i < count; ++i) out[starts_[buckets_[i]]++] = shares[i];
}

void CellMap::divide(int axis, std::span<const Share> points, std::span<const Share> cloud) {
  const int axes = z_.rows, count = static_cast<int>(points.size());
  const double cells = count / (points_per_axis * (axes + 1));
  if (axis == axes || cells < 1.5) return match(points, cloud);
  const int slabs = std::max(2, static_cast<int>(std::round(std::pow(cells, 1.0 / (axes - axis)))));
  Level& level = levels_[axis];
  sort(points, z_.row(axis), 2 * count, level.points);
  sort(cloud, cloud_.row(axis), 2 * count, level.cloud);
  auto next = level.cloud.begin();
  for (int slab = 0, first = 0; slab < slabs; ++slab) {
    const int end = static_cast<int>(std::int64_t{count} * (slab + 1) / slabs);
    const auto start = next;
    double wanted = end - first;
    while (next + 1 < level.cloud.end() && (next->mass < wanted || end == count)) wanted -= (next++)->mass;
    // The share on the edge is divided.
    const double rest = std::max(0.0, next->mass - wanted);
    next->mass = std::max(wanted, 1e-300);
    divide(axis + 1, std::span(level.points).subspan(first, end - first), {start, next + 1});
    next->mass = rest;
    first = end;
  }
}

[[gnu::flatten]] void CellMap::match(std::span<const Share> points, std::span<const Share> cloud) {
  with_size<3>(z_.rows, [&](auto n) {
    auto gap = small<double>(n);
    const auto moments_of = [&](std::span<const Share> shares, ConstBlock x) {
      std::pair moments{zeros<double>(n), zeros<double>(triangle(n))};
      auto& mean = moments.first;
      auto& factors = moments.second;
      const int origin = shares[shares.size() / 2].column;
      double total = 0;
      for (const Share& share : shares) {
        total += share.mass;
        repeat(n, [&](int i) {
          gap[i] = x(i, share.column) - x(i, origin);
          mean[i] += share.mass * gap[i];
          repeat(n, 0, i + 1, [&](int j) { factors[lower(i, j)] += share.mass * gap[i] * gap[j]; });
        });
      }
      repeat(n, [&](int i) {
        mean[i] /= total;
        repeat(n, 0, i + 1,
               [&](int j) { factors[lower(i, j)] = factors[lower(i, j)] / total - mean[i] * mean[j]; });
      });
      repeat(n, [&](int i) { mean[i] += x(i, origin), factors[lower(i, i)] += 1e-12; });
      factorise(n, factors);
      return moments;
    };
    const auto from = moments_of(points, z_), to = moments_of(cloud, cloud_);
    auto stretch = small<double>(n);
    repeat(n, [&](int i) {
      stretch[i] = std::sqrt(to.second[lower(i, i)] * inverse_or_zero(from.second[lower(i, i)]));
    });
    for (const Share& point : points) {
      repeat(n, [&](int i) { gap[i] = z_(i, point.column) - from.first[i]; });
      decorrelate(n, from.second, gap);
      repeat(n, [&](int i) {
        double place = to.first[i] + (gap[i] *= stretch[i]);
        repeat(n, 0, i, [&](int j) { place += to.second[lower(i, j)] * gap[j]; });
        z_(i, point.column) = place;
      });
    }
  });
}

}  // namespace filterbench::feedback
