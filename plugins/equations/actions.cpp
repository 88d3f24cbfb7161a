#include "actions.hpp"

#include <set>

namespace filterbench::equations {

ControlBound bound_of_actions(FormulaReader& reader) {
  const Arguments& arguments = reader.arguments;
  const int controls = reader.controls.size();
  const Formula given = arguments.formula("actions");
  arguments.require(controls > 0, "actions", R"(needs "controls" to name what an action sets)");
  arguments.require(given.form == Formula::list, "actions",
                    "must be a list, such as [0, 1, 2] or [[1, 0], [0, 1]]");
  ControlBound bound{.limits = std::vector(controls, 0.0)};
  std::set<std::vector<double>> seen;
  for (const Formula& part : given.parts) {
    arguments.require(controls == 1 || part.form != Formula::single, part.place,
                      "must be a list of " + std::to_string(controls) + " values, one for each control");
    std::vector<double> action;
    for (const Expression& value : reader.read(part, reader.controls, {sources()}))
      action.push_back(*value.constant());
    arguments.stop_at_faults();
    arguments.require(seen.insert(action).second, part.place, "repeats an earlier action; remove it");
    for (int i = 0; i < controls; ++i) bound.limits[i] = std::max(bound.limits[i], std::abs(action[i]));
    bound.actions.push_back(std::move(action));
  }
  return bound;
}

}  // namespace filterbench::equations
