#include "raster.hpp"

#include "live_components.hpp"

namespace filterbench {
namespace {

constexpr double raster_sds = 6.6, raster_spacing_in_sds = 0.58, most_raster_nodes = 1e6;

}  // namespace

double Raster::Blob::across_reach() const { return raster_sds * std::sqrt(across_variance); }

double Raster::Blob::along_reach() const {
  return raster_sds * std::sqrt(along_variance + square(slope) * across_variance);
}

std::optional<Points> Raster::of(const Mixture& mixture, int episode, double cycles_per_pair) {
  const bool is_plane = mixture.dimension == 2 && periods_[0] == 0 && periods_[1] == 0;
  if (mixture.dimension > 1 && !is_plane) return std::nullopt;
  collect(mixture, episode);
  if (!fit_lattice() || !(cycles() < 0.5 * square(static_cast<double>(blobs_.size())) * cycles_per_pair))
    return std::nullopt;

  Block nodes = sheet_.shape(1, lattice_.nodes());
  fill(nodes, 0);
  for (const Blob& blob : blobs_)
    deposit(blob, {nodes.data, lattice_.points[1], lattice_.points[0], lattice_.points[0]});
  if (periods_[0] != 0) {
    const auto turn =
        static_cast<int>(std::min<double>(nodes.columns, std::round(periods_[0] / lattice_.spacing[0])));
    for (int node = nodes.columns - 1; node >= turn; --node) nodes(0, node - turn) += nodes(0, node);
    nodes.columns = turn;
  }
  return Points{.weights = nodes, .lattice = lattice_};
}

/// In the plane, the components are sheared so that they lie along the axes on average. That keeps areas.
void Raster::collect(const Mixture& mixture, int episode) {
  const ConstBlock means = mixture.means(), factors = mixture.factors();
  blobs_.clear();
  double shear = 0;
  for (int c = episode; c < mixture.data.columns; c += mixture.width) {
    const double log_weight = mixture.log_weights()(0, c);
    if (log_weight <= LiveComponents::least_log_weight) continue;
    if (mixture.dimension == 1) {
      blobs_.push_back({log_weight, 0, wrap(means(0, c), periods_[0]), 0, 0, factors(0, c)});
    } else {
      blobs_.push_back({log_weight, means(0, c), means(1, c), factors(0, c), factors(1, c), factors(2, c)});
      shear += (factors(1, c) - shear) / static_cast<double>(blobs_.size());
    }
  }
  for (Blob& blob : blobs_) blob.along -= shear * (blob.across - blobs_[0].across), blob.slope -= shear;
}

bool Raster::fit_lattice() {
  std::array<double, 2> low{infinity, infinity}, high{-infinity, -infinity}, precision{};
  for (const Blob& blob : blobs_) {
    // The recurrence in `deposit` would underflow in the corners of a steeper one.
    const bool is_mild = square(blob.slope) * blob.across_variance < 4 * blob.along_variance;
    if (!is_mild || !std::isfinite(blob.log_weight + blob.across + blob.along)) return false;
    const std::array centre{blob.along, blob.across}, reach{blob.along_reach(), blob.across_reach()};
    for (const int axis : {0, 1}) {
      low[axis] = std::min(low[axis], centre[axis] - reach[axis]);
      high[axis] = std::max(high[axis], centre[axis] + reach[axis]);
    }
    precision[0] = std::max(precision[0], 1 / blob.along_variance);
    precision[1] =
        std::max(precision[1], 1 / blob.across_variance + square(blob.slope) / blob.along_variance);
  }
  lattice_ = {.dimension = static_cast<int>(periods_.size()), .origin = low};
  double nodes = blobs_.empty() ? infinity : 1;
  for (int axis = 0; axis < lattice_.dimension; ++axis) {
    double& spacing = lattice_.spacing[axis] = raster_spacing_in_sds / std::sqrt(precision[axis]);
    if (periods_[0] != 0) spacing = periods_[0] / std::ceil(periods_[0] / spacing);
    const double count = (high[axis] - low[axis]) / spacing + 2;
    if (nodes *= count; !(nodes < most_raster_nodes)) return false;
    lattice_.points[axis] = axis == 0 ? padded(static_cast<int>(count)) : static_cast<int>(count);
  }
  return true;
}

double Raster::cycles() const {
  double total = lattice_.nodes();
  for (const Blob& blob : blobs_) {
    const double packs = 1 + 2 * blob.along_reach() / (max_lanes * lattice_.spacing[0]);
    total += 200 + packs * (40 + 8 * blob.across_reach() / lattice_.spacing[1]);
  }
  return total;
}

/// From row to row the exponent is a parabola, so each row is the last times a ratio that is itself
/// geometric.
void Raster::deposit(const Blob& blob, Block sheet) const {
  const auto [along_step, across_step] = lattice_.spacing;
  const auto node = [&](int axis, double place) {
    return static_cast<int>((place - lattice_.origin[axis]) / lattice_.spacing[axis]);
  };
  const int first_row = node(1, blob.across - blob.across_reach()),
            last_row = node(1, blob.across + blob.across_reach());
  const int first = node(0, blob.along - blob.along_reach()), last = node(0, blob.along + blob.along_reach());
  const double across = lattice_.origin[1] - blob.across + first_row * across_step;
  const double across_precision = inverse_or_zero(blob.across_variance),
               along_precision = 1 / blob.along_variance;
  const double area =
      2 * pi * blob.along_variance * (lattice_.dimension == 2 ? 2 * pi * blob.across_variance : 1);
  const double peak = blob.log_weight + std::log(lattice_.cell_volume() / std::sqrt(area));
  const double drift = blob.slope * across_step;
  const double bend = square(across_step) * across_precision + square(drift) * along_precision,
               decay = std::exp(-bend);
  for (Cursor at{first / Pack::lanes * Pack::lanes}; at.column <= last; at.column += Pack::lanes) {
    const Pack along =
        (lattice_.origin[0] - blob.along - blob.slope * across) + along_step * Pack::columns(at.column);
    Pack mass = exp(peak - 0.5 * square(across) * across_precision - 0.5 * along_precision * square(along));
    Pack ratio =
        exp(drift * along_precision * along - (across * across_step * across_precision + 0.5 * bend));
    for (int row = first_row; row <= last_row; ++row, mass *= ratio, ratio *= decay) at.add(sheet, row, mass);
  }
}

}  // namespace filterbench
