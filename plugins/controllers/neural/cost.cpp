#include "cost.hpp"

#include "controllers/cost_states.hpp"

namespace filterbench::neural {
namespace {

constexpr double usual_rho = 0.01;
/// The most that a control cost which nobody asked for may add to an episode's cost. It has the units of the
/// controls, so with a wide bound or a long horizon it would outweigh the uncertainty.
constexpr double most_regularisation = 0.05;

}  // namespace

std::vector<Parameter> Cost::parameters() {
  return {
      {"rho", Type::number, optional,
       "Weight of the process cost, 0.01; the uncertainty has 1 - rho. Unless this or a process cost is "
       "given, "
       "the control cost is left out wherever it could matter",
       between(0, 1)},
      {"uncertainty", Type::measure, R"("renyi2")", "The measure of the belief to minimise"},
      {"calibration", Type::measure, R"("nll")",
       "A measure that punishes a wrong belief, blended into the uncertainty"},
      {"blend", Type::number, optional, "The calibration's share of the uncertainty: 0.5 [0]", between(0, 1)},
      cost_states_parameter(),
      {"over", Type::text, optional,
       "The uncertainty is that at the last step, or its mean over the steps: final",
       one_of({"final", "time"})},
      {"control_cost", Type::measure, R"("control-cost")", "Process cost of each control"},
      {"state_cost", Type::measure, optional,
       "Process cost of each state before the last, such as state-cost"},
      {"terminal_cost", Type::measure, optional, "Process cost of the last state"}};
}

Cost::Cost(const Arguments& arguments, bool of_paper) {
  const auto add = [&](std::vector<CostTerm>& terms, const std::string& name, CostTerm term,
                       const std::vector<std::string>& states = {}) {
    if (!arguments.has(name) || term.weight == 0) return;
    term.measure = arguments.measure(name, states);
    arguments.check(term.measure->traits().differentiable, name,
                    "must be a measure that can be differentiated");
    terms.push_back(std::move(term));
  };
  const double rho = arguments.given("rho").value_or(usual_rho);
  const double blend = arguments.given("blend").value_or(of_paper ? 0 : 0.5);
  const bool throughout = arguments.has("over") && arguments.text("over") == "time";
  const auto states = cost_states(arguments, "uncertainty");
  add(uncertainty_, "uncertainty", {{}, (1 - rho) * (1 - blend), throughout}, states);
  add(uncertainty_, "calibration", {{}, (1 - rho) * blend, throughout}, states);

  const ControlBound& bound = arguments.system().description().bound;
  const auto words = arguments.formulas("control_cost");
  const bool is_asked_for =
      arguments.has("rho") || arguments.has("state_cost") || arguments.has("terminal_cost") ||
      std::ranges::any_of(
          words, [](const Formula& word) { return word.name != "label" && word.text != "control-cost"; });
  // The square of an action's number means nothing.
  if (is_asked_for || bound.actions.empty())
    add(process_, "control_cost", {{}, rho, true, true, !is_asked_for && !of_paper});
  add(process_, "state_cost", {{}, rho, true, false});
  add(process_, "terminal_cost", {{}, rho, false, true});
  for (const double limit : bound.limits) {
    largest_effort_ = bound.shape == ControlBound::ball ? std::max(largest_effort_, square(limit))
                                                        : largest_effort_ + square(limit);
  }
}

std::vector<CostTerm> Cost::take_terms(int steps) {
  std::vector<CostTerm> terms = std::move(uncertainty_);
  for (CostTerm& term : terms) term.weight /= term.on_the_way ? steps + 1 : 1;
  for (CostTerm& term : process_) {
    if (!term.regulariser || term.weight * steps * largest_effort_ <= most_regularisation)
      terms.push_back(std::move(term));
  }
  return terms;
}

}  // namespace filterbench::neural
