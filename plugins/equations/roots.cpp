#include "roots.hpp"

#include "series.hpp"

namespace filterbench::equations {
namespace {

bool varies(Expression x) { return (x.reads() & sources(Source::state, Source::control)) != 0; }

/// A node's value, and that value as factor * root^power.
struct Monomial {
  Expression value, factor = value, root{};
  int power = 0;
};

class RootRewriter {
 public:
  explicit RootRewriter(Graph& graph) : graph_(graph), terms_(graph.size()) {}

  void visit(int id) {
    const Node node = graph_[id];
    if (arity(node.op) == 0) {
      terms_[id] = {{&graph_, id}};
      return;
    }
    std::array<Expression, 3> operands;
    for (int i = 0; i < arity(node.op); ++i) operands[i] = value_of(node.operands[i]);
    terms_[id] = rewritten(node, graph_.apply(node.op, operands[0], operands[1], operands[2]));
  }

  [[nodiscard]] Expression value_of(int id) const { return terms_[id].value; }

 private:
  Monomial rewritten(const Node& node, Expression value) {
    const Monomial &a = terms_[node.operands[0]], &b = terms_[node.operands[arity(node.op) > 1 ? 1 : 0]];
    switch (node.op) {
      case Op::sqrt:
        if (!varies(value)) break;
        return {value, graph_.constant(1), value, 1};
      case Op::multiply:
      case Op::divide:
        return product(node.op, a, b, value);
      case Op::add:
      case Op::subtract:
        return sum(node, value);
      case Op::cos:
      case Op::sin:
        return a.power > 0 ? remainder(node.op == Op::cos ? 0 : 1, a, value) : Monomial{value};
      default:
        break;
    }
    return {value};
  }

  /// Of two different roots, one counts as a factor: the first if its power is even.
  Monomial product(Op op, Monomial a, Monomial b, Expression value) {
    if (a.power == 0 && b.power == 0) return {value};
    if (a.power != 0 && b.power != 0 && a.root.id != b.root.id) {
      Monomial& other = a.power % 2 == 0 ? a : b;
      other = {other.value};
    }
    return reduced({value, binary(op, a.factor, b.factor), a.power != 0 ? a.root : b.root,
                    op == Op::multiply ? a.power + b.power : a.power - b.power});
  }

  Monomial sum(const Node& node, Expression value) {
    const Monomial &a = terms_[node.operands[0]], &b = terms_[node.operands[1]];
    for (int side = 0; side < 2 && node.op == Op::subtract; ++side) {
      const Node wave = graph_[node.operands[1 - side]];
      if (wave.op != Op::cos && wave.op != Op::sin) continue;
      const Monomial& x = terms_[wave.operands[0]];
      const Expression lead = value_of(node.operands[side]);
      if (x.power <= 0 || (wave.op == Op::cos ? lead.constant() != 1 : lead.id != x.value.id)) continue;
      const double sign = side == 0 ? 1 : -1;
      const Monomial rest = remainder(wave.op == Op::cos ? 2 : 3, x, sign * value);
      return {sign * rest.value, sign * rest.factor, rest.root, rest.power};
    }
    if (a.power == 0 || a.power != b.power || a.root.id != b.root.id) return {value};
    return {value, binary(node.op, a.factor, b.factor), a.root, a.power};
  }

  /// The function of x whose series starts at x^order (series.hpp), and whose value is `value`.
  Monomial remainder(int order, const Monomial& x, Expression value) {
    const Expression z = product(Op::multiply, x, x, x.value * x.value).value;
    const Expression ratio = series_near_zero(order, z, value / binary(Op::power, x.value, order));
    return reduced({value, ratio * binary(Op::power, x.factor, order), x.root, order * x.power});
  }

  /// An even power needs no root.
  Monomial reduced(Monomial term) {
    if (term.power < 0 || term.power % 2 != 0) return term;
    const Expression under{&graph_, graph_[term.root.id].operands[0]};
    const Expression squared = select(under < 0.0, term.root, under);  // a negative one stays NaN
    term.value = term.factor * binary(Op::power, squared, 0.5 * term.power);
    return term;
  }

  Graph& graph_;
  std::vector<Monomial> terms_;
};

/// If f is 0 at a point where g is continuous, (f g)' is f' g there. So g may be frozen.
class ProductRewriter {
 public:
  explicit ProductRewriter(Graph& graph) : graph_(graph), terms_(graph.size()) {}

  void visit(int id) {
    const Node node = graph_[id];
    std::array<Rooted, 3> x;
    for (int i = 0; i < arity(node.op); ++i) x[i] = terms_[node.operands[i]];
    const Expression value = arity(node.op) == 0 ? Expression{&graph_, id}
                                                 : graph_.apply(node.op, x[0].value, x[1].value, x[2].value);
    terms_[id] = node.op == Op::sqrt && varies(value) ? Rooted{value, graph_.constant(0), value}
                 : arity(node.op) == 2                ? combined(node.op, x[0], x[1], value)
                                                      : Rooted{value};
  }

  [[nodiscard]] Expression value_of(int id) const { return terms_[id].value; }

 private:
  /// A node's value, and if it is a function of a root, what that is where the root is 0.
  struct Rooted {
    Expression value, frozen = value;
    std::optional<Expression> root{};
  };

  static Rooted combined(Op op, const Rooted& a, const Rooted& b, Expression value) {
    if (!a.root && !b.root) return {value};
    const Rooted &rooted = a.root ? a : b, &other = a.root ? b : a;
    const bool is_fixed = other.root ? other.root->id == rooted.root->id : !varies(other.value);
    const bool is_continuous = op == Op::add || op == Op::subtract ? is_fixed
                               : op == Op::power                   ? b.value.constant() > 0
                               : op == Op::divide                  ? !b.root
                                                                   : op == Op::multiply && !other.root;
    if (!is_continuous) return {value};
    const Expression frozen = binary(op, a.frozen, b.frozen);
    if (op != Op::multiply || is_fixed) return {value, frozen, rooted.root};
    return {select(abs(other.value) + *rooted.root, value, frozen), frozen, rooted.root};
  }

  Graph& graph_;
  std::vector<Rooted> terms_;
};

template <class Rewriter>
Expressions rewritten_by(Graph& graph, const Expressions& outputs) {
  const std::vector<int> order = graph.ancestors(outputs);
  if (std::ranges::none_of(order, [&](int id) { return graph[id].op == Op::sqrt; })) return outputs;
  Rewriter rewriter(graph);
  for (const int id : order) rewriter.visit(id);
  Expressions results;
  for (const Expression& output : outputs) results.push_back(rewriter.value_of(output.id));
  return results;
}

}  // namespace

Expressions without_even_roots(Graph& graph, const Expressions& outputs) {
  return rewritten_by<RootRewriter>(graph, outputs);
}

Expressions with_flat_products(Graph& graph, const Expressions& outputs) {
  return rewritten_by<ProductRewriter>(graph, outputs);
}

}  // namespace filterbench::equations
