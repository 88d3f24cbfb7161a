#include "unwrapping.hpp"

namespace filterbench::sigma_points {

void Unwrapping::apply(const Map& map, const Step& step, Periods periods, const Images& images) {
  if (std::ranges::all_of(periods, [](Period period) { return period == 0; })) return;
  const int outputs = images.values.rows, columns = images.columns;
  map.evaluate(step, images.point(0), values_.shape(outputs, columns),
               jacobians_.shape(outputs * images.points.rows, columns));
  strides_.shape(1, columns);
  for (int point = 1; point * columns < images.points.columns; ++point) {
    if (const int strides = plan_strides(periods, images, point); strides > 1)
      follow(map, step, periods, images, point, strides);
  }
}

/// Unwraps the images that the centre's tangent predicts, or that lie within a quarter turn by both the
/// tangent and their value. The others get a stride for each quarter turn; returns the most strides.
int Unwrapping::plan_strides(Periods periods, const Images& images, int point) {
  constexpr double most_strides = 64;
  const int n = images.points.rows;
  const Block x = images.point(point), value = images.value(point), jacobians = jacobians_.block();
  Pack most = 1.0;
  sweep(images.columns, [&](Cursor at) {
    Pack strides = 1.0;
    for (int i = 0; i < value.rows; ++i) {
      const Period period = periods[i];
      if (period == 0) continue;
      Pack tangent = 0.0, travel = 0.0;  // the states' shares may cancel at the centre and not beyond it
      for (int j = 0; j < n; ++j) {
        const Pack share = at.load(jacobians, i * n + j) * (at.load(x, j) - at.load(images.points, j));
        tangent += share;
        travel += abs(share);
      }
      const Pack gap = at.load(value, i) - at.load(images.values, i);
      const Mask is_linear = abs(wrap(gap - tangent, period)) < 1e-7 * period;
      const Pack turns = nearest_integer((gap - select(is_linear, tangent, 0.0)) * period.inverse);
      at.add(value, i, -period.length * turns);
      const Pack quarters = 4 * period.inverse * max(abs(gap - period.length * turns), travel);
      strides = max(strides, select(is_linear, 1.0, min(floor(quarters) + 1.0, most_strides)));
    }
    at.store(strides_.block(), 0, strides);
    most = max(most, strides);
  });
  return static_cast<int>(max_of_lanes(most));
}

/// Each column takes its own number of strides, so that it does not depend on its neighbours.
void Unwrapping::follow(const Map& map, const Step& step, Periods periods, const Images& images, int point,
                        int strides) {
  const Block x = images.point(point), value = images.value(point), own = strides_.block();
  const Block reached = reached_.assign(images.value(0)), waypoints = waypoints_.shape(x.rows, x.columns);
  const auto advance = [&](ConstBlock from, Block to, auto is_due) {
    sweep(x.columns, [&](Cursor at) {
      for (int i = 0; i < value.rows; ++i) {
        const Pack turns = nearest_integer((at.load(from, i) - at.load(reached, i)) * periods[i].inverse);
        const Mask counts = is_due(at.load(own, 0)) && abs(turns) < infinity;
        at.store(to, i, select(counts, at.load(from, i) - periods[i].length * turns, at.load(to, i)));
      }
    });
  };
  for (int stride = 1; stride < strides; ++stride) {
    sweep(x.columns, [&](Cursor at) {
      const Pack fraction = min(stride / at.load(own, 0), 1.0);
      for (int j = 0; j < x.rows; ++j) {
        const Pack centre = at.load(images.points, j);
        at.store(waypoints, j, centre + fraction * (at.load(x, j) - centre));
      }
    });
    map.evaluate(step, waypoints, values_.block(), {});
    advance(values_.block(), reached, [&](Pack needed) { return needed > stride; });
  }
  advance(value, value, [](Pack needed) { return needed > 1.0; });
}

}  // namespace filterbench::sigma_points
