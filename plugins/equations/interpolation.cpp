#include "interpolation.hpp"

#include <bit>

namespace filterbench::equations {
namespace {

Expression stored_at(Expression place) { return place.graph->apply(Op::stored, place); }

/// From the two chords at an end, the outer one first, and the widths of their cells.
double end_slope(double outer, double inner, double outer_width, double inner_width) {
  const double parabola = outer + (outer - inner) * outer_width / (outer_width + inner_width);
  return outer > 0 ? std::clamp(parabola, 0.0, 3 * outer) : std::clamp(parabola, 3 * outer, 0.0);
}

/// The slope along one axis at every node: a weighted harmonic mean of the chords beside it.
std::vector<double> monotone_slopes(const std::vector<double>& values, const std::vector<double>& knots,
                                    int stride) {
  const auto n = static_cast<int>(knots.size());
  std::vector<double> slopes;
  for (int node = 0; node < std::ssize(values); ++node) {
    const int i = node / stride % n;
    const auto width = [&](int cell) { return knots[i + cell + 1] - knots[i + cell]; };
    const auto chord = [&](int cell) {
      return (values[node + (cell + 1) * stride] - values[node + cell * stride]) / width(cell);
    };
    if (i == 0 || i == n - 1) {
      const int outer = i == 0 ? 0 : -1, inner = n == 2 ? outer : i == 0 ? 1 : -2;
      slopes.push_back(end_slope(chord(outer), chord(inner), width(outer), width(inner)));
    } else {
      const double left = 2 * width(0) + width(-1), right = width(0) + 2 * width(-1);
      slopes.push_back(chord(-1) * chord(0) > 0 ? (left + right) / (left / chord(-1) + right / chord(0)) : 0);
    }
  }
  return slopes;
}

}  // namespace

Interpolant::Interpolant(Graph& graph, const Samples& samples, Degree degree, Outside outside)
    : degree_(degree), outside_(outside) {
  std::vector<std::vector<double>> arrays{samples.values};
  auto stride = static_cast<int>(samples.values.size());
  for (const std::vector<double>& knots : samples.axes) {
    const auto count = static_cast<int>(knots.size());
    std::vector<double> starts(knots.begin(), knots.end() - 1);
    starts.resize(std::bit_ceil(starts.size()), std::numeric_limits<double>::infinity());
    stride /= count;
    axes_.push_back({graph.store(knots), graph.store(starts), count, stride, knots.front(), knots.back()});
    for (std::size_t i = 0, before = arrays.size(); i < before && degree == cubic; ++i)
      arrays.push_back(monotone_slopes(arrays[i], knots, stride));
  }
  for (const std::vector<double>& array : arrays) arrays_.push_back(graph.store(array));
}

Expression Interpolant::operator()(std::span<const Expression> point) const {
  return along(point, 0, point[0].graph->constant(0), 0);
}

/// By bisection, which takes the same steps in every lane.
Expression Interpolant::cell_of(const Axis& axis, Expression x) {
  Expression place = x.graph->constant(axis.starts);
  for (unsigned step = std::bit_ceil(static_cast<unsigned>(axis.count - 1)) / 2; step > 0; step /= 2)
    place = place + step * binary(Op::less_or_equal, stored_at(place + step), x);
  return place - axis.starts;
}

/// Interpolates an array along the axes from `axis` on, at the `node` that the earlier axes have chosen.
Expression Interpolant::along(std::span<const Expression> point, std::size_t axis, Expression node,
                              std::size_t slopes) const {
  if (axis == axes_.size()) return stored_at(node + arrays_[slopes]);
  const Axis& grid = axes_[axis];
  Graph& graph = *node.graph;
  const Expression x = point[axis];
  const Expression inside =
      select(x < grid.low, graph.constant(grid.low), select(grid.high < x, graph.constant(grid.high), x));
  const Expression cell = cell_of(grid, inside), start = stored_at(cell + grid.knots);
  const Expression width = stored_at(cell + (grid.knots + 1)) - start;
  const auto at_end = [&](int end, std::size_t array) {
    return along(point, axis + 1, node + cell * grid.stride + end * grid.stride, array);
  };
  const Expression first = at_end(0, slopes), rise = at_end(1, slopes) - first;
  if (degree_ == linear) return first + rise * (((outside_ == hold ? inside : x) - start) / width);

  const std::size_t sloped = slopes | (std::size_t{1} << axis);
  const Expression leaving = at_end(0, sloped), arriving = at_end(1, sloped), s = (inside - start) / width;
  const Expression bend = (1.0 - s) * (width * leaving - rise) + s * (rise - width * arriving);
  const Expression hermite = first + s * (rise + (1.0 - s) * bend);
  return outside_ == hold ? hermite : hermite + (x - inside) * select(x < grid.low, leaving, arriving);
}

}  // namespace filterbench::equations
