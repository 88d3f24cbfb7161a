#include "filterbench/measure.hpp"
#include "filterbench/system.hpp"
#include "measures.hpp"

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

  explicit ControlCost(const Arguments& arguments) {
    const int p = arguments.system().description().controls.size();
    gamma_ = arguments.has("gamma") ? arguments.matrix("gamma") : Matrix::diagonal(std::vector(p, 1.0));
    arguments.require(
        gamma_.rows == p && gamma_.columns == p, "gamma",
        "must have a row and a column for each of the system's " + std::to_string(p) + " controls");
  }

  [[nodiscard]] MeasureTraits traits() const override {
    return {.of_belief = false, .cumulative = true, .differentiable = true};
  }

  void score(const Scene& scene, Block out) override { quadratic<forward>(scene.controls, out); }
  void pull_back(const Scene& scene, Block out) override { quadratic<backward>(scene.controls, out); }

 private:
  template <Pass pass>
  void quadratic(ConstBlock u, Block out) const {
    sweep<pass>(out.columns, [&](auto at) {
      NumberOf<decltype(at)> total = 0.0;
      for (int i = 0; i < u.rows; ++i) {
        for (int j = 0; j < u.rows; ++j) total += gamma_(i, j) * at.load(u, i) * at.load(u, j);
      }
      at.store(out, 0, total);
    });
  }

  Matrix gamma_;
};

}  // namespace

Plugin control_cost_measure() { return plugin<ControlCost>(); }

}  // namespace filterbench
