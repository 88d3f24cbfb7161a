#include "partition.hpp"

#include "filterbench/belief/moments.hpp"
#include "filterbench/belief/thinning.hpp"

namespace filterbench {

void Partition::of(const Points& cloud) {
  fill(labels_.shape(1, cloud.x.columns), 0);
  parts_ = {fit(cloud, 0)};
  divide(cloud, 0, 0);
}

/// The cloud with the weights of one part multiplied by `scale`, and the others 0.
Points Partition::members(const Points& cloud, int label, double scale) {
  const Block weights = weights_.shape(1, cloud.x.columns);
  sweep(weights.columns, [&](Cursor at) {
    at.store(weights, 0,
             select(at.load(labels_.block(), 0) == label, scale * at.load(cloud.weights, 0), 0.0));
  });
  return {cloud.x, weights};
}

Partition::Part Partition::fit(const Points& cloud, int label) {
  const int n = cloud.x.rows, count = cloud.x.columns;
  Part part;
  const ConstBlock weights = members(cloud, label, 1).weights;
  part.mass = sum_columns(count, [&](int c) { return Cursor{c}.load(weights, 0); });
  const Points own = members(cloud, label, 1 / part.mass);
  part.effective = effective_count(own.weights);
  for (int i = 0; i < n; ++i) part.mean.push_back(mean_of(own, i, periods_[i]));
  for_each_entry(n, Entries::all, [&](int /*entry*/, int i, int j) {
    part.factors.push_back(covariance_of(own, i, j, [&](int k) { return part.mean[k]; }, periods_));
    if (i == j) part.variances.push_back(part.factors.back());
  });
  factorise(n, part.factors);
  return part;
}

/// The state with the least kurtosis less squared skewness, which is 3 for a Gaussian and 1 for two points.
int Partition::least_gaussian_state(const Points& cloud, const Part& part, int label) {
  const Points own = members(cloud, label, 1 / part.mass);
  std::pair best{infinity, 0};
  for (int i = 0; i < cloud.x.rows; ++i) {
    if (!part.varies(i)) continue;
    const double scale = 1 / std::sqrt(part.variances[i]);
    const auto moment = [&](auto power) {
      return sum_columns(cloud.x.columns, [&](int c) {
        const Cursor at{c};
        return at.load(own.weights, 0) * power(scale * wrap(at.load(own.x, i) - part.mean[i], periods_[i]));
      });
    };
    const double skewness = moment([](Pack z) { return z * square(z); });
    best = std::min(best, {moment([](Pack z) { return square(square(z)); }) - square(skewness), i});
  }
  return best.second;
}

/// Cuts a part at its mean. The half above gets a new label.
void Partition::divide(const Points& cloud, int label, int depth) {
  constexpr int deepest = 5;
  const int n = cloud.x.rows, added = static_cast<int>(parts_.size());
  const double fewest = 5.0 * (n + 1);
  const Part whole = parts_[label];
  if (depth == deepest || !(whole.effective >= 2 * fewest)) return;
  const int state = least_gaussian_state(cloud, whole, label);
  const Block labels = labels_.block();
  const auto relabel = [&](int from, int to, auto is_moved) {
    sweep(labels.columns, [&](Cursor at) {
      const Pack old = at.load(labels, 0);
      at.store(labels, 0, select(old == from && is_moved(at), to, old));
    });
  };
  relabel(label, added, [&](Cursor at) {
    return wrap(at.load(cloud.x, state) - whole.mean[state], periods_[state]) > 0.0;
  });
  const std::array halves{fit(cloud, label), fit(cloud, added)};

  // The gain in log likelihood per particle: -0.19 for a Gaussian, 0 for a uniform density.
  double gain = 0;
  for (const Part& half : halves) {
    const double share = half.mass / whole.mass;
    gain += half.effective >= fewest ? share * std::log(share) : -infinity;
    for (int i = 0; i < n; ++i) {
      const double floor = 1e-12 * whole.variances[i] + 1e-24 * square(whole.mean[i]) + 1e-300;
      gain +=
          0.5 * share * std::log((whole.factors[lower(i, i)] + floor) / (half.factors[lower(i, i)] + floor));
    }
  }
  if (!(gain > -0.08)) return relabel(added, label, [](Cursor) { return Pack(0.0) == 0.0; });
  parts_[label] = halves[0];
  parts_.push_back(halves[1]);
  divide(cloud, label, depth + 1);
  divide(cloud, added, depth + 1);
}

}  // namespace filterbench
