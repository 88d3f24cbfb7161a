// The kernel is a convolution of two narrower Gaussians, S(x, y) = integral of phi(x - z) phi(y - z) dz, and
// on a regular grid of z the trapezoid rule gives that to 1e-8. So S = Phi Phi', where each particle touches
// 16 nodes per axis.
#include "filterbench/algebra/small.hpp"
#include "gains/dense.hpp"
#include "kernel_sums.hpp"

namespace filterbench {
namespace {

constexpr int reach = 16;
constexpr double relative_spacing =
    0.69;  // in standard deviations of phi; it balances aliasing against the cut tails
constexpr Size<reach / Pack::lanes> packs_per_reach;
using Reach = std::array<Pack, packs_per_reach.fixed>;

template <int D>
class GriddedSums final : public KernelSums {
 public:
  GriddedSums(ConstBlock particles, double epsilon)
      : KernelSums(particles, epsilon), spacing_(relative_spacing * std::sqrt(epsilon)) {
    for (int a = 0; a < D; ++a) {
      const auto along = as_matrix(particles).row(a);
      origin_[a] = along.minCoeff() - reach * spacing_;
      extent_[a] = (along.maxCoeff() - origin_[a]) / spacing_ + reach + 1;
    }
  }

  /// Also gets ready, if so.
  bool pays() {
    const double count = particles().columns;
    if (!(extent_[0] * extent_[1] < std::min(count * count / 8 + 4096, 1e7))) return false;
    // Beyond the cache, reading a footprint costs more than computing it.
    for (int j = 0; count * D <= 8192 && j < count; ++j) own_.push_back(footprint(particles(), j));
    return true;
  }

  void expand(ConstBlock heights, ConstBlock slopes, Buffer& expansion) const override {
    const Block grid = expansion.shape(nodes(1), nodes(0));
    fill(grid, 0);
    for_each_footprint(particles(), [&](int j, const Footprint& at) {
      const double height = heights.empty() ? 0 : heights(0, j), slope = slopes.empty() ? 0 : slopes(0, j);
      repeat(packs_per_reach, [&](int p) {
        const Pack along = height * at.weights[0][p] + slope * at.slope(0, p);
        double* target = &grid(at.first[1], at.first[0] + p * Pack::lanes);
        if constexpr (D == 1) return (Pack::load_unaligned(target) + along).store_unaligned(target);
        const double lean = slopes.empty() ? 0 : slopes(D - 1, j);
        for (int k = 0; k < reach; ++k, target += grid.stride) {
          const Pack sum = slopes.empty() ? along : along + lean * at.rate_across(k) * at.weights[0][p];
          (Pack::load_unaligned(target) + at.weight_across(k) * sum).store_unaligned(target);
        }
      });
    });
  }

  void evaluate(const Buffer& expansion, ConstBlock x, Block value, Block gradient) const override {
    const ConstBlock grid = expansion.block();
    for_each_footprint(x, [&](int j, const Footprint& at) {
      Pack total = 0.0, along = 0.0, across = 0.0;
      repeat(packs_per_reach, [&](int p) {
        const double* source = &grid(at.first[1], at.first[0] + p * Pack::lanes);
        Pack column = D == 1 ? Pack::load_unaligned(source) : 0.0, leaning = 0.0;
        for (int k = 0; D == 2 && k < reach; ++k, source += grid.stride) {
          column += at.weight_across(k) * Pack::load_unaligned(source);
          if (!gradient.empty())
            leaning += at.weight_across(k) * at.rate_across(k) * Pack::load_unaligned(source);
        }
        total += column * at.weights[0][p];
        along += column * at.slope(0, p);
        across += leaning * at.weights[0][p];
      });
      if (!value.empty()) value(0, j) = sum_of_lanes(total);
      for (int a = 0; a < gradient.rows; ++a) gradient(a, j) = sum_of_lanes(a == 0 ? along : across);
    });
  }

  // With few nodes, both systems are inverted through a small matrix between the nodes (Woodbury's identity).

  void solve_for_slopes(double ridge, Block right) const override {
    if (!has_few_nodes()) return KernelSums::solve_for_slopes(ridge, right);
    Buffer expansion, image(1, right.columns);
    expand({}, right, expansion);
    solve_between_nodes(ridge, 1, expansion,
                        [](int /*j*/, const Footprint& at, int p) { return at.slope(0, p); });
    evaluate(expansion, particles(), {}, image.block());
    as_matrix(right) = (as_matrix(right) - as_matrix(image.block())) / ridge;
  }

  void solve_for_heights(double diagonal, ConstBlock scales, Block right) const override {
    if (!has_few_nodes()) return KernelSums::solve_for_heights(diagonal, scales, right);
    Buffer expansion, storage(1, right.columns);
    const Block image = storage.block();
    as_matrix(image) = as_matrix(scales).cwiseProduct(as_matrix(right));
    expand(image, {}, expansion);
    solve_between_nodes(diagonal, -1, expansion,
                        [&](int j, const Footprint& at, int p) { return scales(0, j) * at.weights[0][p]; });
    evaluate(expansion, particles(), image, {});
    as_matrix(right) = (as_matrix(right) + as_matrix(scales).cwiseProduct(as_matrix(image))) / diagonal;
  }

 private:
  /// phi at the nodes that one point touches. Its derivative there is phi times `rate + k * rate_step`.
  struct Footprint {
    std::array<Reach, D> weights;
    std::array<double, D> rate;
    double rate_step;
    std::array<int, 2> first;

    [[nodiscard]] Pack slope(int axis, int p) const {
      return weights[axis][p] * (rate[axis] + rate_step * Pack::columns(p * Pack::lanes));
    }
    [[nodiscard]] double weight_across(int k) const {
      return reinterpret_cast<const double*>(weights[D - 1].data())[k];
    }
    [[nodiscard]] double rate_across(int k) const { return rate[D - 1] + rate_step * k; }
  };

  [[nodiscard]] int nodes(int axis) const { return static_cast<int>(extent_[axis]); }

  [[nodiscard]] bool has_few_nodes() const { return D == 1 && nodes(0) <= 300; }

  [[nodiscard]] Footprint footprint(ConstBlock x, int j) const {
    Footprint at{{}, {}, spacing_ / epsilon_, {}};
    for (int a = 0; a < D; ++a) {
      const double place = (x(a, j) - origin_[a]) / spacing_;
      at.first[a] =
          static_cast<int>(std::min<double>(nodes(a) - reach, std::max(0.0, place - (0.5 * reach - 1))));
      at.rate[a] = (at.first[a] - place) * at.rate_step;
      repeat(packs_per_reach, [&](int p) {
        at.weights[a][p] = peak_ * exp(-0.5 * square(relative_spacing) *
                                       square(Pack::columns(at.first[a] + p * Pack::lanes) - place));
      });
    }
    return at;
  }

  [[gnu::flatten]] void for_each_footprint(ConstBlock x, auto visit) const {
    const bool stored = !own_.empty() && are_particles(x);
    for (int j = 0; j < x.columns; ++j) stored ? visit(j, own_[j]) : visit(j, footprint(x, j));
  }

  /// Solves (diagonal I + sign G' G) v = expansion, in place. `row(j, footprint, pack)` gives particle j's
  /// row of G.
  void solve_between_nodes(double diagonal, double sign, Buffer& expansion, auto row) const {
    Buffer by_cell(nodes(0) * reach, reach);
    const Block sums = by_cell.block();
    for_each_footprint(particles(), [&](int j, const Footprint& at) {
      alignas(Pack) std::array<double, reach> entries;
      repeat(packs_per_reach, [&](int p) { row(j, at, p).store(&entries[p * Pack::lanes]); });
      sweep(reach, [&](Cursor lanes) {
        for (int k = 0; k < reach; ++k)
          lanes.add(sums, at.first[0] * reach + k, entries[k] * Pack::load(&entries[lanes.column]));
      });
    });
    Eigen::MatrixXd matrix = diagonal * Eigen::MatrixXd::Identity(nodes(0), nodes(0));
    for (int first = 0; first + reach <= nodes(0); ++first)
      matrix.block<reach, reach>(first, first) += sign * as_matrix(sums.row_range(first * reach, reach));
    as_matrix(expansion.block()) =
        solve_definite(matrix, as_matrix(expansion.block()).transpose()).transpose();
  }

  double peak_ = std::sqrt(relative_spacing / std::sqrt(pi));
  double spacing_;
  std::array<double, 2> origin_{}, extent_{1, 1};
  std::vector<Footprint> own_;
};

template <int D>
std::unique_ptr<KernelSums> gridded_if_it_pays(ConstBlock particles, double epsilon) {
  auto sums = std::make_unique<GriddedSums<D>>(particles, epsilon);
  return sums->pays() ? std::move(sums) : nullptr;
}

}  // namespace

std::unique_ptr<KernelSums> gridded_sums(ConstBlock particles, double epsilon) {
  if (particles.rows > 2) return nullptr;
  return particles.rows == 1 ? gridded_if_it_pays<1>(particles, epsilon)
                             : gridded_if_it_pays<2>(particles, epsilon);
}

}  // namespace filterbench
