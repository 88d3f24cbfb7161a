// A map of states whose Jacobian takes deviations to deviations, which makes a Kalman filter an error-state
// one.
#pragma once

#include "filterbench/system.hpp"

namespace filterbench {

/// Without rotations it is the map itself.
class TangentMap final : public Map {
 public:
  TangentMap(const Map& map, const Space& inputs, const Space& outputs)
      : map_(map), inputs_(inputs), outputs_(outputs) {}

  void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
    map_.evaluate(step, x, value, jacobian);
    if (converts(jacobian)) convert<forward>(x, value, jacobian, jacobian);
  }

  void pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
    if (!converts(jacobian)) return map_.pull_back(step, x, value, jacobian);
    thread_local Buffer storage;
    map_.evaluate(step, x, value, storage.shape(jacobian.rows, jacobian.columns));
    const Block of_coordinates = storage.tracked();
    convert<backward>(x, value, of_coordinates, jacobian);
    map_.pull_back(step, x, value, of_coordinates);
  }

  [[nodiscard]] std::string formula(int output) const override { return map_.formula(output); }

 private:
  [[nodiscard]] bool converts(ConstBlock jacobian) const { return inputs_.is_curved() && !jacobian.empty(); }

  /// Jr(value) J Jr^-1(x), on the rows and columns of rotations.
  template <Pass pass>
  void convert(ConstBlock x, ConstBlock value, ConstBlock from, Block to) const {
    const int n = x.rows;
    const Size<dynamic> entries{from.rows};
    sweep<pass>(x.columns, [&](auto at) {
      auto slopes = load_rows(at, from, entries);
      for (const int first : inputs_.rotations) {
        const auto factor = inverse_right_jacobian(load_three(at, x, first)).transposed();
        for (int i = 0; i < value.rows; ++i) factor.apply(&slopes[i * n + first], 1);
      }
      for (const int first : outputs_.rotations) {
        const auto factor = right_jacobian(load_three(at, value, first));
        for (int j = 0; j < n; ++j) factor.apply(&slopes[first * n + j], n);
      }
      store_rows(at, to, entries, slopes);
    });
  }

  const Map& map_;
  const Space &inputs_, &outputs_;
};

}  // namespace filterbench
