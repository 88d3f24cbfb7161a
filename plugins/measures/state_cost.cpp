#include "filterbench/measure.hpp"
#include "measures.hpp"
#include "quadratic_form.hpp"

namespace filterbench {
namespace {

class StateCost : public Measure {
 public:
  static Declaration declare() {
    return {"state-cost",
            "Sum of (x - target)' W (x - target) over the true states so far",
            "",
            {{"weights", Type::matrix, optional, "The weights W; the identity if left out"},
             {"target", Type::numbers, optional, "The origin if left out"}}};
  }

  explicit StateCost(const Arguments& arguments)
      : form_(arguments, "weights", arguments.system().description().states, "states") {
    if (arguments.has("target")) form_.centre = arguments.numbers("target");
    arguments.require(std::ssize(form_.centre) == arguments.dimension(), "target",
                      "must have an entry for each state");
  }

  [[nodiscard]] MeasureTraits traits() const override {
    return {.of_belief = false, .cumulative = true, .truth = form_.coordinates(), .differentiable = true};
  }

  void score(const Scene& scene, Block out) override { form_.apply<forward>(scene.truth, out); }
  void pull_back(const Scene& scene, Block out) override { form_.apply<backward>(scene.truth, out); }

 private:
  QuadraticForm form_;
};

}  // namespace

Plugin state_cost_measure() { return plugin<StateCost>(); }

}  // namespace filterbench
