#include <random>

#include "filterbench/algebra/dual.hpp"
#include "filterbench/algebra/small.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

double first_lane(Pack x) { return x.values()[0]; }

/// The largest error over random arguments, relative to the larger of `floor` and the result.
double worst_error(auto function, double low, double high, double floor) {
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> argument(low, high);
  double worst = 0;
  for (int i = 0; i < 20000; ++i) {
    const double x = argument(engine), exact = function(x),
                 error = abs(first_lane(function(Pack(x))) - exact) / std::max(floor, abs(exact));
    if (!(error <= worst)) worst = std::isnan(error) ? infinity : error;
  }
  return worst;
}

TEST_CASE("elementary functions agree with the C library") {
  CHECK(worst_error([](auto x) { return exp(x); }, -700, 700, 0) < 5e-16);
  CHECK(worst_error([](auto x) { return log(x); }, 0.5, 2, 0) < 7e-16);
  CHECK(worst_error([](auto x) { return log(x); }, 0, 1e300, 0) < 5e-16);
  CHECK(worst_error([](auto x) { return sin(x); }, -10, 10, 0) < 5e-16);
  CHECK(worst_error([](auto x) { return cos(x); }, -1e6, 1e6, 1e-3) < 5e-16);
  CHECK(worst_error([](auto x) { return tanh(x); }, -20, 20, 1) < 5e-16);
  for (const double other : {-2.0, 0.7}) {
    CHECK(worst_error([&](auto y) { return atan2(y, decltype(y)(other)); }, -9, 9, 0) < 7e-16);
    CHECK(worst_error([&](auto x) { return atan2(decltype(x)(other), x); }, -9, 9, 0) < 7e-16);
  }
}

TEST_CASE("elementary functions have the right limits") {
  CHECK(first_lane(exp(Pack(-infinity))) == 0);
  CHECK(first_lane(exp(Pack(800))) == infinity);
  CHECK(first_lane(log(Pack(0))) == -infinity);
  CHECK(first_lane(log(Pack(infinity))) == infinity);
  CHECK(first_lane(atan2(Pack(0), Pack(0))) == 0);
  CHECK(first_lane(atan2(Pack(0), Pack(-1))) == pi);
  CHECK(first_lane(tanh(Pack(1000))) == 1);
  const Pack nan = not_a_number;
  for (const Pack& result :
       {exp(nan), log(nan), log(Pack(-1)), sin(nan), atan2(nan, 1.0), atan2(1.0, nan), tanh(nan)})
    CHECK(std::isnan(first_lane(result)));
}

template <class T>
T tangled(const T& x, const T& y) {
  const T smooth =
      exp(sin(x) * y) / sqrt(2.0 + cos(y)) - log(x * x + 1.0) * tanh(y) + atan2(y, x) * inverse_sqrt(3.0 - x);
  return select(plain(x) > 0.0, smooth, -smooth) + abs(y - 1.0) + 2.0 / y;
}

TEST_CASE("both modes of differentiation match central differences") {
  constexpr double h = 1e-5, x = 0.7, y = -0.4;
  const auto value = [](double a, double b) { return first_lane(tangled<Pack>(a, b)); };
  const double dx = (value(x + h, y) - value(x - h, y)) / (2 * h),
               dy = (value(x, y + h) - value(x, y - h)) / (2 * h);

  using First = Dual<Pack, 2>;
  const First dual = tangled(First(x, 0), First(y, 1));
  CHECK_NEAR(first_lane(dual.slope[0]), dx, 1e-7);
  CHECK_NEAR(first_lane(dual.slope[1]), dy, 1e-7);

  using Second = Dual<First, 1>;
  const auto slope_in_x = [&](double b) { return first_lane(tangled(First(x, 0), First(b, 1)).slope[0]); };
  CHECK_NEAR(first_lane(tangled(Second(First(x, 0), 0), Second(First(y, 1), -1)).slope[0].slope[1]),
             (slope_in_x(y + h) - slope_in_x(y - h)) / (2 * h), 1e-7);

  Buffer in(2, 1), out(1, 1);
  const Block inputs = in.tracked(), output = out.tracked();
  inputs(0, 0) = x, inputs(1, 0) = y, output.adjoint[0] = 3;
  const auto kernel = [&](auto at) { at.store(output, 0, tangled(at.load(inputs, 0), at.load(inputs, 1))); };
  sweep<backward>(1, kernel);
  sweep<backward, 40>(1, kernel);
  CHECK_NEAR(inputs.adjoints()(0, 0), 6 * dx, 1e-6);
  CHECK_NEAR(inputs.adjoints()(1, 0), 6 * dy, 1e-6);
  CHECK_THROWS(sweep<backward, 4>(1, kernel));
}

TEST_CASE("a covariance's factors") {
  const std::vector<double> covariance{4, 2, 5, -2, 1, 11};  // L = [1; .5 1; -.5 .5 1] and D = (4, 4, 9)
  std::vector<double> factors = covariance, x{2, 3, 3};
  factorise(3, factors);
  CHECK(factors == std::vector<double>{4, 0.5, 4, -0.5, 0.5, 9});
  CHECK(variance_along(3, factors, std::array{1.0, 1.0, 1.0}) == 22);
  CHECK(mahalanobis(3, factors, x) == 3);
  multiply_out(3, factors);
  CHECK(factors == covariance);

  std::vector<double> singular{1, 1, 1, 1, 1, 2};
  factorise(3, singular);
  CHECK(singular == std::vector<double>{1, 1, 0, 1, 0, 1});
}

}  // namespace
}  // namespace filterbench::testing
