#include "marginal_map.hpp"

namespace filterbench::feedback {
namespace {

constexpr double reach = 5;  // of the bins, in deviations
/// So many points' mass, spread over the bins of both histograms, keeps the map near the identity where the
/// points are too few to tell.
constexpr double background_points = 20;

}  // namespace

/// Each point is shared between two nodes, and `out[k]` is the mass of the nodes up to k.
void MarginalMap::find_distribution(ConstBlock x, auto weight, double background, std::vector<double>& out) {
  const Block places = places_.shape(1, x.columns);
  const double scale = bins_ / (2 * reach), last = bins_ - 1e-9;
  sweep(x.columns,
        [&](Cursor at) { at.store(places, 0, min(last, max(0.0, (at.load(x, 0) + reach) * scale))); });
  nodes_.assign(places.data, places.data + x.columns);
  sums_.assign(2 * static_cast<std::size_t>(bins_ + 1), 0);
  for (int c = 0; c < x.columns; ++c) {
    double* sums = &sums_[2 * static_cast<std::size_t>(nodes_[c])];
    const double mass = weight(c), moment = mass * places(0, c);
    sums[0] += mass;
    sums[1] += moment;
  }
  out.resize(bins_ + 1);
  double below = 0;
  for (std::size_t k = 0; k < out.size(); ++k) {
    below += sums_[2 * k] + background / bins_;
    out[k] = below - (sums_[2 * k + 1] - static_cast<double>(k) * sums_[2 * k]);
  }
}

void MarginalMap::apply(Block z, const Points& cloud) {
  bins_ = static_cast<int>(5 * reach * std::pow(z.columns, 0.2));
  const double each = 1.0 / z.columns, *weights = cloud.weights.data;
  find_distribution(cloud.x, [=](int c) { return weights[c]; }, background_points * each, wanted_);
  find_distribution(z, [=](int) { return each; }, background_points * each, own_);
  // Entry k + 1 is the move of the place half way between nodes k and k + 1.
  shifts_.resize(bins_ + 2);
  for (int k = 0, j = 0; k <= bins_; ++k) {
    while (j + 1 < bins_ && wanted_[j + 1] < own_[k]) ++j;
    const double reached = j + (own_[k] - wanted_[j]) / (wanted_[j + 1] - wanted_[j]);
    shifts_[k + 1] = (std::clamp<double>(reached, 0, bins_) - k) * (2 * reach / bins_);
  }
  shifts_[0] = shifts_[1];
  const double* __restrict places = places_.block().data, * __restrict shifts = shifts_.data();
  double* __restrict moved = z.data;
  for (int c = 0; c < z.columns; ++c) {
    const double place = places[c] + 0.5;
    const auto k = static_cast<int>(place);
    moved[c] += shifts[k] + (place - k) * (shifts[k + 1] - shifts[k]);
  }
}

}  // namespace filterbench::feedback
