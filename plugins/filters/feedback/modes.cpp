#include "modes.hpp"

#include "filterbench/term.hpp"

namespace filterbench::feedback {

std::span<const Modes::Mode> Modes::of(const Points& cloud) {
  order_.resize(cloud.x.columns);
  std::iota(order_.begin(), order_.end(), 0);
  modes_.clear();
  divide(cloud, order_, 0);
  std::ranges::stable_sort(modes_, std::greater(), &Mode::mass);
  return modes_;
}

/// Kittler and Illingworth's (1986) threshold: the one at which a Gaussian for each side gains the most log
/// likelihood per particle over one for both. That gain is below 0 for a Gaussian, and 0 for a uniform
/// density.
Modes::Cut Modes::best_cut(const Points& cloud, std::span<const int> columns, int state) {
  constexpr int bins = 32;
  const double *x = cloud.x.row(state), *weights = cloud.weights.row(0);
  double low = infinity, high = -infinity;
  for (const int c : columns) low = std::min(low, x[c]), high = std::max(high, x[c]);
  if (high - low <= 1e-12 * abs(high) || !std::isfinite(high - low)) return {};
  const double scale = bins * (1 - 1e-9) / (high - low);
  std::array<double, bins> masses{};
  for (const int c : columns) masses[static_cast<int>((x[c] - low) * scale)] += weights[c];

  // Sums of the powers 0, 1 and 2 of the bins' numbers, up to each bin.
  alignas(Pack) std::array<std::array<double, bins>, 3> sums;
  std::array<double, 3> all{};
  for (int b = 0; b < bins; ++b) {
    sums[0][b] = all[0] += masses[b];
    sums[1][b] = all[1] += masses[b] * b;
    sums[2][b] = all[2] += masses[b] * b * b;
  }
  const auto loss = [&](Pack mass, Pack first, Pack second) {
    const Pack share = max(mass / all[0], 1e-9), inverse = 1.0 / (share * all[0]);
    return 0.5 * share * log((second * inverse - square(first * inverse) + 0.25) / square(share));
  };
  const Pack whole = loss(all[0], all[1], all[2]);
  alignas(Pack) std::array<double, bins> gains;
  for (int b = 0; b < bins; b += Pack::lanes) {
    const auto below = [&](int power) { return Pack::load(&sums[power][b]); };
    (whole - loss(below(0), below(1), below(2)) -
     loss(all[0] - below(0), all[1] - below(1), all[2] - below(2)))
        .store(&gains[b]);
  }
  // In an empty valley all cuts are alike, and the middle one is safest.
  const auto first = static_cast<int>(std::max_element(gains.begin(), gains.end() - 1) - gains.begin());
  int last = first;
  while (last + 2 < bins && masses[last + 1] == 0) ++last;
  return {gains[first], low + (0.5 * (first + last) + 1) / scale, state};
}

void Modes::divide(const Points& cloud, std::span<int> columns, int depth) {
  constexpr int deepest = 6;
  constexpr std::size_t fewest = 20;
  Cut best;
  for (int state = 0; state < cloud.x.rows && depth < deepest && columns.size() >= fewest; ++state) {
    const Cut cut = best_cut(cloud, columns, state);
    if (cut.gain > best.gain) best = cut;
  }
  // The second term is the price of another Gaussian to fit.
  if (best.gain > 0.1 + 4.0 * (cloud.x.rows + 1) / static_cast<double>(columns.size())) {
    const auto above =
        std::ranges::stable_partition(columns, [&](int c) { return cloud.x(best.state, c) < best.place; });
    divide(cloud, columns.first(columns.size() - above.size()), depth + 1);
    divide(cloud, columns.last(above.size()), depth + 1);
    return;
  }
  double mass = 0;
  for (const int c : columns) mass += cloud.weights(0, c);
  modes_.push_back({columns, mass});
}

}  // namespace filterbench::feedback
