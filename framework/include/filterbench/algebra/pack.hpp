// Pack: several doubles that read like one. Each lane is a separate point, so a formula written for one point
// runs on several at once. Branch with `select`, since lanes may disagree.
//
// A pack is two vector registers. Filtering formulas are long chains of dependent operations, and the
// processor overlaps two such chains only if their instructions alternate.
#pragma once

#include <array>
#include <cstdint>
#include <xsimd/xsimd.hpp>

#include "filterbench/block.hpp"

namespace filterbench {

struct Mask {
  xsimd::batch_bool<double> low, high;

  friend Mask operator&&(Mask a, Mask b) { return {a.low && b.low, a.high && b.high}; }
  friend Mask operator||(Mask a, Mask b) { return {a.low || b.low, a.high || b.high}; }
  friend Mask operator!(Mask a) { return {!a.low, !a.high}; }
};

inline bool all(Mask mask) { return xsimd::all(mask.low && mask.high); }
inline bool any(Mask mask) { return xsimd::any(mask.low || mask.high); }

/// The bit patterns of a pack.
struct Bits {
  using Native = xsimd::batch<std::uint64_t>;
  Native low, high;

  explicit Bits(std::uint64_t value) : low(value), high(value) {}
  Bits(Native first, Native second) : low(first), high(second) {}

  friend Bits operator+(Bits a, Bits b) { return {a.low + b.low, a.high + b.high}; }
  friend Bits operator-(Bits a, Bits b) { return {a.low - b.low, a.high - b.high}; }
  friend Bits operator&(Bits a, Bits b) { return {a.low & b.low, a.high & b.high}; }
  friend Bits operator|(Bits a, Bits b) { return {a.low | b.low, a.high | b.high}; }
  friend Bits operator^(Bits a, Bits b) { return {a.low ^ b.low, a.high ^ b.high}; }
  friend Bits operator<<(Bits a, int places) { return {a.low << places, a.high << places}; }
  friend Bits operator>>(Bits a, int places) { return {a.low >> places, a.high >> places}; }
};

struct Pack {
  using Native = xsimd::batch<double>;
  static constexpr int half = Native::size, lanes = 2 * half;
  static_assert(max_lanes % lanes == 0);

  Native low, high;

  Pack() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): constants mix with packs
  Pack(double value) : low(value), high(value) {}
  Pack(Native first, Native second) : low(first), high(second) {}

  static Pack load(const double* aligned) {
    return {Native::load_aligned(aligned), Native::load_aligned(aligned + half)};
  }
  static Pack load_unaligned(const double* from) {
    return {Native::load_unaligned(from), Native::load_unaligned(from + half)};
  }

  /// xsimd's own store may alias anything, which would make a kernel read its pointers again after each one.
  void store(double* aligned) const {
    using Doubles [[gnu::vector_size(sizeof(Native))]] = double;
    *reinterpret_cast<Doubles*>(aligned) = low.data;
    *reinterpret_cast<Doubles*>(aligned + half) = high.data;
  }

  void store_unaligned(double* to) const {
    using Doubles [[gnu::vector_size(sizeof(Native)), gnu::aligned(8)]] = double;
    *reinterpret_cast<Doubles*>(to) = low.data;
    *reinterpret_cast<Doubles*>(to + half) = high.data;
  }

  static Pack from_bits(Bits bits) {
    return {xsimd::bitwise_cast<Native>(bits.low), xsimd::bitwise_cast<Native>(bits.high)};
  }
  [[nodiscard]] Bits bits() const {
    return {xsimd::bitwise_cast<Bits::Native>(low), xsimd::bitwise_cast<Bits::Native>(high)};
  }

  /// The column numbers `first`, `first + 1`, ... of the lanes.
  static Pack columns(int first) {
    static constexpr std::array<double, 8> ramp{0, 1, 2, 3, 4, 5, 6, 7};
    return {Native::load_unaligned(ramp.data()) + Native(first),
            Native::load_unaligned(ramp.data()) + Native(first + half)};
  }

  [[nodiscard]] std::array<double, lanes> values() const {
    std::array<double, lanes> result;
    low.store_unaligned(result.data());
    high.store_unaligned(result.data() + half);
    return result;
  }
};

inline Pack operator+(Pack a, Pack b) { return {a.low + b.low, a.high + b.high}; }
inline Pack operator-(Pack a, Pack b) { return {a.low - b.low, a.high - b.high}; }
inline Pack operator*(Pack a, Pack b) { return {a.low * b.low, a.high * b.high}; }
inline Pack operator/(Pack a, Pack b) { return {a.low / b.low, a.high / b.high}; }
inline Pack operator-(Pack a) { return Pack(-0.0) - a; }
inline Pack& operator+=(Pack& a, Pack b) { return a = a + b; }
inline Pack& operator-=(Pack& a, Pack b) { return a = a - b; }
inline Pack& operator*=(Pack& a, Pack b) { return a = a * b; }

inline Mask operator<(Pack a, Pack b) { return {a.low < b.low, a.high < b.high}; }
inline Mask operator<=(Pack a, Pack b) { return {a.low <= b.low, a.high <= b.high}; }
inline Mask operator==(Pack a, Pack b) { return {a.low == b.low, a.high == b.high}; }
inline Mask operator>(Pack a, Pack b) { return b < a; }
inline Mask operator>=(Pack a, Pack b) { return b <= a; }

inline Pack select(Mask mask, Pack yes, Pack no) {
  return {xsimd::select(mask.low, yes.low, no.low), xsimd::select(mask.high, yes.high, no.high)};
}

/// Both return `a` if either argument is NaN.
inline Pack max(Pack a, Pack b) { return select(b > a, b, a); }
inline Pack min(Pack a, Pack b) { return select(b < a, b, a); }

inline Pack abs(Pack x) { return {xsimd::abs(x.low), xsimd::abs(x.high)}; }
inline Pack sqrt(Pack x) { return {xsimd::sqrt(x.low), xsimd::sqrt(x.high)}; }
inline Pack nearest_integer(Pack x) { return {xsimd::nearbyint(x.low), xsimd::nearbyint(x.high)}; }
inline Pack floor(Pack x) { return {xsimd::floor(x.low), xsimd::floor(x.high)}; }

inline double sum_of_lanes(Pack x) { return xsimd::hadd(x.low + x.high); }
inline double max_of_lanes(Pack x) { return std::ranges::max(x.values()); }

/// The sum of `term(column)` over `count` columns. The padding is left out, whatever it holds.
template <class Term>
[[gnu::flatten]] double sum_columns(int count, Term term) {
  Pack total = 0.0;
  int column = 0;
  for (; column + Pack::lanes <= count; column += Pack::lanes) total += term(column);
  if (column < count) total += select(Pack::columns(column) < Pack(count), term(column), 0.0);
  return sum_of_lanes(total);
}

}  // namespace filterbench
