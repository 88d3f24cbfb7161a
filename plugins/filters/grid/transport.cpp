#include "transport.hpp"

#include "layout.hpp"

namespace filterbench::grid {
namespace {

/// Spreading a mass over six nodes with Lagrange weights keeps its first five moments. Two nodes, the usual
/// choice, would add up to a quarter of a cell squared to the variance at every step.
constexpr int taps = 6, taps_before = taps / 2 - 1;

/// Fills `bell` with the weights at 0, 1, 2, ... of a symmetric kernel that sums to 1 and has exactly this
/// variance. A sampled Gaussian narrower than a cell would have too little, so its width is solved for.
void discrete_gaussian(double variance, std::vector<double>& bell) {
  bell.resize(variance < 1e-14 ? 1 : 2 + static_cast<std::size_t>(7.5 * std::sqrt(variance)));
  const auto variance_with = [&](double ratio) {  // of the weights ratio^(k^2)
    double total = 1, moment = 0, factor = ratio;
    bell[0] = 1;
    for (std::size_t k = 1; k < bell.size(); ++k, factor *= ratio * ratio) {
      bell[k] = bell[k - 1] * factor;
      total += 2 * bell[k];
      moment += 2 * bell[k] * static_cast<double>(k * k);
    }
    for (double& weight : bell) weight /= total;
    return moment / total;
  };
  if (bell.size() == 1 || variance > 1.5) {
    variance_with(std::exp(-0.5 / variance));
    return;
  }
  for (double low = 0, high = 1; high - low > 1e-13;) {
    const double middle = (low + high) / 2;
    (variance_with(middle) < variance ? low : high) = middle;
  }
}

}  // namespace

void Transport::add(const Points& moved, const Gaussian& noise, const Lattice& lattice, Block weights) {
  const Block deposited = deposited_.shape(1, lattice.nodes()),
              half_blurred = half_blurred_.shape(1, lattice.nodes());
  deposit(moved, noise, lattice, deposited);

  // In cells, the noise is a blur along a slanted line followed by one along the other axis.
  const auto [xx, xy, yy] = sheared(noise.covariance, lattice.shear);
  const std::array variance{xx / square(lattice.spacing[0]), yy / square(lattice.spacing[1])};
  const int major = variance[1] > variance[0] ? 1 : 0;
  const double cross = xy / lattice.cell_volume(), slope = cross * inverse_or_zero(variance[major]);
  fill(half_blurred, 0);
  make_stencil(lattice, major, variance[major], slope);
  apply_stencil(lattice, deposited, half_blurred);
  make_stencil(lattice, 1 - major, std::max(0.0, variance[1 - major] - slope * cross), 0);
  apply_stencil(lattice, half_blurred, weights);
}

void Transport::deposit(const Points& moved, const Gaussian& noise, const Lattice& lattice, Block weights) {
  fill(weights, 0);
  const int last = lattice.dimension - 1;
  sweep(moved.x.columns, [&](Cursor at) {
    const Pack mass =
        select(Pack::columns(at.column) < moved.x.columns, noise.weight * at.load(moved.weights, 0), 0.0);
    if (all(mass < 1e-22)) return;
    const auto place =
        lattice.locate(at.load(moved.x, 0) + noise.mean[0], at.load(moved.x, last) + noise.mean[last]);
    std::array<std::array<double, Pack::lanes>, 2> corner{};
    std::array<std::array<std::array<double, Pack::lanes>, taps>, 2> share;
    for (int axis = 0; axis <= last; ++axis) {
      const Pack whole = floor(select(abs(place[axis]) < 1e9, place[axis], 1e9));
      corner[axis] = (whole - taps_before).values();
      std::ranges::transform(lagrange_weights<taps>(place[axis] - whole), share[axis].begin(), &Pack::values);
    }
    const auto masses = mass.values();
    for (int lane = 0; lane < Pack::lanes; ++lane) {
      if (masses[lane] == 0) continue;
      const int left = static_cast<int>(corner[0][lane]);
      for (int j = 0; j < (last == 0 ? 1 : taps); ++j) {
        const int row = lattice.fold(1, static_cast<int>(corner[1][lane]) + j);
        if (row < 0) continue;
        const double part = masses[lane] * (last == 0 ? 1 : share[1][j][lane]);
        double* out = &weights(0, row * lattice.points[0]);
        if (left >= 0 && left + taps <= lattice.points[0]) {
          repeat(Size<taps>{}, [&](int i) { out[left + i] += part * share[0][i][lane]; });
          continue;
        }
        for (int i = 0; i < taps; ++i) {
          if (const int column = lattice.fold(0, left + i); column >= 0)
            out[column] += part * share[0][i][lane];
        }
      }
    }
  });
}

void Transport::make_stencil(const Lattice& lattice, int axis, double variance, double slope) {
  // Twice round a circle is as flat as any wider blur.
  discrete_gaussian(std::min(square(2.0 * lattice.points[axis]), variance), bell_);
  stencil_.clear();
  const int reach = static_cast<int>(bell_.size()) - 1;
  for (int k = -reach; k <= reach; ++k) {
    const double whole = std::floor(k * slope);
    const auto shares = lagrange_weights<taps>(k * slope - whole);
    for (int i = 0; i < taps; ++i) {
      const int across = static_cast<int>(whole) - taps_before + i;
      if (shares[i] != 0)
        stencil_.push_back(
            {axis == 0 ? std::array{k, across} : std::array{across, k}, bell_[std::abs(k)] * shares[i]});
    }
  }
}

void Transport::apply_stencil(const Lattice& lattice, ConstBlock from, Block to) {
  // Margins, wrapped round or zero, let every tap read whole vectors.
  constexpr int run = 2 * Pack::lanes;
  const int length = lattice.points[0];
  int margin = 0;
  for (const Tap& tap : stencil_) margin = std::max(margin, std::abs(tap.shift[0]));
  const Block source = with_margins_.shape(lattice.points[1], length + 2 * margin + run);
  for (int row = 0; row < source.rows; ++row) {
    const double* in = &from(0, row * length);
    std::copy_n(in, length, &source(row, margin));
    for (int i = 0; i < margin; ++i) {
      source(row, margin - 1 - i) = lattice.closed[0] ? in[lattice.fold(0, -1 - i)] : 0;
      source(row, margin + length + i) = lattice.closed[0] ? in[lattice.fold(0, length + i)] : 0;
    }
  }
  for (int row = 0; row < source.rows; ++row) {
    for (int first = 0; first < length; first += run) {
      auto sums = zeros<Pack>(Size<2>{});
      for (const Tap& tap : stencil_) {
        const int other = lattice.fold(1, row - tap.shift[1]);
        if (other < 0) continue;
        repeat(Size<2>{}, [&](int k) {
          sums[k] += tap.weight *
                     Pack::load_unaligned(&source(other, margin + first + k * Pack::lanes - tap.shift[0]));
        });
      }
      alignas(Pack) std::array<double, run> values;
      repeat(Size<2>{}, [&](std::size_t k) { sums[k].store(&values[k * Pack::lanes]); });
      double* out = &to(0, row * length + first);
      for (int i = 0; i < std::min(run, length - first); ++i) out[i] += values[i];
    }
  }
}

}  // namespace filterbench::grid
