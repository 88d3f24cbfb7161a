#pragma once

#include "filterbench/belief.hpp"

namespace filterbench::kalman {

/// Access to the first register of a pack. Nothing stores the second, so the compiler drops its arithmetic.
struct HalfCursor {
  using Number = Pack;
  int column;

  [[nodiscard]] Pack load(ConstBlock block, int row) const {
    const auto half = Pack::Native::load_aligned(&block(row, column));
    return {half, half};
  }

  void store(Block block, int row, Pack value) const {
    using Doubles [[gnu::vector_size(sizeof(Pack::Native))]] = double;  // as in Pack::store
    *reinterpret_cast<Doubles*>(&block(row, column)) = value.low.data;
  }
};

/// Which columns a stage runs on, and how. With small matrices the episodes lie along the vector lanes. Large
/// ones would overflow the cache that way, so each is taken alone, with the lanes along its rows.
struct Walk {
  int episodes;
  bool singly;
  /// There is one component, which every stage revises in place. Its padding can then be left alone, and on a
  /// log that is all but one column.
  bool in_place;

  /// The columns that a forward stage reads.
  [[nodiscard]] Mixture occupied(const Mixture& mixture) const {
    if (!in_place) return mixture;
    const int width = (episodes + Pack::lanes - 1) / Pack::lanes * Pack::lanes;
    return {mixture.data.column_range(0, width), mixture.dimension, width};
  }

  template <Pass pass, int Capacity = dynamic>
  void over(const Mixture& mixture, auto n, auto kernel) const {
    if constexpr (pass == forward && n.fixed == dynamic) {
      if (singly) return each_alone(mixture, kernel);
    } else if constexpr (pass == forward) {
      if (in_place && episodes <= Pack::half) return on_half(kernel);
    }
    const bool is_trimmed = pass == forward && in_place;
    sweep<pass, Capacity>(is_trimmed ? 1 : mixture.components(), is_trimmed ? episodes : mixture.width,
                          kernel);
  }

 private:
  [[gnu::flatten]] static void on_half(const auto& kernel) { kernel(HalfCursor{0}, HalfCursor{0}); }

  void each_alone(const Mixture& mixture, auto kernel) const {
    for (int first = 0; first < mixture.data.columns; first += mixture.width) {
      for (int e = 0; e < episodes; ++e) kernel(ColumnCursor{first + e}, ColumnCursor{e});
    }
  }
};

}  // namespace filterbench::kalman
