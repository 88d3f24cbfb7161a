// The rules of differentiation, written once for both modes: `Dual` (forward) and `Taped` (reverse).
//
// A differentiable number has a `value` and builds results with `chain`, which takes the result's value and
// its partial derivative with respect to each operand.
#pragma once

#include <concepts>

#include "filterbench/algebra/maths.hpp"

namespace filterbench {

template <class T>
concept Differentiable = requires(const T& x) { x.chain(x.value, 1.0); };

/// A number, or a pack of them, that carries no derivative.
template <class T>
concept Constant = std::is_arithmetic_v<T> || std::same_as<T, Pack>;

template <Differentiable T>
Pack plain(const T& x) {
  return plain(x.value);
}

template <Differentiable T>
T operator+(const T& a, const T& b) {
  return a.chain(a.value + b.value, 1.0, b, 1.0);
}
template <Differentiable T>
T operator-(const T& a, const T& b) {
  return a.chain(a.value - b.value, 1.0, b, -1.0);
}
template <Differentiable T>
T operator*(const T& a, const T& b) {
  return a.chain(a.value * b.value, b.value, b, a.value);
}
template <Differentiable T>
T operator/(const T& a, const T& b) {
  const auto inverse = 1.0 / b.value, ratio = a.value * inverse;
  return a.chain(ratio, inverse, b, -ratio * inverse);
}
template <Differentiable T>
T operator-(const T& a) {
  return a.chain(-a.value, -1.0);
}

template <Differentiable T>
T operator+(const T& a, Constant auto b) {
  return a.chain(a.value + b, 1.0);
}
template <Differentiable T>
T operator+(Constant auto a, const T& b) {
  return b + a;
}
template <Differentiable T>
T operator-(const T& a, Constant auto b) {
  return a.chain(a.value - b, 1.0);
}
template <Differentiable T>
T operator-(Constant auto a, const T& b) {
  return b.chain(a - b.value, -1.0);
}
template <Differentiable T>
T operator*(const T& a, Constant auto b) {
  return a.chain(a.value * b, b);
}
template <Differentiable T>
T operator*(Constant auto a, const T& b) {
  return b * a;
}
template <Differentiable T>
T operator/(const T& a, Constant auto b) {
  return a * (1.0 / b);
}
template <Differentiable T>
T operator/(Constant auto a, const T& b) {
  const auto inverse = 1.0 / b.value, ratio = a * inverse;
  return b.chain(ratio, -ratio * inverse);
}

template <Differentiable T>
T& operator+=(T& a, const auto& b) {
  return a = a + b;
}
template <Differentiable T>
T& operator-=(T& a, const auto& b) {
  return a = a - b;
}
template <Differentiable T>
T& operator*=(T& a, const auto& b) {
  return a = a * b;
}

template <Differentiable T>
T sqrt(const T& x) {
  const auto root = sqrt(x.value);
  return x.chain(root, 0.5 / root);
}

template <Differentiable T>
T inverse_sqrt(const T& x) {
  const auto value = inverse_sqrt(x.value);
  return x.chain(value, -0.5 * value * value * value);
}

template <Differentiable T>
T exp(const T& x) {
  const auto value = exp(x.value);
  return x.chain(value, value);
}

template <Differentiable T>
T log(const T& x) {
  return x.chain(log(x.value), 1.0 / x.value);
}

template <Differentiable T>
T tanh(const T& x) {
  const auto value = tanh(x.value);
  return x.chain(value, 1.0 - value * value);
}

template <Differentiable T>
SinCos<T> sincos(const T& x) {
  const auto both = sincos(x.value);
  return {x.chain(both.sin, both.cos), x.chain(both.cos, -both.sin)};
}

template <Differentiable T>
T sin(const T& x) {
  return sincos(x).sin;
}
template <Differentiable T>
T cos(const T& x) {
  return sincos(x).cos;
}

template <Differentiable T>
T atan2(const T& y, const T& x) {
  const auto inverse = 1.0 / (x.value * x.value + y.value * y.value);
  return y.chain(atan2(y.value, x.value), x.value * inverse, x, -y.value * inverse);
}

template <Differentiable T>
T abs(const T& x) {
  return x * select(plain(x) < 0.0, -1.0, 1.0);
}

/// sin(x) / x. Near 0 it is the Taylor series, so that the derivatives are right there too.
template <class T>
T sinc(const T& x) {
  const auto near = abs(plain(x)) < 0.25;
  const T squared = x * x, away = x + select(near, 1.0, 0.0);
  T series = 1.0 - squared * (1.0 / (12 * 13));
  for (int k = 10; k > 0; k -= 2) series = 1.0 - squared * series * (1.0 / (k * (k + 1)));
  return select(near, series, sin(x) / away);
}

/// 1 / x, or 0 where x is not positive: the pseudo-inverse of a variance, with finite derivatives.
template <class T>
T inverse_or_zero(const T& x) {
  const auto zero = plain(x) <= 0.0;
  return select(zero, 0.0, 1.0) / (x + select(zero, 1.0, 0.0));
}

}  // namespace filterbench
