#pragma once

#include "filterbench/algebra/sweep.hpp"
#include "filterbench/parameters.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

/// (x - centre)' W (x - centre).
struct QuadraticForm {
  Matrix weights;
  std::vector<double> centre;
  Periods periods;

  /// Takes W from the parameter `name`, or else the identity.
  QuadraticForm(const Arguments& arguments, const std::string& name, const Space& space,
                const std::string& coordinates)
      : weights(arguments.has(name) ? arguments.matrix(name)
                                    : Matrix::diagonal(std::vector(space.size(), 1.0))),
        centre(space.size()),
        periods(space.periods) {
    arguments.check(weights.rows == space.size() && weights.columns == space.size(), name,
                    "must have a row and a column for each of the system's " + std::to_string(space.size()) +
                        " " + coordinates);
  }

  template <Pass pass>
  void apply(ConstBlock x, Block out) const {
    sweep<pass>(out.columns, [&](auto at) {
      const auto gap = [&](int i) { return wrap(at.load(x, i) - centre[i], periods[i]); };
      NumberOf<decltype(at)> total = 0.0;
      for (int i = 0; i < x.rows; ++i) {
        for (int j = 0; j < x.rows; ++j) {
          if (weights(i, j) != 0) total += weights(i, j) * gap(i) * gap(j);
        }
      }
      at.store(out, 0, total);
    });
  }
};

}  // namespace filterbench
