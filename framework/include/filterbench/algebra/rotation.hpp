// Rotations in space, generic in the scalar. Equation numbers are those of Sola, Deray and Atchuthan (2018),
// "A micro Lie theory for state estimation in robotics".
//
// A rotation is stored as its rotation vector, the axis times the angle, and multiplied as a Hamilton
// quaternion. Near an angle of 0 every formula is its Taylor series, so that derivatives are right there too.
#pragma once

#include <array>

#include "filterbench/algebra/derivatives.hpp"

namespace filterbench {

template <class T>
using Vector3 = std::array<T, 3>;

template <class T>
T dot(const Vector3<T>& a, const Vector3<T>& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

template <class T>
Vector3<T> cross(const Vector3<T>& a, const Vector3<T>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

template <class T>
Vector3<T> scaled(const auto& factor, const Vector3<T>& v) {
  return {factor * v[0], factor * v[1], factor * v[2]};
}

/// a + factor * b.
template <class T>
Vector3<T> add_scaled(const Vector3<T>& a, const auto& factor, const Vector3<T>& b) {
  return {a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]};
}

namespace detail {

/// Lowest power first.
template <class T, std::size_t N>
T power_series(const T& x, const std::array<double, N>& coefficients) {
  T total = x * coefficients[N - 1] + coefficients[N - 2];
  for (std::size_t i = N - 2; i-- > 0;) total = total * x + coefficients[i];
  return total;
}

/// An even function of an angle, from the angle's square.
template <class T>
T even_function(const T& squared, const std::array<double, 5>& series, auto closed_form) {
  const auto near = plain(squared) < 0.01;
  return select(near, power_series(squared, series), closed_form(sqrt(squared + select(near, 1.0, 0.0))));
}

/// sin(angle / 2) / angle.
template <class T>
T half_sine(const T& squared) {
  return even_function(squared, {0.5, -1.0 / 48, 1.0 / 3840, -1.0 / 645120, 1.0 / 185794560},
                       [](const T& angle) { return sin(0.5 * angle) / angle; });
}

}  // namespace detail

template <class T>
struct Quaternion {
  T w;
  Vector3<T> v;

  /// The rotation by `b` and then by `a`.
  friend Quaternion operator*(const Quaternion& a, const Quaternion& b) {
    return {a.w * b.w - dot(a.v, b.v), add_scaled(add_scaled(cross(a.v, b.v), a.w, b.v), b.w, a.v)};
  }
};

/// Of a quaternion of length 1, as is `rotate`.
template <class T>
Quaternion<T> inverse(const Quaternion<T>& q) {
  return {q.w, scaled(-1.0, q.v)};
}

template <class T>
Vector3<T> rotate(const Quaternion<T>& q, const Vector3<T>& vector) {
  return add_scaled(vector, 2.0, cross(q.v, add_scaled(cross(q.v, vector), q.w, vector)));
}

/// Exp, (132).
template <class T>
[[gnu::noinline]] Quaternion<T> from_rotation_vector(const Vector3<T>& vector) {
  const T squared = dot(vector, vector);
  return {detail::even_function(squared, {1, -1.0 / 8, 1.0 / 384, -1.0 / 46080, 1.0 / 10321920},
                                [](const T& angle) { return cos(0.5 * angle); }),
          scaled(detail::half_sine(squared), vector)};
}

/// Log, (133): at most pi long, and the same for every multiple of `q`, so for -q too.
template <class T>
[[gnu::noinline]] Vector3<T> rotation_vector(const Quaternion<T>& q) {
  const auto sign = select(plain(q.w) < 0.0, -1.0, 1.0);
  const T w = q.w * sign, squared = dot(q.v, q.v);
  const auto near = plain(squared) < 1e-3 * plain(w * w);
  const T secant = 1.0 / (w + select(near, 0.0, 1.0)), length = sqrt(squared + select(near, 1.0, 0.0));
  const T series =
      secant * detail::power_series(squared * secant * secant,
                                    std::array{1.0, -1.0 / 3, 0.2, -1.0 / 7, 1.0 / 9, -1.0 / 11});
  return scaled(select(near, series, atan2(length, w) / length) * (2.0 * sign), q.v);
}

/// The rotation `origin`, turned by `deviation` about its own axes: the right plus, (25).
template <class T>
[[gnu::noinline]] Vector3<T> rotation_plus(const Vector3<T>& origin, const Vector3<T>& deviation) {
  return rotation_vector(from_rotation_vector(origin) * from_rotation_vector(deviation));
}

/// The deviation that takes `origin` to `rotation`, whose length is the angle between them: (26).
template <class T>
[[gnu::noinline]] Vector3<T> rotation_minus(const Vector3<T>& rotation, const Vector3<T>& origin) {
  return rotation_vector(inverse(from_rotation_vector(origin)) * from_rotation_vector(rotation));
}

/// The matrix I + first [v]x + second [v]x^2, which is the form of both Jacobians below.
template <class T>
struct RotationJacobian {
  Vector3<T> v;
  T first, second;

  Vector3<T> operator()(const Vector3<T>& d) const {
    const Vector3<T> across = cross(v, d);
    return add_scaled(add_scaled(d, first, across), second, cross(v, across));
  }

  /// In place, on three entries that lie `stride` apart.
  [[gnu::noinline]] void apply(T* d, int stride) const {
    const Vector3<T> result = (*this)({d[0], d[stride], d[2 * stride]});
    for (int i = 0; i < 3; ++i) d[i * stride] = result[i];
  }

  [[nodiscard]] RotationJacobian transposed() const { return {v, -first, second}; }
};

/// Turns a small change of the rotation vector `v` into a deviation: (143).
template <class T>
[[gnu::noinline]] RotationJacobian<T> right_jacobian(const Vector3<T>& v) {
  const T squared = dot(v, v);
  return {
      v, -2.0 * square(detail::half_sine(squared)),
      detail::even_function(squared, {1.0 / 6, -1.0 / 120, 1.0 / 5040, -1.0 / 362880, 1.0 / 39916800},
                            [](const T& angle) { return (angle - sin(angle)) / (angle * angle * angle); })};
}

/// Turns a small deviation, or an angular velocity, into a change of `v`: (144). For angles below 2 pi.
template <class T>
[[gnu::noinline]] RotationJacobian<T> inverse_right_jacobian(const Vector3<T>& v) {
  const T squared = dot(v, v);
  return {v, 0.0 * squared + 0.5,
          detail::even_function(squared, {1.0 / 12, 1.0 / 720, 1.0 / 30240, 1.0 / 1209600, 1.0 / 47900160},
                                [](const T& angle) {
                                  const T half = 0.5 * angle;
                                  return (1.0 - half * cos(half) / sin(half)) / (angle * angle);
                                })};
}

}  // namespace filterbench
