// One suite of properties, on every kind of space.
#include "filterbench/belief/chart.hpp"
#include "filterbench/sampler.hpp"
#include "support/checks.hpp"
#include "support/rotations.hpp"

namespace filterbench::testing {
namespace {

constexpr int trial_points = 100;

void for_each_space(auto check) {
  const auto space = [](int size, std::vector<Period> periods, std::vector<int> rotations) {
    return Space(Space::numbered("x", size).names, std::move(periods), std::move(rotations));
  };
  const std::map<std::string, Space> spaces{{"lines", space(2, {}, {})},
                                            {"circles", space(2, {2 * pi, 7}, {})},
                                            {"a rotation", space(3, {}, {0})},
                                            {"a product", space(9, {0, 0, 0, 0, 2 * pi}, {1, 6})}};
  for (const auto& named : spaces) {
    INFO(named.first);
    check(named.second);
  }
}

/// The first few shrink towards 0, where the formulas change.
Buffer random_points(int rows, double reach, int seed) {
  Buffer points(rows, trial_points);
  Random(seed).uniform(points.block());
  for (int i = 0; i < rows; ++i) {
    for (int c = 0; c < trial_points; ++c)
      points.block()(i, c) = (2 * points.block()(i, c) - 1) * reach *
                             (c == 0   ? 0
                              : c < 20 ? std::exp2(c - 20)
                                       : 1);
  }
  return points;
}

Buffer sum_of(const Space& space, const Buffer& origin, Buffer deviation) {
  space.plus(origin.block(), deviation.block(), deviation.block());
  return deviation;
}

Buffer difference_of(const Space& space, Buffer x, const Buffer& origin) {
  space.minus(x.block(), origin.block(), x.block());
  return x;
}

double largest_gap(const Buffer& a, const Buffer& b, double sign = 1) {
  double largest = 0;
  for (int i = 0; i < a.block().rows; ++i) {
    std::vector<double> other(b.block().row(i), b.block().row(i) + b.block().columns);
    for (double& entry : other) entry *= sign;
    largest = std::max(largest, testing::largest_gap(row_of(a.block(), i), other));
  }
  return largest;
}

TEST_CASE("on every space, plus and minus undo each other, and so do the two ways through a chart") {
  for_each_space([](const Space& space) {
    const int n = space.size();
    const Buffer a = random_points(n, 9, 1), b = random_points(n, 9, 2), d = random_points(n, 1.8, 3),
                 zero(n, trial_points);
    CHECK(largest_gap(difference_of(space, a, a), zero) < 1e-15);
    CHECK(largest_gap(difference_of(space, sum_of(space, a, d), a), d) < 1e-13);
    CHECK(largest_gap(difference_of(space, sum_of(space, a, difference_of(space, b, a)), b), zero) < 1e-13);
    CHECK(largest_gap(difference_of(space, a, b), difference_of(space, b, a), -1) < 1e-13);
    Buffer charted = b;
    space.to_chart(a.block(), b.block(), charted.block());
    space.from_chart(a.block(), charted.block(), charted.block());
    CHECK(largest_gap(difference_of(space, charted, b), zero) < 1e-13);
  });
}

TEST_CASE("on every space, the pull-backs of plus and minus match central differences") {
  for_each_space([](const Space& space) {
    for (const bool adds : {false, true}) {
      const int n = space.size();
      std::array inputs{random_points(n, 0.8, 1), random_points(n, 0.8, 2)};
      const auto apply = [&] {
        return adds ? sum_of(space, inputs[0], inputs[1]) : difference_of(space, inputs[0], inputs[1]);
      };
      const Buffer seeds = random_points(n, 1, 3);
      Buffer result = apply();
      const std::array tracked{inputs[0].tracked(), inputs[1].tracked(), result.tracked()};
      copy(seeds.block(), tracked[2].adjoints());
      adds ? space.plus<backward>(tracked[0], tracked[1], tracked[2])
           : space.minus<backward>(tracked[0], tracked[1], tracked[2]);
      for (int input = 0; input < 2 * n; ++input) {
        const Block row = tracked[input / n].row_range(input % n, 1);
        std::vector<double> slopes(trial_points);
        for (const double shift : {1e-6, -2e-6}) {
          for (int c = 0; c < trial_points; ++c) row(0, c) += shift;
          const Buffer moved = apply();
          for (int entry = 0; entry < n * trial_points; ++entry) {
            const int i = entry % n, c = entry / n;
            slopes[c] += std::copysign(0.5e6, shift) * seeds.block()(i, c) * moved.block()(i, c);
          }
        }
        for (int c = 0; c < trial_points; ++c) row(0, c) += 1e-6;
        CHECK(testing::largest_gap(row_of(row.adjoints(), 0), slopes) < 1e-8);
      }
    }
  });
}

TEST_CASE("on every space, draws from a prior have its mean and covariance, even across the seam") {
  for_each_space([](const Space& space) {
    const int n = space.size(), count = 40000;
    Gaussian prior{1, std::vector(n, 3.1 / std::sqrt(3)), Covariance::scalar(n, 0.04)};
    prior.covariance(0, 1) = prior.covariance(1, 0) = 0.03;
    Buffer x(n, count), weights(1, count), mean(n, 1), covariance(triangle(n), 1);
    Random random(4);
    Sampler().draw_prior({.states = space, .prior = {prior}}, random, x.block());
    fill(weights.block(), 1.0 / count);
    const std::array cloud{Points{x.block(), weights.block()}};
    BeliefChart chart(space);
    const Belief charted = chart.of(Belief{Form::particles, 1, {}, cloud});
    means(charted, space.periods, mean.block());
    covariances(charted, space.periods, mean.block(), Entries::all, covariance.block());
    for (int i = 0; i < n; ++i) CHECK_NEAR(mean.block()(i, 0), prior.mean[i], 0.006);
    for_each_entry(n, Entries::all, [&](int row, int i, int j) {
      CHECK_NEAR(covariance.block()(row, 0), prior.covariance(i, j), 0.001);
    });
  });
}

TEST_CASE("rotations agree with Eigen's, and q and -q are one") {
  using Eigen::AngleAxisd, Eigen::Vector3d;
  const auto of_eigen = [](const Vector3<double>& v) { return turn_by(Vector3d(v.data())); };
  const Buffer points = random_points(6, 3, 5);
  for (ColumnCursor at{0}; at.column < trial_points; ++at.column) {
    const Vector3<double> a = load_three(at, points.block(), 0), b = load_three(at, points.block(), 3);
    const AngleAxisd product(of_eigen(a) * of_eigen(b));
    CHECK((Vector3d(rotation_plus(a, b).data()) - product.angle() * product.axis()).norm() < 1e-14);
    const Quaternion<double> q = from_rotation_vector(a);
    CHECK((Vector3d(rotate(q, b).data()) - of_eigen(a) * Vector3d(b.data())).norm() < 1e-14);
    CHECK(testing::largest_gap(rotation_vector<double>({-2 * q.w, scaled(-2.0, q.v)}), rotation_vector(q)) <
          1e-15);

    const Vector3<double> turned = rotation_minus(add_scaled(a, 1e-6, b), add_scaled(a, -1e-6, b));
    CHECK(testing::largest_gap(right_jacobian(a)(b), scaled(0.5e6, turned)) < 1e-5);
    CHECK(testing::largest_gap(inverse_right_jacobian(a)(right_jacobian(a)(b)), b) < 1e-12);
  }
}

TEST_CASE("a covariance stores no more than it must, until an entry needs more") {
  Covariance covariance = Covariance::scalar(3, 2);
  CHECK(std::as_const(covariance)(2, 2) == 2);
  CHECK(std::as_const(covariance)(2, 1) == 0);
  CHECK(covariance.values.size() == 1);
  covariance(1, 1) = 5;
  CHECK(covariance.values == std::vector<double>{2, 5, 2});
  covariance(0, 2) = covariance(2, 0) = 1;
  CHECK(covariance.values == std::vector<double>{2, 0, 1, 0, 5, 0, 1, 0, 2});
}

}  // namespace
}  // namespace filterbench::testing
