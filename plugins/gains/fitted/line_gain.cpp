#include "line_gain.hpp"

#include <numeric>

namespace filterbench {

LineGain::LineGain(const Eigen::VectorXd& x) : low_(x.minCoeff()), high_(x.maxCoeff()) {
  constexpr double margin = 0.25;  // of the range, on each side, for the tails' flux
  origin_ = low_ - margin * (high_ - low_);
  spacing_ = (1 + 2 * margin) * (high_ - low_) / (line_nodes - 1);
  counts_ = spread(x, Eigen::VectorXd::Ones(x.size()));
  densities_ = fit_line_densities(counts_);
}

LineValues LineGain::spread(const Eigen::VectorXd& x, const Eigen::VectorXd& values) const {
  LineValues sums = LineValues::Zero();
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    const double place = (x[i] - origin_) / spacing_;
    const auto node = static_cast<int>(place);
    sums[node] += (node + 1 - place) * values[i];
    sums[node + 1] += (place - node) * values[i];
  }
  return sums;
}

LineValues LineGain::tabulate(const Eigen::VectorXd& x, const Eigen::VectorXd& values) const {
  LineValues table = spread(x, values) / counts_;
  int previous = -1;
  for (int node = 0; node < line_nodes; ++node) {
    if (counts_[node] == 0) continue;
    for (int gap = previous + 1; gap < node; ++gap) {
      table[gap] = previous < 0
                       ? table[node]
                       : std::lerp(table[previous], table[node], 1.0 * (gap - previous) / (node - previous));
    }
    previous = node;
  }
  table.tail(line_nodes - previous).setConstant(table[previous]);
  return table;
}

LineValues LineGain::solve(const LineValues& forcing) const {
  double best = -std::numeric_limits<double>::infinity(), total = 0;
  for (const LineDensity& density : densities_) best = std::max(best, density.evidence);
  LineValues gain = LineValues::Zero();
  for (const auto& [masses, evidence] : densities_) {
    const double weight = std::exp(0.5 * (evidence - best));
    if (weight < 1e-3) continue;
    // Each half integrates from its own tail, which avoids cancellation.
    const LineValues source = masses * (forcing - (masses * forcing).sum() / masses.sum());
    LineValues left, right, mass_so_far;
    std::partial_sum(source.begin(), source.end(), left.begin());
    std::partial_sum(std::reverse_iterator(source.end()), std::reverse_iterator(source.begin()),
                     std::reverse_iterator(right.end()));
    std::partial_sum(masses.begin(), masses.end(), mass_so_far.begin());
    const LineValues flux = (mass_so_far < 0.5).select(0.5 * source - left, right - 0.5 * source);
    gain += weight * spacing_ * flux / (masses + 1e-12);
    total += weight;
  }
  return gain / total;
}

double LineGain::mean_square(const LineValues& table) const {
  if (densities_.empty()) return std::numeric_limits<double>::quiet_NaN();
  const LineValues& masses = std::ranges::max_element(densities_, {}, &LineDensity::evidence)->masses;
  return (nodes() >= low_ && nodes() <= high_).select(masses * table.square(), 0).sum();
}

double LineGain::read(const LineValues& table, double x) const {
  const double place = (std::min(high_, std::max(low_, x)) - origin_) / spacing_;
  const auto node = static_cast<int>(place);
  return table[node] + (place - node) * (table[node + 1] - table[node]);
}

}  // namespace filterbench
