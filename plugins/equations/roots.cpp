#include "roots.hpp"

#include "series.hpp"

namespace filterbench::equations {
namespace {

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
        if ((value.reads() & sources(Source::state, Source::control)) == 0) break;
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

}  // namespace

Expressions without_even_roots(Graph& graph, const Expressions& outputs) {
  RootRewriter rewriter(graph);
  for (const int id : graph.ancestors(outputs)) rewriter.visit(id);
  Expressions results;
  for (const Expression& output : outputs) results.push_back(rewriter.value_of(output.id));
  return results;
}

}  // namespace filterbench::equations
