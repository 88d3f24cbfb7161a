#include "gains.hpp"
#include "kernels/solvers.hpp"

namespace filterbench {
namespace {

class KernelGain : public Gain {
 public:
  static Declaration declare() {
    return {"kernel",
            "Diffusion-map approximation of the gain",
            "Taghvaei and Mehta (2016), Gain function approximation in the feedback particle filter",
            {{"epsilon", Type::number, optional, "Bandwidth; if left out, 0.5 variance N^(-1/(d + 2))",
              positive()},
             {"shift", Type::number, optional,
              "Regularisation; if left out, 1e-9 with a given epsilon and otherwise 1e-3", at_least(1e-12)}}};
  }

  explicit KernelGain(const Arguments& arguments)
      : options_{arguments.given("epsilon"),
                 arguments.given("shift").value_or(arguments.has("epsilon") ? 1e-9 : 1e-3)} {}

  [[nodiscard]] GainTraits traits() const override { return {.has_units = options_.epsilon.has_value()}; }

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) override {
    return solve_diffusion_map(particles, forcing, options_);
  }

 private:
  DiffusionMapOptions options_;
};

}  // namespace

Plugin kernel_gain() { return plugin<KernelGain>(); }

}  // namespace filterbench
