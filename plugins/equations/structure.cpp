#include "structure.hpp"

#include <unordered_set>

namespace filterbench::equations {
namespace {

Degree degree_of(Op op, std::array<Degree, 3> operands) {
  const auto [a, b, c] = operands;
  const bool is_linear =
      op == Op::add || op == Op::subtract || (op == Op::multiply && std::min(a, b) == Degree::constant) ||
      (op == Op::divide && b == Degree::constant) || (op == Op::select && a == Degree::constant);
  const Degree highest = std::max({a, b, c});
  return is_linear || highest == Degree::constant ? highest : Degree::nonlinear;
}

}  // namespace

std::vector<Degree> degrees_in(const Graph& graph, const Expressions& outputs, const Expressions& inputs) {
  std::vector<Degree> of_nodes(graph.size()), of_outputs;
  for (const Expression& input : inputs) of_nodes[input.id] = Degree::affine;
  for (const int id : graph.ancestors(outputs)) {
    const Node& node = graph[id];
    std::array<Degree, 3> operands{};
    for (int i = 0; i < arity(node.op); ++i) operands[i] = of_nodes[node.operands[i]];
    if (arity(node.op) > 0) of_nodes[id] = degree_of(node.op, operands);
  }
  for (const Expression& output : outputs) of_outputs.push_back(of_nodes[output.id]);
  return of_outputs;
}

bool is_affine_in(const Graph& graph, const Expressions& outputs, const Expressions& inputs) {
  return std::ranges::count(degrees_in(graph, outputs, inputs), Degree::nonlinear) == 0;
}

Sources read_by(const Expressions& outputs) {
  Sources all = 0;
  for (const Expression& output : outputs) all |= output.reads();
  return all;
}

Sources jumps_of(const Graph& graph, const Expressions& outputs) {
  Sources all = 0;
  for (const int id : graph.ancestors(outputs)) {
    const Op op = graph[id].op;
    if (op == Op::floor || op == Op::less || op == Op::less_or_equal) all |= graph[id].reads;
  }
  return all;
}

std::vector<int> states_read_by(const Graph& graph, const Expressions& outputs) {
  std::vector<int> states, waiting;
  std::unordered_set<int> seen;
  const auto visit = [&](int id) {
    if ((graph[id].reads & sources(Source::state)) != 0 && seen.insert(id).second) waiting.push_back(id);
  };
  for (const Expression& output : outputs) visit(output.id);
  while (!waiting.empty()) {
    const Node& node = graph[waiting.back()];
    waiting.pop_back();
    if (node.op == Op::input) states.push_back(node.operands[1]);
    for (int i = 0; i < arity(node.op); ++i) visit(node.operands[i]);
  }
  return states;
}

}  // namespace filterbench::equations
