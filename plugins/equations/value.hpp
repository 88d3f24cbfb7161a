// What a formula stands for: a number, a vector of numbers, or a rotation.
#pragma once

#include <string>

#include "graph.hpp"

namespace filterbench::equations {

/// The most states, channels or inputs of a system, and the most entries of a vector.
inline constexpr int most_coordinates = 10000;

struct Value {
  enum Kind : std::uint8_t { number, vector, rotation };

  Kind kind = number;
  Expressions entries;  ///< of a rotation, w, x, y and z of its unit quaternion
  Sources reads = 0;

  Value() = default;
  Value(Kind what, Expressions all) : kind(what), entries(std::move(all)) {
    for (const Expression& entry : entries) reads |= entry.reads();
  }
  // NOLINTNEXTLINE(google-explicit-constructor)
  Value(Expression one) : Value(number, {one}) {}

  [[nodiscard]] int size() const { return static_cast<int>(entries.size()); }
  /// A number stands for every entry of a vector.
  [[nodiscard]] Expression operator[](int i) const { return entries[kind == number ? 0 : i]; }

  /// As far as it is constant.
  [[nodiscard]] bool is_finite() const {
    return std::ranges::all_of(entries,
                               [](Expression entry) { return std::isfinite(entry.constant().value_or(0)); });
  }

  /// For messages.
  [[nodiscard]] std::string description() const {
    return kind == number     ? "a number"
           : kind == rotation ? "a rotation"
                              : "a vector of " + std::to_string(size());
  }
};

}  // namespace filterbench::equations
