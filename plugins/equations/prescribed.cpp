#include "prescribed.hpp"

#include <sstream>

#include "evaluator.hpp"
#include "filterbench/controller.hpp"
#include "program.hpp"

namespace filterbench::equations {
namespace {

class Prescribed : public Controller {
 public:
  static Declaration declare() {
    return {"prescribed",
            "Controls that are given as formulas of time, whatever the belief",
            "",
            {{"controls", Type::formulas, required,
              "A formula in t and k for each control, as a list or by name"}}};
  }

  explicit Prescribed(const Arguments& arguments)
      : system_(arguments.system().description()), formulas_(in_order(arguments, system_.controls.names)) {
    Graph graph;
    const Scope scope{{{"t", graph.input(Source::time)},
                       {"k", graph.input(Source::index)},
                       {"dt", graph.input(Source::interval)},
                       {"pi", graph.constant(pi)}}};
    Expressions controls;
    for (const Formula& formula : formulas_) {
      try {
        Evaluator evaluator(formula.text, scope, graph, clock_sources);
        const Value& value = evaluator.evaluate();
        arguments.require(value.kind == Value::number, formula.place,
                          "must be a number, not " + value.description());
        controls.push_back(value[0]);
      } catch (const Mistake& mistake) {
        arguments.require(false, formula.place, mistake.shown_in(formula.text));
      }
    }
    program_ = Program(graph, controls);
  }

  void decide(const Step& step, const Belief& /*belief*/, Random /*random*/, Block controls) override {
    program_.run({step.time, static_cast<double>(step.index), step.dt}, controls);
    require_within_bound(step, controls);
  }

 private:
  static std::vector<Formula> in_order(const Arguments& arguments, const std::vector<std::string>& names) {
    arguments.require(!names.empty(), "", "needs a system with controls");
    std::string needed = "needs one formula for each of the system's controls";
    for (const std::string& name : names) needed += (&name == &names.front() ? ": " : ", ") + name;
    Formula given = arguments.formula("controls");
    if (given.form == Formula::single) given.parts = {given};
    arguments.require(given.parts.size() == names.size(), "controls", needed);
    std::vector<Formula> formulas;
    for (const std::string& name : names) {
      const auto found = given.form == Formula::object ? std::ranges::find(given.parts, name, &Formula::name)
                                                       : given.parts.begin() + std::ssize(formulas);
      arguments.require(found != given.parts.end() && found->form == Formula::single, "controls", needed);
      formulas.push_back(*found);
    }
    return formulas;
  }

  /// The host would cut them down, and the run would not be the one prescribed.
  void require_within_bound(const Step& step, ConstBlock controls) const {
    const ControlBound& bound = system_.bound;
    double squares = 0;
    for (int i = 0; i < controls.rows; ++i) {
      const double value = controls(i, 0), share = value == 0 ? 0 : square(value / bound.limits[i]);
      squares = bound.shape == ControlBound::ball ? squares + share : share;
      const auto reaches = [&](double sign) {
        return std::ranges::any_of(bound.actions, [&](const auto& action) {
          return sign * (value - action[i]) <= 1e-9 * bound.limits[i];
        });
      };
      if (std::isfinite(value) && (bound.actions.empty() ? squares <= 1 + 1e-9 : reaches(1) && reaches(-1)))
        continue;
      std::ostringstream problem;
      problem << "the control " << system_.controls.names[i] << " = " << formulas_[i].text << " is " << value
              << " at step " << step.index;
      if (std::isfinite(value) && !bound.actions.empty()) {
        problem << ", which lies beyond all the system's actions; make the formula give one of them";
      } else if (std::isfinite(value)) {
        problem << ", which passes the system's bound of " << bound.limits[i]
                << "; raise its max_control, or limit the formula with min and max";
      }
      throw std::domain_error(problem.str());
    }
  }

  const Description& system_;
  std::vector<Formula> formulas_;
  Program program_;
};

}  // namespace

Plugin prescribed_controller() { return plugin<Prescribed>(); }

}  // namespace filterbench::equations
