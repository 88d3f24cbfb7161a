// A grid's masses after the transition. Where the map pulls neighbouring nodes further apart than the noise
// and the next grid's cells can bridge, the cells are halved until it does not.
#pragma once

#include "sheet.hpp"

namespace filterbench::grid {

/// The widest gap between point masses that the noise and the transport's own kernel smooth out, to 1e-4.
inline PerAxis bridged_gaps(const Lattice& lattice, PerAxis noise) {
  const auto along = [&](int axis) {
    return std::sqrt(2 * square(noise[axis]) + 1.3 * square(lattice.spacing[axis]));
  };
  return {along(0), along(1)};
}

class MovedMasses {
 public:
  explicit MovedMasses(int most_nodes) : most_nodes_(most_nodes) {}

  /// Moves the nodes of a sheet. All three must outlive later calls.
  void move(const Substep& substep, std::span<const double> normals, const Sheet& sheet);

  /// Starts again from the sheet's nodes, and subdivides them for a lattice of this shear in which gaps up to
  /// `reach` leave no ripples. Returns whether the points have changed.
  bool subdivide(double shear, PerAxis reach);

  [[nodiscard]] Points points() const;
  /// The mass that the limit on nodes left too far from its neighbours.
  [[nodiscard]] double scattered() const { return scattered_; }

 private:
  /// A lattice's masses, and where its nodes go.
  struct Patch {
    Lattice lattice;
    Buffer masses, moved;
  };

  /// The nodes from `first` to `last` along each axis.
  struct Cells {
    std::array<int, 2> first{std::numeric_limits<int>::max(), std::numeric_limits<int>::max()}, last{-1, -1};
    std::array<bool, 2> halve{};
    double mass = 0;

    void include(const Cells& other);
  };

  double move(Patch& patch, ConstBlock nodes) const;
  bool has_gaps(const Patch& patch, double shear, PerAxis reach);
  Cells find_stretched(const Patch& patch);
  void cut_out(Patch& patch, const Cells& cells, Patch& finer);
  void collect(Patch& patch);

  int most_nodes_;
  const Substep* substep_ = nullptr;
  std::span<const double> normals_;
  Patch whole_, current_, next_;
  bool subdivided_ = false;
  double scattered_ = 0;
  Buffer gaps_, nodes_, halved_, collected_;
  std::vector<int> thrown_;
  std::array<std::vector<double>, 3> kept_;  ///< the masses, and then each coordinate
};

}  // namespace filterbench::grid
