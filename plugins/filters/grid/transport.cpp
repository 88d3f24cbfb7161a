#include "transport.hpp"

#include "layout.hpp"

namespace filterbench::grid {
namespace {

constexpr int taps = 6, taps_before = taps / 2 - 1;

/// The quintic B-spline at the six nodes around a point, by de Boor's recurrence. Masses spread with it leave
/// no moire between two lattices, as those spread with Lagrange weights do.
std::array<Pack, taps> spline_weights(Pack fraction) {
  std::array<Pack, taps> weights{1.0 / 120};
  repeat(Size<taps>{}, 1, taps, [&](int degree) {
    weights[degree] = fraction * weights[degree - 1];
    repeat(Size<taps>{}, 1, degree, [&](int from_end) {
      const int i = degree - from_end;
      weights[i] = (fraction + from_end) * weights[i - 1] + (i + 1 - fraction) * weights[i];
    });
    weights[0] *= 1.0 - fraction;
  });
  return weights;
}

/// Undoes the spline's blur, so that the masses keep five moments. With u minus the second difference, the
/// blur is 1 - u/4 + u^2/120, and these are the weights at 0, 1, 2, ... of its inverse up to u^4.
constexpr std::array<double, 5> sharpening = [] {
  constexpr double a = 1.0 / 4, b = 13.0 / 240, c = 11.0 / 960, d = 139.0 / 57600;
  return std::array{1 + 2 * a + 6 * b + 20 * c + 70 * d, -a - 4 * b - 15 * c - 56 * d, b + 6 * c + 28 * d,
                    -c - 8 * d, d};
}();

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

/// A symmetric kernel convolved with `sharpening`.
std::vector<double> sharpened(const std::vector<double>& bell) {
  const auto reach = static_cast<int>(sharpening.size()) - 1, size = static_cast<int>(bell.size());
  std::vector<double> result(size + reach);
  for (int k = 0; k < size + reach; ++k) {
    for (int i = -reach; i <= reach; ++i)
      result[k] += std::abs(k - i) < size ? sharpening[std::abs(i)] * bell[std::abs(k - i)] : 0;
  }
  return result;
}

}  // namespace

void Transport::add(const Points& moved, const Gaussian& noise, const Lattice& lattice, Block weights) {
  Block from = deposited_.shape(1, lattice.nodes()), to = blurred_.shape(1, lattice.nodes());
  deposit(moved, noise, lattice, from);
  const auto convolve = [&] {
    fill(to, 0);
    apply_stencil(lattice, from, to);
    std::swap(from, to);
  };

  // In cells, the noise is a blur along a slanted line followed by one along the other axis.
  const auto [xx, xy, yy] = sheared(noise.covariance, lattice.shear);
  const std::array variance{xx / square(lattice.spacing[0]), yy / square(lattice.spacing[1])};
  const int major = variance[1] > variance[0] ? 1 : 0;
  const double cross = xy / lattice.cell_volume(), slope = cross * inverse_or_zero(variance[major]);
  const auto find_bell = [&](int axis, double cells_squared) {
    // Twice round a circle is as flat as any wider blur.
    discrete_gaussian(std::clamp(cells_squared, 0.0, square(2.0 * lattice.points[axis])), bell_);
  };
  find_bell(major, variance[major]);
  if (slope != 0) {
    make_stencil(major, bell_, slope);
    convolve();
    bell_ = {1};
  }
  make_stencil(major, sharpened(bell_), 0);
  if (lattice.dimension == 2) {
    convolve();
    find_bell(1 - major, variance[1 - major] - slope * cross);
    make_stencil(1 - major, sharpened(bell_), 0);
  }
  apply_stencil(lattice, from, weights);
}

void Transport::deposit(const Points& moved, const Gaussian& noise, const Lattice& lattice, Block weights) {
  fill(weights, 0);
  const int last = lattice.dimension - 1;
  sweep(moved.x.columns, [&](Cursor at) {
    const Pack mass =
        select(Pack::columns(at.column) < moved.x.columns, noise.weight * at.load(moved.weights, 0), 0.0);
    if (all(abs(mass) < negligible_mass)) return;
    const auto place =
        lattice.locate(at.load(moved.x, 0) + noise.mean[0], at.load(moved.x, last) + noise.mean[last]);
    std::array<std::array<double, Pack::lanes>, 2> corner{};
    std::array<std::array<std::array<double, Pack::lanes>, taps>, 2> share;
    for (int axis = 0; axis <= last; ++axis) {
      const Pack whole = floor(select(abs(place[axis]) < 1e9, place[axis], 1e9));
      corner[axis] = (whole - taps_before).values();
      std::ranges::transform(spline_weights(place[axis] - whole), share[axis].begin(), &Pack::values);
    }
    const auto masses = mass.values();
    for (int lane = 0; lane < Pack::lanes; ++lane) {
      if (abs(masses[lane]) < negligible_mass) continue;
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

void Transport::make_stencil(int axis, const std::vector<double>& kernel, double slope) {
  stencil_.clear();
  const int reach = static_cast<int>(kernel.size()) - 1;
  for (int k = -reach; k <= reach; ++k) {
    if (slope == 0) {
      stencil_.push_back({axis == 0 ? std::array{k, 0} : std::array{0, k}, kernel[std::abs(k)]});
      continue;
    }
    const double whole = std::floor(k * slope);
    const auto shares = lagrange_weights<taps>(k * slope - whole);
    for (int i = 0; i < taps; ++i) {
      const int across = static_cast<int>(whole) - taps_before + i;
      if (shares[i] != 0)
        stencil_.push_back(
            {axis == 0 ? std::array{k, across} : std::array{across, k}, kernel[std::abs(k)] * shares[i]});
    }
  }
}

void Transport::apply_stencil(const Lattice& lattice, ConstBlock from, Block to) {
  constexpr int run = 2 * Pack::lanes;
  const int length = lattice.points[0];
  int margin = 0;
  for (const Tap& tap : stencil_) margin = std::max(margin, std::abs(tap.shift[0]));
  source_.assign(lattice, from, margin, 0);
  for (int row = 0; row < lattice.points[1]; ++row) {
    for (Tap& tap : stencil_) tap.source = source_.row(row - tap.shift[1]) - tap.shift[0];
    for (int first = 0; first < length; first += run) {
      auto sums = zeros<Pack>(Size<2>{});
      for (const Tap& tap : stencil_) {
        repeat(Size<2>{}, [&](int k) {
          sums[k] += tap.weight * Pack::load_unaligned(&tap.source[first + k * Pack::lanes]);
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
