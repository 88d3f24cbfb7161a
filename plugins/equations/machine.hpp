// The interpreter: a machine with one accumulator, which holds a whole tile of columns in vector registers.
// Decoding an instruction is thus shared by many points, and a run of arithmetic stores nothing on the way.
#pragma once

#include <array>
#include <span>

#include "operations.hpp"

namespace filterbench::equations {

/// The most packs that the accumulator can hold and still leave registers for its operands.
inline constexpr int widest_tile = Pack::half == 8 ? 8 : 6;

/// An index into the table of rows that a running program reads and writes.
using Row = int;
inline constexpr Row no_row = -1;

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
  call,             ///< `op` of a, b and c, which is always stored; `Op::stored` finds its numbers in b
  sine_and_cosine,  ///< the sine of a, which is always stored; b receives the cosine
};

struct Instruction {
  Action action;
  Op op = Op::constant;
  std::array<bool, 3> shared{};  ///< whether each operand is one pack that stands for every column
  std::array<Row, 3> operands{};
  Row start = no_row, result = no_row;  ///< loaded into A before the action, and stored from it after
  int opcode = 0;
};

/// Sets each opcode, so that running an instruction takes one jump and no other branch.
void encode(std::span<Instruction> code);

/// Runs the code on the first `packs` packs of every row.
void execute(std::span<const Instruction> code, double* const* rows, int packs);

}  // namespace filterbench::equations
