#include "filterbench/measure.hpp"

#include "measures.hpp"
#include "quadratic_form.hpp"

namespace filterbench {
namespace {

class ControlCost : public Measure {
 public:
  static Declaration declare() {
    return {"control-cost",
            "Sum of u' Gamma u over the controls applied so far",
            citations::active_estimation,
            {{"gamma", Type::matrix, optional, "The weights Gamma; the identity if left out"}}};
  }

  explicit ControlCost(const Arguments& arguments)
      : form_(arguments, "gamma", arguments.system().description().controls, "controls") {}

  [[nodiscard]] MeasureTraits traits() const override {
    return {.of_belief = false, .cumulative = true, .differentiable = true};
  }

  void score(const Scene& scene, Block out) override { form_.apply<forward>(scene.controls, out); }
  void pull_back(const Scene& scene, Block out) override { form_.apply<backward>(scene.controls, out); }

 private:
  QuadraticForm form_;
};

}  // namespace

Plugin control_cost_measure() { return plugin<ControlCost>(); }

}  // namespace filterbench
