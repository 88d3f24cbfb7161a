#include "quantile_curve.hpp"

#include <boost/math/special_functions/erf.hpp>

namespace filterbench::feedback {
namespace {

constexpr double widest_slice = 0.2, last_score = 5.6;

double score_of(double level) {
  using AsDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * level, AsDouble());
}

/// How far beyond its start a tail lies on average, given the `place` beyond which any share of it lies. This
/// is the two-point Gauss-Laguerre rule, which is exact for an exponential.
double mean_excess(auto place) {
  constexpr double root = std::numbers::sqrt2;
  return abs((2 + root) / 4 * place(std::exp(root - 2)) + (2 - root) / 4 * place(std::exp(-root - 2)) -
             place(1.0));
}

}  // namespace

QuantileCurve::QuantileCurve(int particles)
    : tail_score_(mean_excess([&](double share) { return score_of(0.5 * share / particles); })) {
  for (int i = 0; i < particles; ++i) scores_.push_back(score_of((i + 0.5) / particles));
}

void QuantileCurve::place(LineDensity& density, Block x, Margins& margins) const {
  density.place(x);
  const int last = x.columns - 1;
  const double each = 1.0 / x.columns, range = x(0, last) - x(0, 0);
  // Of the tail that ends at one level and starts `mass` further on.
  const auto excess = [&](double end, double mass) {
    return mean_excess([&](double share) { return density.quantile(end + share * mass); });
  };
  margins.tail_slopes = {excess(0, each / 2) / (range * tail_score_),
                         excess(1, -each / 2) / (range * tail_score_)};
  margins.gaps.clear();
  for (int i = 0; i < last; ++i) {
    const double low = x(0, i), high = x(0, i + 1), width = high - low;
    if (!(width > 2 * each * range)) continue;
    if (density.mass_below(high - width / 3) - density.mass_below(low + width / 3) > each / 6) continue;
    const double level = (i + 0.5) * each;
    const double share = std::clamp((density.mass_below(low + width / 2) - level) / each, 1e-6, 1 - 1e-6);
    const auto length_of = [&](double mass) {
      return std::clamp(excess(level + share * each, mass * each) / width, 1e-12, 1.0);
    };
    margins.gaps.push_back({i, share, {length_of(-share), length_of(1 - share)}});
  }
}

double QuantileCurve::density(ConstBlock x, const Margins& margins, LineDensity& out) {
  const int last = x.columns - 1;
  const double range = x(0, last) - x(0, 0), least = 1e-14 * range;
  if (range <= 0 || !std::isfinite(range)) {
    out.cells = {{x(0, 0), 1e-100, {}}};
    return 0;
  }
  // Column i + 1 is for the stretch above particle i.
  const Block slopes = slopes_.shape(2, last + 2);
  for (int i = 0; i < last; ++i) slopes(0, i + 1) = (x(0, i + 1) - x(0, i)) / (scores_[i + 1] - scores_[i]);
  const double usual = range / (2 * scores_.back());
  slopes(0, 0) = margins.tail_slopes ? range * (*margins.tail_slopes)[0] : usual;
  slopes(0, last + 1) = margins.tail_slopes ? range * (*margins.tail_slopes)[1] : usual;
  // No tail leaves a point mass.
  const auto is_tied = [&](int i) { return i >= 0 && i < last && x(0, i + 1) - x(0, i) < 1e-9 * range; };
  if (is_tied(0)) slopes(0, 0) = 0;
  if (is_tied(last - 1)) slopes(0, last + 1) = 0;
  sweep(slopes.columns, [&](Cursor at) {
    at.store(slopes, 0, max(least, at.load(slopes, 0)));
    at.store(slopes, 1, log(at.load(slopes, 0)));
  });

  out.cells.clear();
  const double end = std::max(last_score, scores_.back() + widest_slice);
  add_slices(x(0, 0) - slopes(0, 0) * (end - scores_.back()), slopes(0, 0), slopes(1, 0), -end, scores_[0],
             out);
  auto gap = margins.gaps.begin();
  for (int i = 0; i <= last; ++i) {
    const bool is_gap = gap != margins.gaps.end() && gap->below == i;
    if (is_gap && x(0, i + 1) - x(0, i) > least)
      add_gap(x(0, i), x(0, i + 1), *gap, out);
    else if (i < last && is_tied(i - 1) && !is_tied(i) && is_tied(i + 1))
      add_gap(x(0, i), x(0, i + 1), {i, 0.5, {1e-12, 1e-12}}, out);
    else
      add_slices(x(0, i), slopes(0, i + 1), slopes(1, i + 1), scores_[i], i < last ? scores_[i + 1] : end,
                 out);
    gap += is_gap ? 1 : 0;
  }
  return square(std::max(slopes(0, 0), slopes(0, last + 1)));
}

/// Where x = start + slope (z - from).
void QuantileCurve::add_slices(double start, double slope, double log_slope, double from, double to,
                               LineDensity& out) const {
  const int count = 1 + static_cast<int>((to - from) * (1 / widest_slice));
  const double step = count == 1 ? to - from : (to - from) / count;
  const auto at = [&](int k) { return -0.5 * (square(from + k * step) + log_two_pi) - log_slope; };
  for (int k = 0; k < count; ++k)
    out.cells.push_back({start + k * step * slope, step * slope, {at(k), at(k + 1), square(step) / 8}});
}

void QuantileCurve::add_gap(double low, double high, const Margins::Gap& gap, LineDensity& out) const {
  const double half = (high - low) / 2;
  for (const int side : {0, 1}) {
    const double length = gap.lengths[side] * (high - low);
    const double mass = (side == 0 ? gap.share : 1 - gap.share) / static_cast<double>(scores_.size());
    const double top = std::log(mass / (length * -std::expm1(-half / length)));
    const auto first = std::ssize(out.cells);
    for (double near = 0; near < half;) {
      const double far = std::min(half, near + 0.5 * length + 0.3 * near);
      const double at_near = top - near / length, at_far = top - far / length;
      out.cells.push_back(side == 0 ? LineDensity::Cell{low + near, far - near, {at_near, at_far}}
                                    : LineDensity::Cell{high - far, far - near, {at_far, at_near}});
      near = far;
    }
    if (side == 1) std::reverse(out.cells.begin() + first, out.cells.end());
  }
}

}  // namespace filterbench::feedback
