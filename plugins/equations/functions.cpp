#include "functions.hpp"

#include "filterbench/algebra/derivatives.hpp"
#include "series.hpp"

namespace filterbench::equations {
namespace {

Expression angle_of(auto y, auto x) { return binary(Op::atan2, y, x); }
Expression other_leg(Expression x) { return sqrt((1.0 - x) * (1.0 + x)); }
Expression nearest(Expression x) { return floor(x + 0.5); }

/// Near 0 these are series in x^2, which keeps them exact there, and smooth if x is a root (roots.hpp).
Expression hyperbolic_sine(Expression x) {
  return x * series_near_zero(1, -(x * x), 0.5 * (exp(x) - exp(-x)) / x);
}
Expression hyperbolic_cosine(Expression x) { return series_near_zero(0, -(x * x), 0.5 * (exp(x) + exp(-x))); }

/// Unlike a plain comparison, these keep a NaN in their first argument.
Expression least(Expression a, Expression b) { return select(b < a, b, a); }
Expression greatest(Expression a, Expression b) { return select(a < b, b, a); }

}  // namespace

std::span<const Function> functions() {
  static const std::vector<Function> all{
      {"sin", 1, [](Values x) { return sin(x[0]); }},
      {"cos", 1, [](Values x) { return cos(x[0]); }},
      {"tan", 1, [](Values x) { return sin(x[0]) / cos(x[0]); }},
      {"asin", 1, [](Values x) { return angle_of(x[0], other_leg(x[0])); }},
      {"acos", 1, [](Values x) { return angle_of(other_leg(x[0]), x[0]); }},
      {"atan", 1, [](Values x) { return angle_of(x[0], 1.0); }},
      {"atan2", 2, [](Values x) { return angle_of(x[0], x[1]); }},
      {"sinc", 1, [](Values x) { return sinc(x[0]); }},
      {"sinh", 1, [](Values x) { return hyperbolic_sine(x[0]); }},
      {"cosh", 1, [](Values x) { return hyperbolic_cosine(x[0]); }},
      {"tanh", 1, [](Values x) { return x[0].graph->apply(Op::tanh, x[0]); }},
      {"exp", 1, [](Values x) { return exp(x[0]); }},
      {"log", 1, [](Values x) { return log(x[0]); }},
      {"log2", 1, [](Values x) { return log(x[0]) / std::numbers::ln2; }},
      {"log10", 1, [](Values x) { return log(x[0]) / std::numbers::ln10; }},
      {"sqrt", 1, [](Values x) { return sqrt(x[0]); }},
      {"pow", 2, [](Values x) { return binary(Op::power, x[0], x[1]); }},
      {"hypot", 2, [](Values x) { return sqrt(x[0] * x[0] + x[1] * x[1]); }},
      {"abs", 1, [](Values x) { return abs(x[0]); }},
      {"sign", 1, [](Values x) { return (0.0 < x[0]) - (x[0] < 0.0); }},
      {"floor", 1, [](Values x) { return floor(x[0]); }},
      {"ceil", 1, [](Values x) { return -floor(-x[0]); }},
      {"round", 1, [](Values x) { return nearest(x[0]); }},
      {"mod", 2, [](Values x) { return x[0] - x[1] * floor(x[0] / x[1]); }},
      {"wrap", 1, [](Values x) { return x[0] - 2 * pi * nearest(x[0] * (0.5 / pi)); }},
      {"min", 2, [](Values x) { return least(x[0], x[1]); }},
      {"max", 2, [](Values x) { return greatest(x[0], x[1]); }},
      {"clamp", 3, [](Values x) { return least(greatest(x[0], x[1]), x[2]); }},
      {"if", 3, [](Values x) { return select(x[0], x[1], x[2]); }}};
  return all;
}

}  // namespace filterbench::equations
