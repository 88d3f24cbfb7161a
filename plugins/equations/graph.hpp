// Formulas as a graph in which equal subexpressions are one node and constants are folded. Derivatives are
// more nodes of the same graph, so they share their work with the values.
//
//   Graph graph;
//   const Expression x = graph.input(Source::state, 0);
//   const auto slopes = graph.derivatives({x * sin(x)}, x);
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "operations.hpp"

namespace filterbench::equations {

/// Where an input comes from. The first three are the same for every point.
enum class Source : std::uint8_t {
  time,
  index,
  interval,
  state,
  control,
  known,
  noise,  ///< no program reads one: each is first replaced by 0, or by a row after the states
  value_adjoint,
  jacobian_adjoint
};
inline constexpr int source_count = 9;

/// A set of sources.
using Sources = unsigned;

constexpr Sources sources(auto... members) { return (0U | ... | (1U << static_cast<unsigned>(members))); }

inline constexpr Sources clock_sources = sources(Source::time, Source::index, Source::interval);

struct Node {
  Op op = Op::constant;
  std::array<int, 3> operands{};  ///< of an input, its source and row
  double value = 0;               ///< of a constant
  Sources reads = 0;
};

class Graph;

/// A node of a graph, which reads like a number.
struct Expression {
  Graph* graph = nullptr;
  int id = 0;

  [[nodiscard]] Sources reads() const;
  [[nodiscard]] std::optional<double> constant() const;
};

using Expressions = std::vector<Expression>;

/// An operand always comes before the nodes that use it.
class Graph {
 public:
  static constexpr int most_nodes = 4000000;

  Expression constant(double value);
  Expression input(Source source, int row = 0);
  Expressions inputs(Source source, int count);
  /// Throws `std::length_error` past `most_nodes`.
  Expression apply(Op op, Expression a, Expression b = {}, Expression c = {});

  /// Keeps numbers for `Op::stored`, and returns the place of the first.
  int store(std::span<const double> numbers);
  [[nodiscard]] std::span<const double> stored_numbers() const { return *stored_; }
  /// Copies into an empty graph what the outputs need of `other`.
  Expressions import(const Graph& other, const Expressions& outputs);

  /// In forward mode, where the branch that a condition rejects cannot spoil the result with a NaN.
  Expressions derivatives(const Expressions& outputs, Expression variable);
  /// The outputs with each of the inputs `from` replaced by its counterpart in `to`.
  Expressions substitute(const Expressions& outputs, const Expressions& from, const Expressions& to);

  /// The nodes that the outputs depend on, in order.
  [[nodiscard]] std::vector<int> ancestors(const Expressions& outputs) const;
  [[nodiscard]] const Node& operator[](int id) const { return nodes_[id]; }
  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }

 private:
  static constexpr int vacant = -1;

  int& id_of(const Node& node);
  Expression intern(const Node& node);
  std::optional<Expression> simplify(Op op, Expression a, Expression b, Expression c);
  Expressions rewrite(const Expressions& outputs, auto image_of);

  std::vector<Node> nodes_;
  std::vector<int> ids_ = std::vector(64, vacant);  ///< a hash table; a standard map would triple the memory
  std::shared_ptr<std::vector<double>> stored_ = std::make_shared<std::vector<double>>(1);
};

/// Either operand of a binary operation may be a plain number.
template <class A, class B>
concept Operands =
    (std::same_as<A, Expression> && (std::same_as<B, Expression> || std::is_arithmetic_v<B>)) ||
    (std::is_arithmetic_v<A> && std::same_as<B, Expression>);

inline Expression binary(Op op, Expression a, Expression b) { return a.graph->apply(op, a, b); }
inline Expression binary(Op op, Expression a, double b) { return binary(op, a, a.graph->constant(b)); }
inline Expression binary(Op op, double a, Expression b) { return binary(op, b.graph->constant(a), b); }

// clang-format off
template <class A, class B> requires Operands<A, B> Expression operator+(A a, B b) { return binary(Op::add, a, b); }
template <class A, class B> requires Operands<A, B> Expression operator-(A a, B b) { return binary(Op::subtract, a, b); }
template <class A, class B> requires Operands<A, B> Expression operator*(A a, B b) { return binary(Op::multiply, a, b); }
template <class A, class B> requires Operands<A, B> Expression operator/(A a, B b) { return binary(Op::divide, a, b); }
template <class A, class B> requires Operands<A, B> Expression operator<(A a, B b) { return binary(Op::less, a, b); }
// clang-format on

inline Expression operator-(Expression x) { return -1.0 * x; }
inline Expression plain(Expression x) { return x; }
inline Expression abs(Expression x) { return x.graph->apply(Op::abs, x); }
inline Expression floor(Expression x) { return x.graph->apply(Op::floor, x); }
inline Expression sqrt(Expression x) { return x.graph->apply(Op::sqrt, x); }
inline Expression exp(Expression x) { return x.graph->apply(Op::exp, x); }
inline Expression log(Expression x) { return x.graph->apply(Op::log, x); }
inline Expression sin(Expression x) { return x.graph->apply(Op::sin, x); }
inline Expression cos(Expression x) { return x.graph->apply(Op::cos, x); }
inline Expression atan2(Expression y, Expression x) { return binary(Op::atan2, y, x); }

inline Expression select(Expression condition, Expression yes, Expression no) {
  return condition.graph->apply(Op::select, condition, yes, no);
}
inline Expression select(Expression condition, double yes, double no) {
  return select(condition, condition.graph->constant(yes), condition.graph->constant(no));
}

}  // namespace filterbench::equations
