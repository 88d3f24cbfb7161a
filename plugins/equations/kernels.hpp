// The instructions of a program: loops over the columns of a few rows.
#pragma once

#include <array>
#include <span>

#include "operations.hpp"

namespace filterbench::equations {

/// Rows that instructions read or write. `advance` is 0 if one pack stands for every column.
struct Bank {
  double* data = nullptr;
  std::ptrdiff_t stride = 0, advance = 0;
};

struct Slot {
  int bank = 0, row = 0;

  bool operator==(const Slot&) const = default;
};

/// A step of a running total, which joins one more operand to it.
enum class Link : std::uint8_t { plus, minus, taken_from, times };
inline constexpr int longest_chain = 3;

struct Instruction {
  using Kernel = void (*)(const Instruction&, const Bank* banks, int columns);

  Kernel kernel = nullptr;
  Slot result;
  std::array<Slot, longest_chain + 1> operands{};
};

Instruction::Kernel kernel_of(Op op);

/// Several steps of arithmetic whose total stays in a register, as in (a - b) * c + d.
Instruction::Kernel kernel_of(std::span<const Link> chain);

/// The sine of the first operand. The second is a result, and receives the cosine.
void sine_and_cosine(const Instruction& instruction, const Bank* banks, int columns);

}  // namespace filterbench::equations
