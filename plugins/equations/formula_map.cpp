#include "formula_map.hpp"

#include "filterbench/algebra/sweep.hpp"
#include "roots.hpp"

namespace filterbench::equations {
namespace {

/// Calls `kernel(at, input)` for every pack of `columns`, with the pack of a step's inputs that applies to
/// it.
void sweep_with_inputs(int columns, ConstBlock inputs, auto kernel) {
  const int width = padded(inputs.columns);
  sweep(columns, [&, input = Cursor{0}](Cursor at) mutable {
    kernel(at, input);
    input.column = input.column + Pack::lanes < width ? input.column + Pack::lanes : 0;
  });
}

ConstBlock for_every_point(ConstBlock inputs, int columns, Buffer& storage) {
  if (inputs.empty() || padded(inputs.columns) >= columns) return inputs;
  const Block repeated = storage.shape(inputs.rows, columns);
  sweep_with_inputs(columns, inputs, [&](Cursor at, Cursor input) {
    for (int i = 0; i < inputs.rows; ++i) at.store(repeated, i, input.load(inputs, i));
  });
  return repeated;
}

}  // namespace

Expressions jacobian_of(Graph& graph, const Expressions& outputs, int states) {
  if (outputs.size() * states > largest_jacobian) {
    throw std::length_error(
        "a Jacobian of " + std::to_string(outputs.size()) + " x " + std::to_string(states) +
        " is past the limit of a million entries; use a filter that needs none, such as enkf or etkf");
  }
  const Expressions smooth = with_flat_products(graph, outputs);
  Expressions jacobian(outputs.size() * states);
  for (int j = 0; j < states; ++j) {
    const Expressions slopes = graph.derivatives(smooth, graph.input(Source::state, j));
    for (std::size_t i = 0; i < outputs.size(); ++i) jacobian[i * states + j] = slopes[i];
  }
  return jacobian;
}

FormulaMap::FormulaMap(const Graph& graph, const Expressions& outputs, Quotations texts, int states,
                       int controls)
    : texts_(std::move(texts)), states_(states), controls_(controls) {
  for (const Expression& output : without_even_roots(graph_, graph_.import(graph, outputs))) {
    outputs_.push_back(output.id);
    reads_ |= output.reads();
  }
}

std::string FormulaMap::formula(int output) const { return texts_.at(output).text(); }

const Program& FormulaMap::program(Purpose purpose) const {
  std::call_once(compiled_[purpose], [&] { programs_[purpose] = compile(purpose); });
  return programs_[purpose];
}

Program FormulaMap::compile(Purpose purpose) const {
  Graph graph = graph_;
  Expressions outputs;
  for (const int id : outputs_) outputs.push_back({&graph, id});
  const bool linearises = purpose == jacobians || purpose == all_adjoints;
  const Expressions jacobian = linearises ? jacobian_of(graph, outputs, states_) : Expressions();
  if (purpose == values || purpose == jacobians) return {graph, outputs, jacobian};

  // The pull-back is the gradient of sum(adjoint * output).
  Expression total = graph.constant(0);
  for (int i = 0; i < std::ssize(outputs); ++i)
    total = total + graph.input(Source::value_adjoint, i) * outputs[i];
  for (int i = 0; i < std::ssize(jacobian); ++i)
    total = total + graph.input(Source::jacobian_adjoint, i) * jacobian[i];
  total = with_flat_products(graph, {total})[0];
  Expressions gradient;
  for (const Expressions& variables :
       {graph.inputs(Source::state, states_), graph.inputs(Source::control, controls_)}) {
    for (const Expression& variable : variables) gradient.push_back(graph.derivatives({total}, variable)[0]);
  }
  return {graph, gradient};
}

Inputs FormulaMap::inputs(const Step& step, ConstBlock x) const {
  Inputs all{step.time, static_cast<double>(step.index), step.dt, x};
  if ((reads_ & sources(Source::control, Source::known)) == 0) return all;
  thread_local Buffer controls, known;
  all.control = for_every_point(step.controls, x.columns, controls);
  all.known = for_every_point(step.known, x.columns, known);
  return all;
}

void FormulaMap::evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const {
  program(jacobian.empty() ? values : jacobians)
      .run(inputs(step, x), value.column_range(0, x.columns), jacobian);
}

void FormulaMap::pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const {
  thread_local Buffer storage;
  const Block gradient = storage.shape(states_ + controls_, x.columns);
  Inputs all = inputs(step, x);
  all.value_adjoint = value.adjoints();
  all.jacobian_adjoint = jacobian.adjoints();
  program(jacobian.empty() ? value_adjoints : all_adjoints).run(all, gradient);
  add_to_adjoints(gradient, x.row_range(0, states_));
  if (step.controls.adjoint == nullptr) return;
  sweep_with_inputs(x.columns, step.controls, [&](Cursor at, Cursor input) {
    for (int i = 0; i < controls_; ++i)
      input.add(step.controls.adjoints(), i, at.load(gradient, states_ + i));
  });
}

}  // namespace filterbench::equations
