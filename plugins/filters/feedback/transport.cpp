#include "transport.hpp"

#include "filterbench/belief/thinning.hpp"
#include "normality.hpp"
#include "rows.hpp"

namespace filterbench::feedback {
namespace {

/// Fewer points say too little of a covariance.
int fewest_for(int states) { return 2 * (states + 1); }

}  // namespace

Transport::Result Transport::move(Block cloud, ConstBlock weights, Block out, Random& random,
                                  const Shaping::Renewal& renewal) {
  for (int i = 0; i < cloud.rows; ++i) {
    if (!std::isfinite(mean_of({cloud, weights}, i, 0))) return fill(out, not_a_number), Result();
    if (periods_[i] != 0) CloudFrame::cut_open(cloud.row_range(i, 1), periods_[i]);
  }
  Result result;
  // Rounding the masses at a random offset leaves each count right on average.
  double reached = random.uniform();
  int placed = 0;
  for (const Modes::Mode& mode : modes_.of({cloud, weights})) {
    reached += mode.mass * out.columns * (1 + 1e-9);
    const int count = std::min(static_cast<int>(reached), out.columns) - placed;
    if (count == 0) continue;
    const Block moved = moved_.shape(out.rows, count);
    const Members members = members_of({cloud, weights}, mode, out.columns, count);
    if (placed > 0 && std::min<double>(members.effective, count) < fewest_for(out.rows))
      add_arrivals(members, moved, random);
    else
      result.maps += shape(members, placed == 0 ? heaviest_ : lighter_, moved, random, renewal);
    for (int i = 0; i < out.rows; ++i) std::copy_n(moved.row(i), count, out.row(i) + placed);
    placed += count;
    ++result.modes;
  }
  return result;
}

void Transport::match_moments(Block cloud, ConstBlock weights, Block out) {
  whole_.fit(cloud, weights);
  const Block z = z_.shape(whole_.dimension(), out.columns);
  whole_.to_frame(cloud.column_range(0, out.columns), z);
  shaping_.match_moments(z);
  whole_.from_frame(z, out);
}

/// The more states, the more noise weights add, and so the stronger the evidence that they need.
bool Transport::is_normal(Block cloud, ConstBlock weights, int draws) {
  whole_.fit(cloud, weights);
  const Block z = target_.shape(whole_.dimension(), cloud.columns);
  whole_.to_frame(cloud, z);
  return z.rows == 0 || departure_from_normal(z, draws) < 1 + 0.5 * z.rows;
}

/// Of the mode's own particles, the heaviest stay.
Transport::Members Transport::members_of(const Points& cloud, const Modes::Mode& mode, int particles,
                                         int places) {
  std::vector<int>& columns = chosen_.sources;
  columns.assign(mode.columns.begin(), mode.columns.end());
  const auto own = static_cast<int>(std::ranges::lower_bound(columns, particles) - columns.begin());
  const int staying = std::min(places, own), size = static_cast<int>(columns.size());
  std::nth_element(columns.begin(), columns.begin() + staying, columns.begin() + own, [&](int a, int b) {
    return std::pair(cloud.weights(0, a), b) > std::pair(cloud.weights(0, b), a);
  });
  const Block x = members_.shape(cloud.x.rows, size), weights = weights_.shape(1, size);
  chosen_.gather(cloud.x, x);
  chosen_.gather(cloud.weights, weights);
  rows::scale(weights, 0, 1 / mode.mass);
  return {x, weights, staying, effective_count(weights)};
}

int Transport::shape(const Members& members, CloudFrame& frame, Block out, Random& random,
                     const Shaping::Renewal& renewal) {
  frame.fit(members.x, members.weights);
  const int d = frame.dimension();
  const Block target = target_.shape(d, members.x.columns), z = z_.shape(d, out.columns);
  frame.to_frame(members.x, target);
  const Block natives = natives_.assign(target.column_range(0, members.staying));
  if (members.staying >= fewest_for(d)) shaping_.match_moments(natives);
  if (members.staying < out.columns) random.normal(z);  // where the arrivals land
  for (int i = 0; i < d; ++i) std::copy_n(natives.row(i), members.staying, z.row(i));
  const int maps = shaping_.match_shape(z, target, members.weights, random);
  shaping_.renew(z, target, members.effective, renewal, random);
  frame.from_frame(z, out);
  return maps + 2;
}

/// A mode too small to shape keeps its particles where they are. Arrivals land about its mean, half as far
/// apart as the heaviest mode's particles.
void Transport::add_arrivals(const Members& members, Block out, Random& random) {
  const Block z = z_.shape(heaviest_.dimension(), out.columns);
  random.normal(z);
  heaviest_.from_frame(z, out);
  for (int i = 0; i < out.rows; ++i) {
    const double mean = mean_of({members.x, members.weights}, i, 0), origin = heaviest_.mean(i);
    sweep(out.columns, [&](Cursor at) { at.store(out, i, mean + 0.5 * (at.load(out, i) - origin)); });
    std::copy_n(members.x.row(i), members.staying, out.row(i));
  }
}

}  // namespace filterbench::feedback
