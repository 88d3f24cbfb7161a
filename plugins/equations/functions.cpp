#include "functions.hpp"

#include <stdexcept>

#include "filterbench/algebra/derivatives.hpp"
#include "rotations.hpp"
#include "series.hpp"

namespace filterbench::equations {
namespace {

using Numbers = std::span<const Expression>;

Expression truth(Expression x) { return select(x, 1.0, 0.0); }
Expression denial(Expression x) { return select(x, 0.0, 1.0); }
Expression other_leg(Expression x) { return sqrt((1.0 - x) * (1.0 + x)); }
Expression nearest(Expression x) { return floor(x + 0.5); }

/// A multiple but for rounding leaves exactly 0, so that mod(t, 0.2) == 0 holds when it should. A state's
/// remainder keeps its slope instead.
Expression modulo(Expression a, Expression b) {
  const Expression ratio = a / b, remainder = a - b * floor(ratio);
  if ((ratio.reads() & ~(clock_sources | sources(Source::known))) != 0) return remainder;
  return select(abs(ratio - nearest(ratio)) < 1e-14 * abs(ratio), a.graph->constant(0), remainder);
}

/// Near 0 these are series in x^2, which keeps them exact there, and smooth if x is a root (roots.hpp).
Expression hyperbolic_sine(Expression x) {
  return x * series_near_zero(1, -(x * x), 0.5 * (exp(x) - exp(-x)) / x);
}
Expression hyperbolic_cosine(Expression x) { return series_near_zero(0, -(x * x), 0.5 * (exp(x) + exp(-x))); }

/// Unlike a plain comparison, these keep a NaN in their first argument.
Expression least(Expression a, Expression b) { return select(b < a, b, a); }
Expression greatest(Expression a, Expression b) { return select(a < b, b, a); }

const Expressions& numbers_of(const Value& x) {
  if (x.kind == Value::rotation)
    throw std::invalid_argument(
        "takes numbers and vectors, not a rotation; use *, inverse, rotate or rotation_vector");
  return x.entries;
}

std::invalid_argument unequal_lengths(const Value& a, const Value& b) {
  return std::invalid_argument("needs vectors of one length, not " + a.description() + " and " +
                               b.description());
}

Value each_entry(Values x, const auto& rule) {
  const Value* shape = x[0];
  for (const Value* argument : x) {
    if (numbers_of(*argument).size() != shape->entries.size() && argument->kind == Value::vector &&
        shape->kind == Value::vector)
      throw unequal_lengths(*shape, *argument);
    if (argument->kind == Value::vector) shape = argument;
  }
  Expressions results, numbers(x.size());
  for (int i = 0; i < shape->size(); ++i) {
    for (std::size_t a = 0; a < x.size(); ++a) numbers[a] = (*x[a])[i];
    results.push_back(rule(Numbers(numbers)));
  }
  return {shape->kind, std::move(results)};
}

Function operation(const char* name, Op op) {
  return elementwise(name, 2, [op](Numbers x) { return binary(op, x[0], x[1]); });
}

Value times(Values x) {
  if (x[0]->kind == Value::rotation || x[1]->kind == Value::rotation) return composition(*x[0], *x[1]);
  return each_entry(x, [](Numbers factors) { return factors[0] * factors[1]; });
}

Value choice(Values x) {
  const auto rule = [](Numbers y) { return select(y[0], y[1], y[2]); };
  if (x[0]->kind != Value::number || x[1]->kind != Value::rotation || x[2]->kind != Value::rotation)
    return each_entry(x, rule);
  const Value yes(Value::vector, x[1]->entries), no(Value::vector, x[2]->entries);
  return {Value::rotation, each_entry(std::array{x[0], &yes, &no}, rule).entries};
}

Expression total(const Expressions& terms) {
  Expression sum = terms[0];
  for (std::size_t i = 1; i < terms.size(); ++i) sum = sum + terms[i];
  return sum;
}

Expression inner_product(const Value& a, const Value& b) {
  if (numbers_of(a).size() != numbers_of(b).size()) throw unequal_lengths(a, b);
  return total(times(std::array{&a, &b}).entries);
}

std::vector<Function> operators() {
  return {operation("+", Op::add),
          operation("-", Op::subtract),
          {"*", 2, times},
          operation("/", Op::divide),
          operation("^", Op::power),
          operation("**", Op::power),
          operation("<", Op::less),
          operation("<=", Op::less_or_equal),
          operation("==", Op::equal),
          elementwise(">", 2, [](Numbers x) { return x[1] < x[0]; }),
          elementwise(">=", 2, [](Numbers x) { return binary(Op::less_or_equal, x[1], x[0]); }),
          elementwise("!=", 2, [](Numbers x) { return denial(binary(Op::equal, x[0], x[1])); }),
          elementwise("&&", 2, [](Numbers x) { return truth(x[0]) * truth(x[1]); }),
          elementwise("||", 2, [](Numbers x) { return denial(denial(x[0]) * denial(x[1])); }),
          elementwise("-", 1, [](Numbers x) { return -x[0]; }),
          elementwise("!", 1, [](Numbers x) { return denial(x[0]); }),
          {"?", 3, choice}};
}

std::vector<Function> named_functions() {
  return {elementwise("sin", 1, [](Numbers x) { return sin(x[0]); }),
          elementwise("cos", 1, [](Numbers x) { return cos(x[0]); }),
          elementwise("tan", 1, [](Numbers x) { return sin(x[0]) / cos(x[0]); }),
          elementwise("asin", 1, [](Numbers x) { return atan2(x[0], other_leg(x[0])); }),
          elementwise("acos", 1, [](Numbers x) { return atan2(other_leg(x[0]), x[0]); }),
          elementwise("atan", 1, [](Numbers x) { return binary(Op::atan2, x[0], 1.0); }),
          elementwise("atan2", 2, [](Numbers x) { return atan2(x[0], x[1]); }),
          elementwise("sinc", 1, [](Numbers x) { return sinc(x[0]); }),
          elementwise("sinh", 1, [](Numbers x) { return hyperbolic_sine(x[0]); }),
          elementwise("cosh", 1, [](Numbers x) { return hyperbolic_cosine(x[0]); }),
          elementwise("tanh", 1, [](Numbers x) { return x[0].graph->apply(Op::tanh, x[0]); }),
          elementwise("exp", 1, [](Numbers x) { return exp(x[0]); }),
          elementwise("log", 1, [](Numbers x) { return log(x[0]); }),
          elementwise("log2", 1, [](Numbers x) { return log(x[0]) / std::numbers::ln2; }),
          elementwise("log10", 1, [](Numbers x) { return log(x[0]) / std::numbers::ln10; }),
          elementwise("sqrt", 1, [](Numbers x) { return sqrt(x[0]); }),
          elementwise("hypot", 2, [](Numbers x) { return sqrt(x[0] * x[0] + x[1] * x[1]); }),
          elementwise("abs", 1, [](Numbers x) { return abs(x[0]); }),
          elementwise("sign", 1, [](Numbers x) { return (0.0 < x[0]) - (x[0] < 0.0); }),
          elementwise("floor", 1, [](Numbers x) { return floor(x[0]); }),
          elementwise("ceil", 1, [](Numbers x) { return -floor(-x[0]); }),
          elementwise("round", 1, [](Numbers x) { return nearest(x[0]); }),
          elementwise("mod", 2, [](Numbers x) { return modulo(x[0], x[1]); }),
          elementwise("wrap", 1, [](Numbers x) { return x[0] - 2 * pi * nearest(x[0] * (0.5 / pi)); }),
          elementwise("min", 2, [](Numbers x) { return least(x[0], x[1]); }),
          elementwise("max", 2, [](Numbers x) { return greatest(x[0], x[1]); }),
          elementwise("clamp", 3, [](Numbers x) { return least(greatest(x[0], x[1]), x[2]); }),
          operation("pow", Op::power),
          {"if", 3, choice},
          {"sum", 1, [](Values x) { return total(numbers_of(*x[0])); }},
          {"dot", 2, [](Values x) { return inner_product(*x[0], *x[1]); }},
          {"norm", 1, [](Values x) { return sqrt(inner_product(*x[0], *x[0])); }}};
}

}  // namespace

Function elementwise(std::string name, std::size_t arguments, std::function<Expression(Numbers)> rule) {
  return {std::move(name), arguments, [rule = std::move(rule)](Values x) { return each_entry(x, rule); }};
}

Value joined(Values parts) {
  Expressions entries;
  for (const Value* part : parts) {
    std::ranges::copy(numbers_of(*part), std::back_inserter(entries));
    if (entries.size() > most_coordinates)
      throw std::invalid_argument("takes at most " + std::to_string(most_coordinates) + " numbers");
  }
  if (entries.empty()) throw std::invalid_argument("needs at least one number");
  return {Value::vector, std::move(entries)};
}

std::span<const Function> functions() {
  static const std::vector<Function> all = [] {
    std::vector<Function> list;
    for (const auto part : {operators, named_functions, rotation_functions})
      std::ranges::move(part(), std::back_inserter(list));
    return list;
  }();
  return all;
}

}  // namespace filterbench::equations
