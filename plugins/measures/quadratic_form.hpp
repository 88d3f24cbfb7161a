#pragma once

#include "filterbench/algebra/sweep.hpp"
#include "filterbench/parameters.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

/// (x - centre)' W (x - centre).
struct QuadraticForm {
  struct Weight {
    int row, column;
    double value;
  };

  std::vector<Weight> weights;  ///< those that are not 0
  std::vector<double> centre;
  Periods periods;

  /// Takes W from the parameter `name`, or else the identity.
  QuadraticForm(const Arguments& arguments, const std::string& name, const Space& space,
                const std::string& coordinates)
      : centre(space.size()), periods(space.periods) {
    if (!arguments.has(name)) {
      for (int i = 0; i < space.size(); ++i) weights.push_back({i, i, 1});
      return;
    }
    const Matrix given = arguments.matrix(name);
    arguments.check(given.rows == space.size() && given.columns == space.size(), name,
                    "must have a row and a column for each of the system's " + std::to_string(space.size()) +
                        " " + coordinates);
    for (int i = 0; i < given.rows; ++i) {
      for (int j = 0; j < given.columns; ++j) {
        if (given(i, j) != 0) weights.push_back({i, j, given(i, j)});
      }
    }
  }

  /// The coordinates that it reads, in ascending order.
  [[nodiscard]] std::vector<int> coordinates() const {
    std::vector<int> all;
    for (const Weight& weight : weights) all.insert(all.end(), {weight.row, weight.column});
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
  }

  template <Pass pass>
  void apply(ConstBlock x, Block out) const {
    sweep<pass>(out.columns, [&](auto at) {
      const auto gap = [&](int i) { return wrap(at.load(x, i) - centre[i], periods[i]); };
      NumberOf<decltype(at)> total = 0.0;
      for (const auto& [i, j, weight] : weights) total += weight * gap(i) * gap(j);
      at.store(out, 0, total);
    });
  }
};

}  // namespace filterbench
