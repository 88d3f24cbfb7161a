// What makes the Gaussian filters error-state filters on rotations: each stage works in the chart about a
// mean (space.hpp), and its result is then carried back. The covariance is not turned with that last move.
#pragma once

#include "sigma_points.hpp"

namespace filterbench::kalman {

/// A map of places in the charts about `origins`, whose columns repeat. Its Jacobian is right at the origins.
class ChartedMap final : public Map {
 public:
  ChartedMap(const Map& map, const Space& states, ConstBlock origins, Buffer& storage)
      : map_(map), states_(states), origins_(origins), storage_(storage) {}

  void evaluate(const Step& step, ConstBlock places, Block value, Block jacobian) const override {
    states_.from_chart(origins_, places, storage_.shape(places.rows, places.columns));
    map_.evaluate(step, storage_.block(), value, jacobian);
  }

  void pull_back(const Step& step, ConstBlock places, Block value, Block jacobian) const override {
    states_.from_chart(origins_, places, storage_.shape(places.rows, places.columns));
    const Block x = storage_.tracked();
    map_.pull_back(step, x, value, jacobian);
    states_.from_chart<backward>(origins_, places, x);
  }

 private:
  const Map& map_;
  const Space& states_;
  ConstBlock origins_;
  Buffer& storage_;
};

/// Runs a stage that leaves the means of `after` in the charts about `origins`, and carries them back.
template <Pass pass>
void in_charts(const Space& states, ConstBlock origins, const Mixture& after, Buffer& storage, auto stage) {
  if (states.is_curved() && pass == forward) storage.assign(origins);  // the stage may overwrite them
  if (states.is_curved() && pass == backward) {
    states.to_chart(origins, after.means(), storage.shape(after.dimension, after.data.columns));
    const Block places = storage.tracked();
    states.from_chart<backward>(origins, places, after.means());
    copy(places.adjoints(), after.means().adjoints());
  }
  stage();
  if (states.is_curved() && pass == forward) states.from_chart(storage.block(), after.means(), after.means());
}

/// Takes the images of sigma points under f to the chart about the image of their centre. A point that
/// started over half a turn from the centre keeps its whole turns, or a wide belief would fold into a narrow
/// one.
template <Pass pass>
void chart_images(const Space& states, const sigma_points::Images& images, Block charted) {
  const Size<dynamic> n{states.size()};
  sweep<pass>(images.values.columns / images.columns, images.columns, [&](auto at, auto centre) {
    auto image = load_rows(at, images.values, n);
    for (const int first : states.rotations) {
      const auto origin = load_three(centre, images.values, first),
                 deviation = rotation_minus(three_of(image, first), origin);
      const Vector3<Pack> start = add_scaled(load_three(Cursor{at.column}, images.points, first), -1.0,
                                             load_three(Cursor{centre.column}, images.points, first));
      const Vector3<Pack> end{plain(deviation[0]), plain(deviation[1]), plain(deviation[2])};
      const Mask is_far = dot(start, start) > pi * pi && dot(end, end) > 0.0;
      const auto per_angle = inverse_sqrt(dot(deviation, deviation) + select(is_far, 0.0, 1.0));
      const Pack along = select(dot(start, end) < 0.0, -1.0, 1.0) * sqrt(dot(start, start));
      const Pack turns = select(is_far, nearest_integer((along - sqrt(dot(end, end))) / (2 * pi)), 0.0);
      std::ranges::copy(add_scaled(origin, 1.0 + 2 * pi * turns * per_angle, deviation), &image[first]);
    }
    store_rows(at, charted, n, image);
  });
}

}  // namespace filterbench::kalman
