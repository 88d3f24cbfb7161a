// Sweeps: write a formula once, and get both its vector form and its vector-Jacobian product.
//
//   template <Pass pass>
//   void cube(ConstBlock x, Block y) {
//     sweep<pass>(x.columns, [&](auto at) { at.store(y, 0, at.load(x, 0) * square(at.load(x, 0))); });
//   }
//
// `cube<forward>` fills y. `cube<backward>` stores no values: it records the formula on a tape, reads the
// adjoints of what it would store, and adds to the adjoints of what it loads. So to differentiate several
// sweeps, run them backward in the opposite order.
#pragma once

#include <array>
#include <stdexcept>
#include <utility>
#include <vector>

#include "filterbench/algebra/derivatives.hpp"

namespace filterbench {

enum Pass : bool { forward, backward };

/// Marks a size that is not known at compile time.
inline constexpr int dynamic = -1;

/// The operations of one kernel call. With a fixed capacity it lives on the stack, where the compiler
/// unrolls it into the straight-line code that one would write by hand, ten times as fast. That needs a
/// kernel whose loops are unrolled too (`repeat` in small.hpp), and whose operations do not depend on a
/// branch.
template <int Capacity>
class Tape {
 public:
  static constexpr int none = -1;

  struct Node {
    Pack adjoint, first_partial, second_partial;
    int first, second;
    double* sink;
  };

  int record(int first, Pack first_partial, int second, Pack second_partial, double* sink = nullptr) {
    if constexpr (Capacity == dynamic) {
      if (size_ == capacity_) grow();
    } else if (size_ == Capacity) {
      overflow();
    }
    Node& node = nodes_[size_];
    node.adjoint = -0.0;  // unlike +0, the compiler may drop it from a sum
    node.first_partial = first_partial;
    node.second_partial = second_partial;
    node.first = first;
    node.second = second;
    node.sink = sink;
    return size_++;
  }

  void seed(int index, Pack adjoint) {
    if (index != none) nodes_[index].adjoint += adjoint;
  }

  /// Propagates the seeds back to the sinks, and empties the tape.
  void rewind() {
    if constexpr (Capacity == dynamic) {
      for (int i = size_ - 1; i >= 0; --i) propagate(nodes_[i]);
    } else {
      [this]<int... Back>(std::integer_sequence<int, Back...>) {
        ((Capacity - 1 - Back < size_ ? propagate(nodes_[Capacity - 1 - Back]) : void()), ...);
      }(std::make_integer_sequence<int, Capacity>());
    }
    size_ = 0;
  }

 private:
  void propagate(const Node& node) {
    const Pack adjoint = node.adjoint;
    seed(node.first, adjoint * node.first_partial);
    seed(node.second, adjoint * node.second_partial);
    if (node.sink != nullptr) (Pack::load(node.sink) + adjoint).store(node.sink);
  }

  [[gnu::noinline]] void grow() { nodes_.resize(capacity_ = 2 * capacity_ + 64); }
  [[noreturn, gnu::noinline]] static void overflow() { throw std::length_error("a kernel outgrew its tape"); }

  std::conditional_t<Capacity == dynamic, std::vector<Node>, std::array<Node, std::max(Capacity, 1)>> nodes_;
  int size_ = 0, capacity_ = 0;
};

/// Reverse-mode differentiation: a value with its place on a tape.
template <int Capacity>
struct Taped {
  using Record = Tape<Capacity>;

  Pack value;
  Record* tape = nullptr;
  int index = Record::none;

  Taped() = default;
  Taped(Constant auto constant) : value(constant) {}  // NOLINT(google-explicit-constructor)
  Taped(Pack at, Record* on, int node) : value(at), tape(on), index(node) {}

  [[nodiscard]] Taped chain(Pack result, Pack partial) const {
    if (index == Record::none) return result;
    return {result, tape, tape->record(index, partial, Record::none, 0.0)};
  }

  [[nodiscard]] Taped chain(Pack result, Pack partial, const Taped& other, Pack other_partial) const {
    if (index == Record::none) return other.chain(result, other_partial);
    return {result, tape, tape->record(index, partial, other.index, other_partial)};
  }

  friend Taped select(Mask mask, const Taped& yes, const Taped& no) {
    return yes.chain(select(mask, yes.value, no.value), select(mask, 1.0, 0.0), no, select(mask, 0.0, 1.0));
  }
};

/// A forward kernel's access to one pack of columns.
struct Cursor {
  using Number = Pack;
  int column;

  [[nodiscard]] Pack constant(ConstBlock block, int row) const { return Pack::load(&block(row, column)); }
  [[nodiscard]] Pack load(ConstBlock block, int row) const { return constant(block, row); }
  void store(Block block, int row, Pack value) const { value.store(&block(row, column)); }
  void add(Block block, int row, Pack value) const { store(block, row, load(block, row) + value); }
};

/// A forward kernel's access to a single column, where the vectors are better spent along a large matrix.
struct ColumnCursor {
  using Number = double;
  int column;

  [[nodiscard]] double constant(ConstBlock block, int row) const { return block(row, column); }
  [[nodiscard]] double load(ConstBlock block, int row) const { return block(row, column); }
  void store(Block block, int row, double value) const { block(row, column) = value; }
};

/// A backward kernel's access to one pack of columns.
template <int Capacity>
struct TapeCursor {
  using Number = Taped<Capacity>;
  int column;
  Tape<Capacity>* tape;

  [[nodiscard]] Pack constant(ConstBlock block, int row) const { return Cursor{column}.load(block, row); }

  [[nodiscard]] Number load(ConstBlock block, int row) const {
    double* sink = block.adjoint != nullptr ? &block.adjoints()(row, column) : nullptr;
    return {constant(block, row), tape, tape->record(tape->none, 0.0, tape->none, 0.0, sink)};
  }

  void store(Block block, int row, const Number& value) const {
    tape->seed(value.index, constant(block.adjoints(), row));
  }
  void add(Block block, int row, const Number& value) const { store(block, row, value); }
};

namespace detail {

template <int Capacity>
Tape<Capacity>& reusable(Tape<Capacity>& local) {
  return local;
}

/// A growing tape keeps its memory between sweeps.
[[gnu::noinline]] inline Tape<dynamic>& reusable(Tape<dynamic>& /*local*/) {
  thread_local Tape<dynamic> tape;
  return tape;
}

}  // namespace detail

/// The type in which a kernel computes: `NumberOf<decltype(at)>`.
template <class At>
using NumberOf = At::Number;

/// Calls `kernel(at, episode)` for every pack of a block with `repeats` columns per episode, laid out as a
/// mixture's are. `episode` points to the matching pack of a block with one column per episode. `Capacity`
/// bounds the loads and operations of one call.
template <Pass pass = forward, int Capacity = dynamic, class Kernel>
[[gnu::flatten]] void sweep(int repeats, int width, Kernel kernel) {
  for (int column = 0, episode = 0; column < repeats * width; column += Pack::lanes) {
    if constexpr (pass == forward) {
      kernel(Cursor{column}, Cursor{episode});
    } else {
      Tape<Capacity> local;
      Tape<Capacity>& tape = detail::reusable(local);
      kernel(TapeCursor<Capacity>{column, &tape}, TapeCursor<Capacity>{episode, &tape});
      tape.rewind();
    }
    episode = episode + Pack::lanes < width ? episode + Pack::lanes : 0;
  }
}

/// Calls `kernel(at)` for every pack of columns.
template <Pass pass = forward, int Capacity = dynamic, class Kernel>
void sweep(int columns, Kernel kernel) {
  sweep<pass, Capacity>(1, padded(columns), [&](auto at, auto /*episode*/) { kernel(at); });
}

/// Adds the first rows of `adjoints` to those of `x`, if it has any.
inline void add_to_adjoints(ConstBlock adjoints, ConstBlock x) {
  if (x.adjoint == nullptr) return;
  sweep(x.columns, [&](Cursor at) {
    for (int i = 0; i < x.rows; ++i) at.add(x.adjoints(), i, at.load(adjoints, i));
  });
}

}  // namespace filterbench
