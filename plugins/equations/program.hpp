// A graph's outputs as code for the machine, which runs it on one tile of columns after another.
#pragma once

#include "filterbench/system.hpp"
#include "graph.hpp"
#include "machine.hpp"

namespace filterbench::equations {

/// A column per point in every block. Those that the program does not read may be empty.
struct Inputs {
  double time = 0, index = 0, interval = 0;
  ConstBlock state{}, control{}, known{}, value_adjoint{}, jacobian_adjoint{};
};

/// Constant once built, and shared by all threads.
class Program {
 public:
  Program() = default;
  /// Each list of outputs fills the rows of one block.
  Program(const Graph& graph, const Expressions& first, const Expressions& second = {});

  void run(const Inputs& inputs, Block first, Block second = {}) const;

 private:
  class Compiler;

  /// Where a row of the machine's table lies.
  struct Slot {
    int bank, row;
  };

  std::vector<Slot> slots_;
  std::vector<Instruction> once_, per_tile_;  ///< the first are the same for every point
  Buffer constants_;
  int shared_rows_ = 0, scratch_rows_ = 0;
};

}  // namespace filterbench::equations
