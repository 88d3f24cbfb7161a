// A choice of columns, made per episode and then held fixed while differentiating.
#pragma once

#include <vector>

#include "filterbench/belief.hpp"

namespace filterbench {

/// Column c of the result is column `sources[c]` of the original.
struct Selection {
  static constexpr int none = -1;
  std::vector<int> sources;

  /// A column without a source gets `blank(row)`.
  void gather(ConstBlock from, Block to, auto blank) const {
    for (int row = 0; row < from.rows; ++row) {
      const double* in = from.row(row);
      double* out = to.row(row);
      const double filler = blank(row);
      for (std::size_t c = 0; c < sources.size(); ++c) {
        const double value = in[std::max(sources[c], 0)];
        out[c] = sources[c] == none ? filler : value;
      }
    }
  }

  void gather(ConstBlock from, Block to) const {
    gather(from, to, [](int) { return 0.0; });
  }

  /// A column without a source becomes an unused component.
  void gather(const Mixture& from, Block to) const {
    gather(from.data, to, [&](int row) { return row == 0 ? -infinity : 1.0; });
  }

  /// The transpose of `gather`: adds each column of `from` to its source.
  void scatter(ConstBlock from, Block to) const {
    for (int row = 0; row < from.rows; ++row) {
      for (std::size_t c = 0; c < sources.size(); ++c) {
        if (sources[c] != none) to(row, sources[c]) += from.row(row)[c];
      }
    }
  }
};

}  // namespace filterbench
