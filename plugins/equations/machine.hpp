// The interpreter: a machine with one accumulator, which holds a whole tile of columns in vector registers.
// Decoding an instruction is thus shared by many points, and a run of arithmetic stores nothing on the way.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "operations.hpp"

namespace filterbench::equations {

/// The most packs that the accumulator can hold and still leave registers for its operands.
inline constexpr int widest_tile = Pack::half == 8 ? 8 : 6;

/// Rows that instructions read or write. `advance` is 0 if one pack stands for every column.
struct Bank {
  double* data = nullptr;
  std::ptrdiff_t stride = 0, advance = 0;
};

struct Slot {
  int bank = 0, row = 0;

  bool operator==(const Slot&) const = default;
};

/// What becomes of the accumulator A, given the operands a and b.
enum class Action : std::uint8_t {
  load,             ///< a
  plus,             ///< A + a
  minus,            ///< A - a
  taken_from,       ///< a - A
  times,            ///< A a
  times_plus,       ///< A a + b
  times_minus,      ///< A a - b
  plus_product,     ///< A + a b
  minus_product,    ///< A - a b
  call,             ///< `op` of a, b and c, which is always stored
  sine_and_cosine,  ///< the sine of a, which is always stored; b receives the cosine
};

struct Instruction {
  Action action;
  bool shared = false;  ///< a is one number for every column
  Op op = Op::constant;
  std::array<Slot, 3> operands{};
  std::optional<Slot> start{}, result{};  ///< loaded into A before the action, and stored from it after
};

/// Runs the code on the first `packs` packs of every row.
void execute(std::span<const Instruction> code, const Bank* banks, int packs);

}  // namespace filterbench::equations
