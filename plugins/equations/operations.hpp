// The operations to which every formula is reduced, and what each computes.
#pragma once

#include <cstdint>

#include "filterbench/algebra/maths.hpp"

namespace filterbench::equations {

/// In order of their number of operands.
enum class Op : std::uint8_t {
  constant,
  input,
  abs,
  floor,
  sqrt,
  exp,
  log,
  sin,
  cos,
  tanh,
  stored,  ///< the number at this place among those that the graph stores
  add,
  subtract,
  multiply,
  divide,
  power,
  atan2,
  less,
  less_or_equal,
  equal,
  select,
};

constexpr int arity(Op op) { return op <= Op::input ? 0 : op < Op::add ? 1 : op < Op::select ? 2 : 3; }

/// A negative base needs a whole exponent.
inline Pack power(Pack base, Pack exponent) {
  const Pack size = exp(exponent * log(abs(base))), half = 0.5 * exponent;
  const Pack of_negative =
      select(floor(half) == half, size, select(floor(exponent) == exponent, -size, not_a_number));
  return select(exponent == 0.0, 1.0, select(base < 0.0, of_negative, size));
}

/// `numbers` starts with its own last place, since the padding of a block may hold any.
inline Pack gather(const double* numbers, Pack places) {
  auto lanes = select(places > 0.0, min(places, numbers[0]), 0.0).values();
  for (double& lane : lanes) lane = numbers[static_cast<int>(lane)];
  return Pack::load_unaligned(lanes.data());
}

/// Truth is 1 or 0, and any number but 0 is true.
[[gnu::always_inline]] inline Pack compute(Op op, Pack a, Pack b, Pack c) {
  switch (op) {
    case Op::constant:
    case Op::input:
    case Op::stored:
      break;
    case Op::abs:
      return abs(a);
    case Op::floor:
      return floor(a);
    case Op::sqrt:
      return sqrt(a);
    case Op::exp:
      return exp(a);
    case Op::log:
      return log(a);
    case Op::sin:
      return sincos(a).sin;
    case Op::cos:
      return sincos(a).cos;
    case Op::tanh:
      return tanh(a);
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::divide:
      return a / b;
    case Op::power:
      return power(a, b);
    case Op::atan2:
      return atan2(a, b);
    case Op::less:
      return select(a < b, 1.0, 0.0);
    case Op::less_or_equal:
      return select(a <= b, 1.0, 0.0);
    case Op::equal:
      return select(a == b, 1.0, 0.0);
    case Op::select:
      return select(a == 0.0, c, b);
  }
  return a;
}

}  // namespace filterbench::equations
