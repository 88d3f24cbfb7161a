#include <set>

#include "filterbench/noise.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE("normal draws pass a Kolmogorov-Smirnov test and are uncorrelated") {
  constexpr int count = 100000;
  Buffer draws(3, count);
  Random(5).of_episode(0).normal(draws.block());
  for (int row = 0; row < 3; ++row) {
    std::vector<double> sorted(draws.block().row(row), draws.block().row(row) + count);
    std::ranges::sort(sorted);
    double distance = 0, product = 0;
    for (int i = 0; i < count; ++i) {
      distance =
          std::max(distance, abs(0.5 * std::erfc(-sorted[i] / std::numbers::sqrt2) - (i + 0.5) / count));
      product += draws.block()(row, i) * draws.block()((row + 1) % 3, i) / count;
    }
    CHECK(distance * std::sqrt(count) < 1.95);  // the 0.1% point
    CHECK(abs(product) * std::sqrt(count) < 3.5);
    CHECK(std::ranges::adjacent_find(sorted) == sorted.end());
  }
}

TEST_CASE("an episode's draws depend on its seed, purpose and step, and not on its batch") {
  const auto draw = [](const Random& stream, int first, int step, int column) {
    Buffer out(3, column + 1);
    stream.at(first, step).normal(out.block());
    return out.block()(2, column);
  };
  const Random stream(1);
  CHECK(draw(stream, 0, 4, 77) == draw(stream, 70, 4, 7));
  CHECK(stream.at(0, 4).of_episode(77).uniform() == stream.at(70, 4).of_episode(7).uniform());
  CHECK(std::set{draw(stream, 0, 4, 1), draw(stream, 0, 4, 2), draw(stream, 0, 5, 1),
                 draw(stream.fork(1), 0, 4, 1), draw(Random(2), 0, 4, 1)}
            .size() == 5);
}

TEST_CASE("a mixture's samples have its moments") {
  Matrix correlated = Matrix::diagonal({1, 2});
  correlated(0, 1) = correlated(1, 0) = -1;
  const Gaussians mixture{{0.25, {4, 0}, Matrix::diagonal({0, 1})}, {0.75, {0, 4}, correlated}};
  constexpr int count = 200000;
  Buffer samples(2, count);
  const Block x = samples.block();
  Random random = Random(3).of_episode(0);
  Sampler().add(terms_of(mixture), random, x);
  const auto mean = [&](auto term) {
    return sum_columns(count, [&](int c) { return term(Cursor{c}.load(x, 0), Cursor{c}.load(x, 1)); }) /
           count;
  };
  CHECK_NEAR(mean([](Pack a, Pack) { return a; }), 1, 0.02);
  CHECK_NEAR(mean([](Pack, Pack b) { return b * b; }), 0.25 + 0.75 * 18, 0.1);
  CHECK_NEAR(mean([](Pack a, Pack b) { return a * b; }), -0.75, 0.04);
}

}  // namespace
}  // namespace filterbench::testing
