// Pack: one vector register of doubles, which reads like a double. Each lane is a separate point, so a
// formula written for one point runs on several at once. Branch with `select`, since lanes may disagree.
#pragma once

#include <array>
#include <cstdint>
#include <xsimd/xsimd.hpp>

#include "filterbench/block.hpp"

namespace filterbench {

using Mask = xsimd::batch_bool<double>;

/// Wraps xsimd's batch so that unqualified calls such as `sin(x)` find the functions of `maths.hpp`.
struct Pack {
  using Native = xsimd::batch<double>;
  using Bits = xsimd::batch<std::uint64_t>;
  static constexpr int lanes = Native::size;
  static_assert(max_lanes % lanes == 0);

  Native native;

  Pack() = default;
  Pack(double value) : native(value) {}  // NOLINT(google-explicit-constructor): constants mix with packs
  explicit Pack(Native value) : native(value) {}

  static Pack load(const double* aligned) { return Pack(Native::load_aligned(aligned)); }
  static Pack load_unaligned(const double* from) { return Pack(Native::load_unaligned(from)); }

  /// xsimd's own store may alias anything, which would make a kernel read its pointers again after each one.
  void store(double* aligned) const {
    using Doubles [[gnu::vector_size(sizeof(Native))]] = double;
    *reinterpret_cast<Doubles*>(aligned) = native.data;
  }

  static Pack from_bits(Bits bits) { return Pack(xsimd::bitwise_cast<Native>(bits)); }
  [[nodiscard]] Bits bits() const { return xsimd::bitwise_cast<Bits>(native); }

  /// The column numbers `first`, `first + 1`, ... of the lanes.
  static Pack columns(int first) {
    alignas(sizeof(double) * max_lanes) static constexpr std::array<double, max_lanes> ramp{0, 1, 2, 3,
                                                                                            4, 5, 6, 7};
    return Pack(Native::load_aligned(ramp.data()) + Native(first));
  }

  [[nodiscard]] std::array<double, lanes> values() const {
    std::array<double, lanes> result{};
    native.store_unaligned(result.data());
    return result;
  }
};

inline Pack operator+(Pack a, Pack b) { return Pack(a.native + b.native); }
inline Pack operator-(Pack a, Pack b) { return Pack(a.native - b.native); }
inline Pack operator*(Pack a, Pack b) { return Pack(a.native * b.native); }
inline Pack operator/(Pack a, Pack b) { return Pack(a.native / b.native); }
inline Pack operator-(Pack a) { return Pack(-0.0) - a; }
inline Pack& operator+=(Pack& a, Pack b) { return a = a + b; }
inline Pack& operator-=(Pack& a, Pack b) { return a = a - b; }
inline Pack& operator*=(Pack& a, Pack b) { return a = a * b; }

inline Mask operator<(Pack a, Pack b) { return a.native < b.native; }
inline Mask operator>(Pack a, Pack b) { return a.native > b.native; }
inline Mask operator<=(Pack a, Pack b) { return a.native <= b.native; }
inline Mask operator>=(Pack a, Pack b) { return a.native >= b.native; }
inline Mask operator==(Pack a, Pack b) { return a.native == b.native; }

inline Pack select(Mask mask, Pack yes, Pack no) { return Pack(xsimd::select(mask, yes.native, no.native)); }

/// Both return `a` if either argument is NaN.
inline Pack max(Pack a, Pack b) { return select(b > a, b, a); }
inline Pack min(Pack a, Pack b) { return select(b < a, b, a); }

inline Pack abs(Pack x) { return Pack(xsimd::abs(x.native)); }
inline Pack sqrt(Pack x) { return Pack(xsimd::sqrt(x.native)); }
inline Pack nearest_integer(Pack x) { return Pack(xsimd::nearbyint(x.native)); }
inline Pack floor(Pack x) { return Pack(xsimd::floor(x.native)); }

inline double sum_of_lanes(Pack x) { return xsimd::hadd(x.native); }
inline double max_of_lanes(Pack x) { return std::ranges::max(x.values()); }

/// The sum of `term(column)` over `count` columns. The padding is left out, whatever it holds.
template <class Term>
double sum_columns(int count, Term term) {
  Pack total = 0.0;
  int column = 0;
  for (; column + Pack::lanes <= count; column += Pack::lanes) total += term(column);
  if (column < count) total += select(Pack::columns(column) < Pack(count), term(column), 0.0);
  return sum_of_lanes(total);
}

}  // namespace filterbench
