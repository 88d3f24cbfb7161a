#include "graph.hpp"

#include <bit>
#include <stdexcept>
#include <string>
#include <tuple>
#include <unordered_map>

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

/// The entry of the hash table that holds this node, or is vacant for it.
int& Graph::id_of(const Node& node) {
  const auto key = [](const Node& of) {
    return std::tuple(of.op, of.operands, std::bit_cast<std::uint64_t>(of.value));
  };
  std::uint64_t hash = std::get<2>(key(node));
  for (const int word : {static_cast<int>(node.op), node.operands[0], node.operands[1], node.operands[2]})
    hash = ((hash ^ (hash >> 32)) + word) * 0x9e3779b97f4a7c15;
  for (std::size_t at = hash >> 32;; ++at) {
    int& id = ids_[at & (ids_.size() - 1)];
    if (id == vacant || key(nodes_[id]) == key(node)) return id;
  }
}

Expression Graph::intern(const Node& node) {
  int& id = id_of(node);
  if (id != vacant) return {this, id};
  if (size() == most_nodes) {
    throw std::length_error("the equations or their derivatives take over " + std::to_string(most_nodes) +
                            " operations; write the system as a plugin");
  }
  id = size();
  nodes_.push_back(node);
  if (2 * nodes_.size() > ids_.size()) {
    ids_.assign(2 * ids_.size(), vacant);
    for (int old = 0; old < size(); ++old) id_of(nodes_[old]) = old;
  }
  return {this, size() - 1};
}

int Graph::store(std::span<const double> numbers) {
  const auto first = static_cast<int>(stored_->size());
  stored_->insert(stored_->end(), numbers.begin(), numbers.end());
  stored_->front() = static_cast<double>(stored_->size() - 1);
  return first;
}

Expressions Graph::import(const Graph& other, const Expressions& outputs) {
  stored_ = other.stored_;
  std::vector<int> copies(other.size());
  for (const int id : other.ancestors(outputs)) {
    Node node = other[id];
    for (int i = 0; i < arity(node.op); ++i) node.operands[i] = copies[node.operands[i]];
    copies[id] = intern(node).id;
  }
  Expressions results;
  for (const Expression& output : outputs) results.push_back({this, copies[output.id]});
  return results;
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
  if (op == Op::stored) return constant(gather(stored_->data(), nodes_[a.id].value).values()[0]);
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
  if (outputs.empty()) return {};
  const int last = std::ranges::max(outputs, {}, &Expression::id).id;
  std::vector<bool> needed(last + 1);
  for (const Expression& output : outputs) needed[output.id] = true;
  std::vector<int> order;
  for (int id = last; id >= 0; --id) {
    if (!needed[id]) continue;
    order.push_back(id);
    for (int i = 0; i < arity(nodes_[id].op); ++i) needed[nodes_[id].operands[i]] = true;
  }
  std::ranges::reverse(order);
  return order;
}

/// Gives each ancestor the image `image_of(node, its operands, their images)`, and returns the outputs'.
Expressions Graph::rewrite(const Expressions& outputs, auto image_of) {
  const std::vector<int> order = ancestors(outputs);
  Expressions images(order.empty() ? 0 : order.back() + 1);
  for (const int id : order) {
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
  std::unordered_map<int, Expression> replacements;
  for (std::size_t i = 0; i < from.size(); ++i) replacements.emplace(from[i].id, to[i]);
  return rewrite(outputs, [&](Expression node, const auto& /*operands*/, const auto& images) {
    const Op op = nodes_[node.id].op;
    if (arity(op) > 0) return apply(op, images[0], images[1], images[2]);
    const auto found = replacements.find(node.id);
    return found == replacements.end() ? node : found->second;
  });
}

}  // namespace filterbench::equations
