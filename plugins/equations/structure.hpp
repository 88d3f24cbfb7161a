// What the shape of some formulas says of them, whatever their inputs' values.
#pragma once

#include "graph.hpp"

namespace filterbench::equations {

/// In order of generality. An affine function's coefficients may be any functions of the other inputs.
enum class Degree : std::uint8_t { constant, affine, nonlinear };

/// Each output's degree in these inputs.
std::vector<Degree> degrees_in(const Graph& graph, const Expressions& outputs, const Expressions& inputs);
bool is_affine_in(const Graph& graph, const Expressions& outputs, const Expressions& inputs);

Sources read_by(const Expressions& outputs);
/// The sources along which the outputs may jump, since they are compared or rounded.
Sources jumps_of(const Graph& graph, const Expressions& outputs);
/// It costs no more than the outputs' own size, however large the graph.
std::vector<int> states_read_by(const Graph& graph, const Expressions& outputs);

inline bool is_zero(Expression x) { return x.constant() == 0; }

/// Points expressions to a copy of their graph.
inline void move_to(Graph& copy, Expressions& expressions) {
  for (Expression& expression : expressions) expression.graph = &copy;
}

}  // namespace filterbench::equations
