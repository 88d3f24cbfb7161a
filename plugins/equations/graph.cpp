#include "graph.hpp"

#include <bit>
#include <stdexcept>
#include <string>

namespace filterbench::equations {
namespace {

constexpr int largest_unrolled_power = 64;

Expression whole_power(Expression base, int exponent) {
  Expression result = base.graph->constant(1);
  for (int rest = std::abs(exponent); rest > 0; rest /= 2, base = base * base) {
    if (rest % 2 == 1) result = result * base;
  }
  return exponent < 0 ? 1.0 / result : result;
}

/// The chain rule for `result` = op(x), given the slopes `d` of its operands.
Expression chain_rule(Op op, Expression result, const std::array<Expression, 3>& x,
                      const std::array<Expression, 3>& d) {
  switch (op) {
    case Op::abs:
      return select(x[0] < 0.0, -d[0], d[0]);
    case Op::sqrt:
      return d[0] * (0.5 / result);
    case Op::exp:
      return d[0] * result;
    case Op::log:
      return d[0] * (1.0 / x[0]);
    case Op::sin:
      return d[0] * cos(x[0]);
    case Op::cos:
      return -d[0] * sin(x[0]);
    case Op::tanh:
      return d[0] * (1.0 - result * result);
    case Op::add:
      return d[0] + d[1];
    case Op::subtract:
      return d[0] - d[1];
    case Op::multiply:
      return d[0] * x[1] + x[0] * d[1];
    case Op::divide:
      return (d[0] - result * d[1]) * (1.0 / x[1]);
    case Op::power:
      return d[0] * (x[1] * binary(Op::power, x[0], x[1] - 1.0)) + d[1] * (result * log(x[0]));
    case Op::atan2:
      return (d[0] * x[1] - x[0] * d[1]) * (1.0 / (x[0] * x[0] + x[1] * x[1]));
    case Op::select:
      return select(x[0], d[1], d[2]);
    default:  // constant in pieces
      return result.graph->constant(0);
  }
}

}  // namespace

Sources Expression::reads() const { return (*graph)[id].reads; }

std::optional<double> Expression::constant() const {
  const Node& node = (*graph)[id];
  return node.op == Op::constant ? std::optional(node.value) : std::nullopt;
}

Expression Graph::intern(const Node& node) {
  const auto [a, b, c] = node.operands;
  const auto [entry, is_new] =
      ids_.try_emplace({node.op, a, b, c, std::bit_cast<std::uint64_t>(node.value)}, size());
  if (is_new) nodes_.push_back(node);
  if (size() > most_nodes) {
    throw std::length_error("the equations or their derivatives take over " + std::to_string(most_nodes) +
                            " operations; write the system as a plugin");
  }
  return {this, entry->second};
}

Expression Graph::constant(double value) { return intern({.value = value + 0.0}); }  // -0 becomes 0

Expression Graph::input(Source source, int row) {
  return intern({Op::input, {static_cast<int>(source), row, 0}, 0, sources(source)});
}

Expressions Graph::inputs(Source source, int count) {
  Expressions all;
  for (int row = 0; row < count; ++row) all.push_back(input(source, row));
  return all;
}

Expression Graph::apply(Op op, Expression a, Expression b, Expression c) {
  // One order for both spellings, with a constant first.
  if ((op == Op::add || op == Op::multiply) && std::pair(b.reads(), b.id) < std::pair(a.reads(), a.id))
    std::swap(a, b);
  Node node{op, {a.id, b.id, c.id}};
  for (int i = 0; i < arity(op); ++i) node.reads |= nodes_[node.operands[i]].reads;
  if (const auto simpler = simplify(op, a, b, c)) return *simpler;
  if (node.reads != 0) return intern(node);
  return constant(compute(op, nodes_[a.id].value, nodes_[b.id].value, nodes_[c.id].value).values()[0]);
}

std::optional<Expression> Graph::simplify(Op op, Expression a, Expression b, Expression c) {
  if (arity(op) < 2) return std::nullopt;
  const std::optional<double> first = a.constant(), second = b.constant();
  if (op == Op::add && first == 0) return b;
  if (op == Op::subtract && second == 0) return a;
  if (op == Op::multiply && (first == 0 || first == 1)) return first == 0 ? a : b;
  if (op == Op::divide && second == 1) return a;
  if (op == Op::select && (first || b.id == c.id)) return first == 0 ? c : b;
  if (op == Op::power && second == 0.5) return sqrt(a);
  if (op == Op::power && second && std::floor(*second) == *second &&
      std::abs(*second) <= largest_unrolled_power)
    return whole_power(a, static_cast<int>(*second));
  return std::nullopt;
}

std::vector<int> Graph::ancestors(const Expressions& outputs) const {
  std::vector<bool> needed(nodes_.size());
  for (const Expression& output : outputs) needed[output.id] = true;
  std::vector<int> order;
  for (int id = size() - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    order.push_back(id);
    for (int i = 0; i < arity(nodes_[id].op); ++i) needed[nodes_[id].operands[i]] = true;
  }
  std::ranges::reverse(order);
  return order;
}

/// Gives each ancestor the image `image_of(node, its operands, their images)`, and returns the outputs'.
Expressions Graph::rewrite(const Expressions& outputs, auto image_of) {
  Expressions images(nodes_.size());
  for (const int id : ancestors(outputs)) {
    std::array<Expression, 3> operands, their_images;
    for (int i = 0; i < arity(nodes_[id].op); ++i) {
      operands[i] = {this, nodes_[id].operands[i]};
      their_images[i] = images[operands[i].id];
    }
    images[id] = image_of(Expression{this, id}, operands, their_images);
  }
  Expressions results;
  for (const Expression& output : outputs) results.push_back(images[output.id]);
  return results;
}

Expressions Graph::derivatives(const Expressions& outputs, Expression variable) {
  const Expression zero = constant(0);
  return rewrite(outputs, [&](Expression node, const auto& operands, const auto& slopes) {
    if (node.id == variable.id) return constant(1);
    const Op op = nodes_[node.id].op;
    const bool moves = std::any_of(slopes.begin(), slopes.begin() + arity(op),
                                   [&](Expression slope) { return slope.id != zero.id; });
    return moves ? chain_rule(op, node, operands, slopes) : zero;
  });
}

Expressions Graph::substitute(const Expressions& outputs, const Expressions& from, const Expressions& to) {
  return rewrite(outputs, [&](Expression node, const auto& /*operands*/, const auto& images) {
    const Op op = nodes_[node.id].op;
    if (arity(op) > 0) return apply(op, images[0], images[1], images[2]);
    const auto found = std::ranges::find(from, node.id, &Expression::id);
    return found == from.end() ? node : to[found - from.begin()];
  });
}

}  // namespace filterbench::equations
