#include "line_density.hpp"

#include <ranges>

#include "filterbench/belief/weights.hpp"

namespace filterbench::feedback {
namespace {

/// Stands for the logarithm of 0, so that differences stay finite.
constexpr double impossible = -1e100;
constexpr int most_halvings = 60, most_open_cells = 1 << 15;

double possible(double log_value) { return log_value > impossible ? log_value : impossible; }

/// Under a density that falls by `fall` nats across a cell, how far across it holds this share of its mass.
template <class T>
T reach_of_share(T share, T fall) {
  using std::max, std::min;
  fall = max(fall, T(1e-5));
  return min(-log(1.0 - share * (1.0 - exp(-fall))) / fall, T(1.0));
}

double total_of(ConstBlock masses) {
  return sum_columns(masses.columns, [&](int c) { return Cursor{c}.load(masses, 0); });
}

}  // namespace

void LineDensity::add_tails(double variance) {
  const double deviation = std::sqrt(variance);
  const auto continued = [&](auto from_edge, double side) {
    const Cell& edge = from_edge.front();
    const Arc& arc = edge.log_density;
    // The slope is taken over a stretch, since a sum of kernels has ripples.
    double stretch = 0, rise = 0;
    for (const Cell& cell : from_edge) {
      stretch += cell.width;
      rise = side > 0 ? cell.log_density.left - arc.right : cell.log_density.right - arc.left;
      if (stretch > deviation || rise > 4) break;
    }
    const double slope = std::min(0.0, -rise / stretch - 0.5 * stretch / variance);
    const auto at = [&](double distance) {
      return (side > 0 ? arc.right : arc.left) + slope * distance - 0.5 * square(distance) / variance;
    };
    std::array<Cell, 5> tail{};
    const double origin = edge.start + (side > 0 ? edge.width : 0);
    double near = 0, far = deviation;
    for (Cell& cell : tail) {
      const double bend = square(far - near) / (8 * variance);
      cell = side > 0 ? Cell{origin + near, far - near, {at(near), at(far), bend}}
                      : Cell{origin - far, far - near, {at(far), at(near), bend}};
      near = std::exchange(far, 6 * far);
    }
    return tail;
  };
  const auto below = continued(std::views::all(cells), -1), above = continued(std::views::reverse(cells), 1);
  cells.insert(cells.begin(), below.rbegin(), below.rend());
  cells.insert(cells.end(), above.begin(), above.end());
}

/// Each cell's mass, and then a bound on how much of it the parabola may misplace, both over e^`log_scale`,
/// which is first raised to the highest of these densities.
ConstBlock LineDensity::weigh(std::span<const Cell> some, double& log_scale) {
  const Block rows = masses_.shape(4, static_cast<int>(some.size()));
  for (int c = 0; c < rows.columns; ++c) {
    const Arc& arc = some[c].log_density;
    rows(0, c) = some[c].width;
    rows(1, c) = std::max(arc.left, arc.right);
    rows(2, c) = abs(arc.right - arc.left);
    rows(3, c) = arc.bend;
    log_scale = std::max({log_scale, rows(1, c), arc.middle()});
  }
  sweep(rows.columns, [&](Cursor at) {
    const Pack width = at.load(rows, 0), top = at.load(rows, 1) - log_scale, bend = at.load(rows, 3);
    const Pack fall = max(at.load(rows, 2), 1e-5), lift = min(max(bend, -1.0), 1.0);
    // Under a steep exponential the mass lies near one end, where the parabola meets its chord.
    const Pack mean_lift = lift * (2.0 / 3) / (1.0 + square(fall) / (60.0 + 6.0 * fall));
    at.store(rows, 0, width * exp(top + mean_lift) * (1.0 - exp(-fall)) / fall);
    const Pack peak = top + square(max(4.0 * bend - fall, 0.0)) / (8.0 * max(bend, 1e-300));
    at.store(rows, 1, width * exp(min(peak, 0.0)) * min(square(bend) + 0.05 * abs(bend), 1.0));
  });
  return rows.row_range(0, 2);
}

LineDensity::Update LineDensity::condition(const Likelihood& likelihood, double tolerance) {
  const Block edges = nodes_.shape(1, static_cast<int>(cells.size()) + 1);
  for (int c = 0; c < std::ssize(cells); ++c) edges(0, c) = cells[c].start;
  edges(0, edges.columns - 1) = cells.back().start + cells.back().width;
  const ConstBlock at_edges = likelihood(edges);
  open_.clear();
  for (int c = 0; c < std::ssize(cells); ++c)
    open_.push_back({cells[c], {possible(at_edges(0, c)), possible(at_edges(0, c + 1))}});

  cells.clear();
  double log_scale = 2 * impossible, closed_mass = 0;
  bool is_resolved = true;
  for (int round = 0; !open_.empty(); ++round) {
    const Block middles = nodes_.shape(1, static_cast<int>(open_.size()));
    for (int c = 0; c < middles.columns; ++c) middles(0, c) = open_[c].prior.start + open_[c].prior.width / 2;
    const ConstBlock at_middles = likelihood(middles);
    products_.clear();
    for (int c = 0; c < middles.columns; ++c) {
      auto& [prior, own] = open_[c];
      own.bend = possible(at_middles(0, c)) - own.middle();
      products_.push_back({prior.start, prior.width, prior.log_density + own});
    }
    const double old_scale = log_scale;
    const ConstBlock masses = weigh(products_, log_scale);
    closed_mass *= std::exp(old_scale - log_scale);
    const double allowed = tolerance * (closed_mass + total_of(masses));
    const bool is_last = round == most_halvings || middles.columns > most_open_cells;
    const auto earlier = std::ssize(cells);
    halves_.clear();
    for (int c = 0; c < middles.columns; ++c) {
      if (masses(1, c) <= allowed || is_last) {
        is_resolved = is_resolved && masses(1, c) <= allowed;
        closed_mass += masses(0, c);
        cells.push_back(products_[c]);
        continue;
      }
      const auto& [start, width, prior] = open_[c].prior;
      const Arc& own = open_[c].likelihood;
      const double middle = possible(at_middles(0, c));
      halves_.push_back(
          {{start, width / 2, {prior.left, prior.middle(), prior.bend / 4}}, {own.left, middle}});
      halves_.push_back(
          {{middles(0, c), width / 2, {prior.middle(), prior.right, prior.bend / 4}}, {middle, own.right}});
    }
    std::ranges::inplace_merge(cells, cells.begin() + earlier, {}, &Cell::start);
    std::swap(open_, halves_);
  }
  return {log_scale > impossible / 4 ? log_scale + std::log(closed_mass) : -infinity, is_resolved};
}

void LineDensity::place(Block x) {
  double log_scale = 2 * impossible;
  const ConstBlock masses = weigh(cells, log_scale);
  const double scale = 1 / total_of(masses);
  below_.assign(masses.columns + 1, 0);
  for (int c = 0; c < masses.columns; ++c) below_[c + 1] = below_[c] + scale * masses(0, c);

  const Block rows = shares_.shape(3, x.columns);
  for (int i = 0, c = 0; i < x.columns; ++i) {
    const double level = (i + 0.5) / x.columns;
    while (c + 1 < masses.columns && below_[c + 1] < level) ++c;
    const Descent descent = descent_to(c, level);
    x(0, i) = descent.top;
    rows(0, i) = descent.length;
    rows(1, i) = descent.share;
    rows(2, i) = descent.fall;
  }
  sweep(x.columns, [&](Cursor at) {
    at.add(x, 0, at.load(rows, 0) * reach_of_share(at.load(rows, 1), at.load(rows, 2)));
  });
}

LineDensity::Descent LineDensity::descent_to(int cell, double level) const {
  const auto& [start, width, arc] = cells[cell];
  const double share = (level - below_[cell]) / (below_[cell + 1] - below_[cell]);
  return arc.right > arc.left ? Descent{start + width, -width, arc.right - arc.left, 1 - share}
                              : Descent{start, width, arc.left - arc.right, share};
}

double LineDensity::quantile(double level) const {
  const auto end = std::lower_bound(below_.begin() + 1, below_.end() - 1, level);
  const Descent descent = descent_to(static_cast<int>(end - below_.begin()) - 1, level);
  return descent.top + descent.length * reach_of_share(descent.share, descent.fall);
}

double LineDensity::mass_below(double x) const {
  const auto c =
      std::ranges::upper_bound(cells.begin() + 1, cells.end(), x, {}, &Cell::start) - cells.begin() - 1;
  const Descent descent = descent_to(static_cast<int>(c), 0);
  const double fall = std::max(descent.fall, 1e-5),
               share = std::expm1(-fall * std::clamp((x - descent.top) / descent.length, 0.0, 1.0)) /
                       std::expm1(-fall);
  return std::lerp(below_[c], below_[c + 1], descent.length > 0 ? share : 1 - share);
}

void LineDensity::as_kernels(std::vector<Kernel>& out) {
  double log_scale = 2 * impossible;
  const ConstBlock masses = weigh(cells, log_scale);
  const double scale = 1 / total_of(masses);
  out.resize(cells.size());
  for (int c = 0; c < masses.columns; ++c) {
    const auto& [start, width, arc] = cells[c];
    // Series for an exponential that rises by a few nats at most.
    const double rise = std::clamp(arc.right - arc.left, -3.0, 3.0);
    out[c] = {scale * masses(0, c), start + width * (0.5 + rise * (1.0 / 12 - square(rise) / 720)),
              square(width) * (1.0 / 12 - square(rise) / 240)};
  }
}

}  // namespace filterbench::feedback
