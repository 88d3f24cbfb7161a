// Elementary functions of packs, good to a few units in the last place.
//
// They have no branches, so a lane's result never depends on its neighbours, as it does with xsimd's sine
// and cosine. Each polynomial interpolates its function at Chebyshev nodes of the stated interval.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "filterbench/algebra/pack.hpp"
#include "filterbench/period.hpp"

namespace filterbench {

inline constexpr double pi = std::numbers::pi;
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double log_two_pi = 1.8378770664093455;
inline constexpr double bits_per_nat = std::numbers::log2e;

// Generic code calls these unqualified, on doubles as well as packs.
using std::abs, std::atan2, std::cos, std::exp, std::log, std::sin, std::sqrt, std::tanh;

namespace detail {

/// Adding this rounds to an integer and leaves that integer in the low bits.
inline constexpr double rounder = 0x1.8p52;
inline constexpr double ln2_high = 6.93147180369123816490e-01, ln2_low = 1.90821492927058770002e-10;
inline constexpr std::uint64_t sign_bit = 1ULL << 63U, mantissa_bits = (1ULL << 52U) - 1;

/// Lowest power first. Two terms per Horner step halve the chain of dependent operations.
template <std::size_t N>
[[gnu::always_inline]] inline Pack polynomial(Pack x, const std::array<double, N>& c) {
  const Pack square = x * x;
  Pack result = N % 2 == 1 ? Pack(c[N - 1]) : c[N - 2] + c[N - 1] * x;
  for (std::size_t i = (N - 1) / 2; i > 0; --i) result = result * square + (c[2 * i - 2] + c[2 * i - 1] * x);
  return result;
}

inline Pack flip_sign(Pack x, Bits where_top_bit_set) {
  return Pack::from_bits(x.bits() ^ (where_top_bit_set & Bits(sign_bit)));
}

}  // namespace detail

/// Exactly 0 below -708, so that no slow subnormal numbers arise.
[[gnu::always_inline]] inline Pack exp(Pack x) {
  constexpr std::array series{0.5000000000000001,     0.16666666666666669,    0.041666666666624136,
                              0.008333333333330063,   0.001388888891720967,   0.00019841269863050506,
                              2.4801521302241082e-05, 2.7557268464831627e-06, 2.7620085455018414e-07,
                              2.510038319586702e-08};  // (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2
  const Pack shifted = x * std::numbers::log2e + (detail::rounder + 1023);
  const Pack k = shifted - (detail::rounder + 1023);
  const Pack r = x - k * detail::ln2_high - k * detail::ln2_low;
  const Pack result =
      (1.0 + r + r * r * detail::polynomial(r, series)) * Pack::from_bits(shifted.bits() << 52);
  return select(x < -708.0, 0.0, select(x > 709.4, infinity, result));
}

/// Subnormal arguments count as 0.
[[gnu::always_inline]] inline Pack log(Pack x) {
  constexpr std::array series{0.666666666666667,   0.3999999999989945,  0.28571428626001427,
                              0.22222211130560726, 0.18182889433757515, 0.15331711346672997,
                              0.14616576421644387};
  // x = 2^e m with m within a factor sqrt(2) of 1; then log m = 2 atanh(s) = 2s + s^3 series(s^2).
  const Bits root_half = Pack(std::numbers::sqrt2 / 2).bits();
  const Bits moved = x.bits() + (Pack(1.0).bits() - root_half);
  const Pack e = Pack::from_bits((moved >> 52) | Pack(0x1p52).bits()) - (0x1p52 + 1023);
  const Pack m = Pack::from_bits((moved & Bits(detail::mantissa_bits)) + root_half);
  const Pack s = (m - 1.0) / (m + 1.0), square = s * s;
  const Pack result = e * std::numbers::ln2 + s * (2.0 + square * detail::polynomial(square, series));
  const Pack too_small = select(x < 0.0, not_a_number, -infinity);
  return select(x < std::numeric_limits<double>::min(), too_small, select(x < infinity, result, x));
}

template <class T>
struct SinCos {
  T sin, cos;
};

inline SinCos<double> sincos(double x) { return {std::sin(x), std::cos(x)}; }

/// For |x| below 1e15.
[[gnu::always_inline]] inline SinCos<Pack> sincos(Pack x) {
  // (sin r - r) / r^3 and (cos r - 1) / r^2 as polynomials in r^2, for |r| <= pi / 4.
  constexpr std::array sine{-0.16666666666666666,   0.008333333333330946,    -0.000198412698367542,
                            2.7557316100283695e-06, -2.5051131372218632e-08, 1.5918095236696272e-10};
  constexpr std::array cosine{-0.5,
                              0.04166666666666664,
                              -0.0013888888888880764,
                              2.4801587293685802e-05,
                              -2.755731556368349e-07,
                              2.0875886316733245e-09,
                              -1.1367973821512816e-11};
  const Pack shifted = x * (2 / pi) + detail::rounder;
  const Pack k = shifted - detail::rounder;
  const Pack r =
      x - k * 1.57079632673412561417 - k * 6.07710050630396597660e-11 - k * 2.02226624879595063154e-21;
  const Pack square = r * r;
  const Pack s = r + r * square * detail::polynomial(square, sine);
  const Pack c = 1.0 + square * detail::polynomial(square, cosine);
  const Bits quadrant = shifted.bits();
  const Mask odd = detail::flip_sign(1.0, quadrant << 63) < 0.0;
  return {detail::flip_sign(select(odd, c, s), quadrant << 62),
          detail::flip_sign(select(odd, s, c), (quadrant + Bits(1)) << 62)};
}

inline Pack sin(Pack x) { return sincos(x).sin; }
inline Pack cos(Pack x) { return sincos(x).cos; }

/// For finite arguments; atan2(0, 0) is 0.
[[gnu::always_inline]] inline Pack atan2(Pack y, Pack x) {
  constexpr std::array series{-0.3333333333333333,  0.19999999999995519,  -0.14285714284666184,
                              0.11111111015227572,  -0.09090904576954117, 0.07692183163650894,
                              -0.06664511064599371, 0.05858145587628202,  -0.050854323376990765,
                              0.0392311556198723,   -0.01917627151752634};
  // Rotate by 0, pi/4 or pi/2 so that |t| <= tan(pi/8); then atan t = t + t^3 series(t^2).
  constexpr double limit = std::numbers::sqrt2 - 1;
  const Pack a = abs(y), b = abs(x);
  const Mask low = a <= limit * b, high = b < limit * a;
  const Pack below = select(low, b, select(high, a, a + b));
  const Pack t = select(low, a, select(high, -b, a - b)) / select(below == 0.0, 1.0, below);
  const Pack square = t * t;
  const Pack angle =
      select(low, 0.0, select(high, pi / 2, pi / 4)) + t + t * square * detail::polynomial(square, series);
  return detail::flip_sign(select(x < 0.0, pi - angle, angle), y.bits());
}

/// Good to 2e-16 in absolute terms.
[[gnu::always_inline]] inline Pack tanh(Pack x) { return 1.0 - 2.0 / (exp(x + x) + 1.0); }

inline Pack inverse_sqrt(Pack x) { return 1.0 / sqrt(x); }

/// Unlike std::lgamma, it writes to no global variable.
inline double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

inline double nearest_integer(double x) { return std::nearbyint(x); }
inline double select(bool condition, double yes, double no) { return condition ? yes : no; }

/// False for NaN alone.
inline Mask is_number(Pack x) { return abs(x) >= 0.0; }
inline bool is_number(double x) { return !std::isnan(x); }

/// The value of a number without any derivatives that it carries.
inline Pack plain(Pack x) { return x; }
inline double plain(double x) { return x; }

template <class T>
T square(const T& x) {
  return x * x;
}

/// The equivalent of `x` nearest to 0; `x` itself if it is not an angle.
template <class T>
[[gnu::always_inline]] inline T wrap(const T& x, Period period) {
  return x - (period == 0 ? 0.0 : period.length * nearest_integer(plain(x) * period.inverse));
}

}  // namespace filterbench
