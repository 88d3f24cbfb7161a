#include "moved_masses.hpp"

#include <numeric>

#include "filterbench/belief/weights.hpp"

namespace filterbench::grid {
namespace {

/// A node lighter than this is not subdivided. If it is thrown far from its neighbours it is dropped, since a
/// map with a pole gives tails that no grid can cover.
constexpr double least_divided = 1e-8;
constexpr double thrown_gap = 2;
/// A jump of the map misplaces at most a quarter of the mass of the nodes on either side of it.
constexpr double most_beside_jumps = 2 * intolerable_mass;
/// Subdividing may land on a pole. This much mass is then dropped; more makes the belief NaN.
constexpr double most_undefined = 1e-6;
/// Interpolation spreads a node over this many half cells on each side.
constexpr int halving_reach = 5;

/// Halves the spacing along an axis by six-point interpolation, which keeps the mass and five moments.
void halve(int axis, Lattice& lattice, ConstBlock masses, Buffer& out) {
  constexpr std::array<double, 2 * halving_reach + 1> shares{3, 0, -25, 0, 150, 256, 150, 0, -25, 0, 3};
  const std::array old = lattice.points;
  lattice.points[axis] = 2 * (old[axis] + halving_reach) - 1;
  lattice.spacing[axis] /= 2;
  lattice.origin[axis] -= halving_reach * lattice.spacing[axis];
  if (axis == 0) lattice.origin[1] -= lattice.shear * halving_reach * lattice.spacing[0];
  const Block finer = out.shape(1, lattice.nodes());
  fill(finer, 0);
  const int length = lattice.points[0];
  for (int k = 0; k < std::ssize(shares); ++k) {
    const double share = shares[k] / 512;
    for (int j = 0; j < old[1] && share != 0; ++j) {
      const double* in = &masses(0, j * old[0]);
      for (int i = 0; i < old[0]; ++i)
        finer(0, axis == 0 ? j * length + 2 * i + k : (2 * j + k) * length + i) += share * in[i];
    }
  }
}

}  // namespace

void MovedMasses::Cells::include(const Cells& other) {
  for (int axis = 0; axis < 2; ++axis) {
    first[axis] = std::min(first[axis], other.first[axis]);
    last[axis] = std::max(last[axis], other.last[axis]);
    halve[axis] = halve[axis] || other.halve[axis];
  }
  mass += other.mass;
}

void MovedMasses::move(const Substep& substep, std::span<const double> normals, const Sheet& sheet) {
  substep_ = &substep;
  normals_ = normals;
  whole_.lattice = sheet.lattice;
  whole_.masses.assign(sheet.weights.block());
  if (move(whole_, sheet.nodes.block()) != 0) fill(whole_.masses.block(), not_a_number);
  subdivided_ = false;
}

Points MovedMasses::points() const {
  const Lattice& lattice = whole_.lattice;
  if (!subdivided_)
    return {whole_.moved.block().column_range(0, lattice.nodes()), whole_.masses.block(), lattice};
  return {collected_.block().row_range(1, lattice.dimension), collected_.block().row_range(0, 1), lattice};
}

/// Drops the nodes that have no finite image, and returns their mass, which is 0 only if there are none.
double MovedMasses::move(Patch& patch, ConstBlock nodes) const {
  // The room after the nodes lets every one of them read its neighbours.
  const Block moved =
      patch.moved.shape(nodes.rows, nodes.columns + (nodes.rows - 1) * patch.lattice.points[0] + max_lanes)
          .column_range(0, nodes.columns);
  const Block masses = patch.masses.block();
  substep_->move(nodes, normals_, moved);
  return sum_columns(nodes.columns, [&](int column) {
    const Cursor at{column};
    const Mask is_finite = abs(at.load(moved, 0)) + abs(at.load(moved, moved.rows - 1)) < 1e150;
    if (all(is_finite)) return Pack(0.0);
    const Pack mass = at.load(masses, 0);
    for (int i = 0; i < moved.rows; ++i) at.store(moved, i, select(is_finite, at.load(moved, i), 0.0));
    at.store(masses, 0, select(is_finite, mass, 0.0));
    return select(is_finite, 0.0, abs(mass) + negligible_mass);
  });
}

bool MovedMasses::subdivide(double shear, PerAxis reach) {
  const bool was_subdivided = std::exchange(subdivided_, false);
  const int n = whole_.lattice.dimension;
  scattered_ = 0;
  if (!has_gaps(whole_, shear, reach)) return was_subdivided;
  Cells cells = find_stretched(whole_);
  if (cells.mass == 0 && thrown_.empty()) return was_subdivided;

  for (auto& row : kept_) row.clear();
  current_.lattice = whole_.lattice;
  current_.masses.assign(whole_.masses.block());
  current_.moved.assign(whole_.moved.block());
  for (double room = 2.0 * most_nodes_; cells.mass > 0;) {
    double size = 1;
    for (int axis = 0; axis < n; ++axis) {
      // The cut lies clear of the stretched cells, where its ripples are bridged.
      cells.first[axis] = std::max(0, cells.first[axis] - 3);
      cells.last[axis] = std::min(current_.lattice.points[axis] - 1, cells.last[axis] + 3);
      size *= (cells.last[axis] - cells.first[axis] + 1) * (cells.halve[axis] ? 2 : 1);
    }
    room -= size;
    if (room < 0) break;
    cut_out(current_, cells, next_);
    collect(current_);
    std::swap(current_, next_);
    has_gaps(current_, shear, reach);
    cells = find_stretched(current_);
  }
  scattered_ = cells.mass;
  collect(current_);

  const Block all = collected_.shape(1 + n, static_cast<int>(kept_[0].size()));
  for (int row = 0; row <= n; ++row) std::ranges::copy(kept_[row], all.row(row));
  const double total = std::reduce(kept_[0].begin(), kept_[0].end());
  sweep(all.columns, [&](Cursor at) { at.store(all, 0, at.load(all, 0) * (1 / total)); });
  return subdivided_ = true;
}

/// Fills `gaps_` with the squared distance from each node to the next along each axis, in units of `reach`,
/// or NaN at the last. Returns whether any beside a node with mass is over 1.
bool MovedMasses::has_gaps(const Patch& patch, double shear, PerAxis reach) {
  const Lattice& lattice = patch.lattice;
  const ConstBlock moved = patch.moved.block(), masses = patch.masses.block();
  const int count = lattice.nodes(), length = lattice.points[0];
  const Block gaps = gaps_.shape(lattice.dimension, count);
  const double least = largest(masses) * std::exp(-covered_nats);
  const PerAxis inverse{1 / reach[0], 1 / reach[1]};
  Pack widest = 0.0;
  for (int axis = 0; axis < lattice.dimension; ++axis) {
    const int stride = axis == 0 ? 1 : length;
    sweep(count, [&](Cursor at) {
      const auto gap = [&](int i) {
        return wrap(Pack::load_unaligned(&moved(i, at.column + stride)) - at.load(moved, i),
                    lattice.periods[i]);
      };
      const Pack along = gap(0);
      Pack squared = square(along * inverse[0]);
      if (lattice.dimension == 2) squared += square((gap(1) - shear * along) * inverse[1]);
      at.store(gaps, axis, squared);
    });
    if (axis == 0) {
      for (int last = length - 1; last < count; last += length) gaps(0, last) = not_a_number;
    }
    std::fill(&gaps(axis, count - stride), &gaps(axis, padded(count)), not_a_number);
    sweep(count, [&](Cursor at) {
      widest = max(widest, select(abs(at.load(masses, 0)) > least, at.load(gaps, axis), 0.0));
    });
  }
  return any(widest > 1.0);
}

/// The cells to subdivide. Also lists the nodes to drop, in `thrown_`.
MovedMasses::Cells MovedMasses::find_stretched(const Patch& patch) {
  const ConstBlock masses = patch.masses.block(), gaps = gaps_.block();
  const int length = patch.lattice.points[0];
  const double least = largest(masses) * std::exp(-covered_nats);
  Cells stretched, beside_jumps;
  thrown_.clear();
  for (int node = 0; node < masses.columns; ++node) {
    const double mass = abs(masses(0, node));
    if (!(mass > least)) continue;
    for (int axis = 0; axis < gaps.rows; ++axis) {
      const int previous = node - (axis == 0 ? 1 : length);
      const double after = gaps(axis, node), before = previous < 0 ? after : gaps(axis, previous);
      if (!(std::fmax(before, after) > 1)) continue;
      const double narrower = std::fmin(before, after);
      if (mass < least_divided) {
        if (narrower > square(thrown_gap)) thrown_.push_back(node);
        continue;
      }
      const std::array place{node % length, node / length};
      (narrower > 1 ? stretched : beside_jumps).include({place, place, {axis == 0, axis == 1}, mass});
    }
  }
  if (beside_jumps.mass > most_beside_jumps) stretched.include(beside_jumps);
  return stretched;
}

/// Takes the masses of some cells out of a patch, and makes a finer patch of them.
void MovedMasses::cut_out(Patch& patch, const Cells& cells, Patch& finer) {
  Lattice& lattice = finer.lattice = patch.lattice;
  for (int axis = 0; axis < 2; ++axis) {
    lattice.points[axis] = cells.last[axis] - cells.first[axis] + 1;
    lattice.origin[axis] += cells.first[axis] * lattice.spacing[axis];
  }
  lattice.origin[1] += lattice.shear * cells.first[0] * lattice.spacing[0];
  const Block masses = finer.masses.shape(1, lattice.nodes());
  for (int j = 0; j < lattice.points[1]; ++j) {
    double* row = &patch.masses.block()(0, (cells.first[1] + j) * patch.lattice.points[0] + cells.first[0]);
    std::copy_n(row, lattice.points[0], &masses(0, j * lattice.points[0]));
    std::fill_n(row, lattice.points[0], 0);
  }
  for (int axis = 0; axis < 2; ++axis) {
    if (!cells.halve[axis]) continue;
    halve(axis, lattice, finer.masses.block(), halved_);
    std::swap(finer.masses, halved_);
  }
  place_nodes(lattice, nodes_.shape(lattice.dimension, lattice.nodes()));
  if (move(finer, nodes_.block()) > most_undefined) fill(finer.masses.block(), not_a_number);
}

/// Keeps the nodes of a patch that have mass and were not thrown.
void MovedMasses::collect(Patch& patch) {
  const Block masses = patch.masses.block(), moved = patch.moved.block();
  for (const int node : thrown_) masses(0, node) = 0;
  for (int node = 0; node < masses.columns; ++node) {
    if (abs(masses(0, node)) < negligible_mass) continue;
    kept_[0].push_back(masses(0, node));
    for (int i = 0; i < moved.rows; ++i) kept_[1 + i].push_back(moved(i, node));
  }
}

}  // namespace filterbench::grid
