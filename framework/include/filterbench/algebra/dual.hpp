// Forward-mode differentiation: a value with its slopes along N directions. A Dual of Duals carries second
// derivatives.
#pragma once

#include <array>

#include "filterbench/algebra/derivatives.hpp"

namespace filterbench {

template <class T, int N>
struct Dual {
  T value;
  std::array<T, N> slope;

  Dual() = default;
  Dual(Constant auto constant) : Dual(T(constant), -1) {}  // NOLINT(google-explicit-constructor)

  /// The variable of one direction. Any `direction` outside 0..N-1 gives a constant.
  Dual(const T& at, int direction) : value(at) {
    for (int i = 0; i < N; ++i) slope[i] = T(i == direction ? 1.0 : 0.0);
  }

  [[nodiscard]] Dual chain(const T& result, const auto& partial) const {
    Dual out;
    out.value = result;
    for (int i = 0; i < N; ++i) out.slope[i] = slope[i] * partial;
    return out;
  }

  [[nodiscard]] Dual chain(const T& result, const auto& partial, const Dual& other,
                           const auto& other_partial) const {
    Dual out = chain(result, partial);
    for (int i = 0; i < N; ++i) out.slope[i] += other.slope[i] * other_partial;
    return out;
  }

  friend Dual select(Mask mask, const Dual& yes, const Dual& no) {
    Dual out;
    out.value = select(mask, yes.value, no.value);
    for (int i = 0; i < N; ++i) out.slope[i] = select(mask, yes.slope[i], no.slope[i]);
    return out;
  }
};

}  // namespace filterbench
