#include "kernel_sum.hpp"

#include "filterbench/belief/moments.hpp"

namespace filterbench::feedback {
namespace {

constexpr double most_nodes = 4096;
constexpr double nodes_per_deviation = 2.5;
/// A kernel reaches as far as its mass per deviation exceeds e^-this.
constexpr double reach_in_nats = 22;

}  // namespace

void KernelSum::clear() {
  kernels_.clear();
  mass_ = 0;
  spacing_ = infinity;
}

void KernelSum::add(std::span<const Kernel> kernels) {
  const std::size_t first = kernels_.size();
  // Neighbours within half a deviation become one kernel with their moments, which are summed about the
  // first.
  Kernel anchor{0, not_a_number, 0}, sums{};
  const auto close = [&] {
    if (!(sums.mass > 0)) return;
    const double shift = sums.centre / sums.mass;
    kernels_.push_back({sums.mass, anchor.centre + shift, sums.variance / sums.mass - square(shift)});
  };
  for (const Kernel& kernel : kernels) {
    if (!std::isfinite(kernel.centre + kernel.variance)) continue;
    const bool is_near = square(kernel.centre - anchor.centre) < 0.25 * anchor.variance &&
                         abs(kernel.variance - anchor.variance) < 0.3 * anchor.variance;
    if (!is_near) {
      close();
      anchor = kernel;
      sums = {};
    }
    const double gap = kernel.centre - anchor.centre;
    sums = {sums.mass + kernel.mass, sums.centre + kernel.mass * gap,
            sums.variance + kernel.mass * (kernel.variance + square(gap))};
  }
  close();

  double mass = 0, log_variance = 0;
  for (const Kernel& kernel : std::span(kernels_).subspan(first)) {
    mass += kernel.mass;
    log_variance += kernel.mass * std::log(kernel.variance);
  }
  mass_ += mass;
  if (mass > 0) spacing_ = std::min(spacing_, std::exp(0.5 * log_variance / mass) / nodes_per_deviation);
}

bool KernelSum::tabulate() {
  const auto reach_of = [](const Kernel& kernel, double nats) {
    return std::sqrt(2 * kernel.variance * std::max(0.0, nats + std::log(kernel.mass)));
  };
  double low = infinity, high = -infinity;
  for (Kernel& kernel : kernels_) {
    kernel.variance = std::max(kernel.variance, 0.5 * square(spacing_));  // or it would fall between nodes
    // The table ends where the kernels that are left out of the particles' tails would begin to count.
    const double reach = reach_of(kernel, reach_in_nats / 2);
    if (reach > 0) low = std::min(low, kernel.centre - reach), high = std::max(high, kernel.centre + reach);
  }
  const double intervals = std::ceil((high - low) / spacing_);
  const bool is_resolved = intervals >= 3 && intervals < most_nodes && spacing_ > 1e-13 * abs(high);
  if (!is_resolved) return false;

  const Block table = table_.shape(2, static_cast<int>(intervals) + 1);
  sweep(table.columns, [&](Cursor at) {
    at.store(table, 0, low + spacing_ * Pack::columns(at.column));
    at.store(table, 1, 1e-100);
  });
  for (const Kernel& kernel : kernels_) {
    const double reach = reach_of(kernel, reach_in_nats), curvature = -0.5 / kernel.variance,
                 height = kernel.mass / mass_ * spacing_ / std::sqrt(2 * pi * kernel.variance);
    const auto node = [&](double x) {
      return static_cast<int>(std::clamp((x - low) / spacing_, 0.0, intervals));
    };
    const int last = node(kernel.centre + reach);
    for (Cursor at{node(kernel.centre - reach) / max_lanes * max_lanes}; at.column < padded(last + 1);
         at.column += Pack::lanes)
      at.add(table, 1, height * exp(curvature * square(at.load(table, 0) - kernel.centre)));
  }
  return true;
}

void KernelSum::atoms(std::vector<Kernel>& out) const {
  out.clear();
  for (int k = 0; k < nodes().columns; ++k) {
    if (masses()(0, k) > 1e-12) out.push_back({masses()(0, k), nodes()(0, k), 0});
  }
}

void KernelSum::density(LineDensity& out) {
  const int count = nodes().columns;
  const Block logs = logs_.shape(1, count);
  sweep(count, [&](Cursor at) { at.store(logs, 0, log(at.load(masses(), 0) / spacing_)); });
  const auto curvature = [&](int k) {
    const int middle = std::clamp(k, 1, count - 2);
    return 2 * logs(0, middle) - logs(0, middle - 1) - logs(0, middle + 1);
  };
  out.cells.resize(count - 1);
  for (int k = 0; k + 1 < count; ++k) {
    // No kernel bends more than this. More is the edge of one's reach.
    const double bend = std::clamp((curvature(k) + curvature(k + 1)) / 16, -0.25, 0.25);
    out.cells[k] = {nodes()(0, k), spacing_, {logs(0, k), logs(0, k + 1), bend}};
  }
  const Points table{nodes(), masses()};
  const double mean = mean_of(table, 0, 0);
  out.add_tails(covariance_of(table, 0, 0, [&](int) { return mean; }, std::array{Period()}));
}

}  // namespace filterbench::feedback
