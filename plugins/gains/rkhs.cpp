#include "gains.hpp"
#include "kernels/solvers.hpp"

namespace filterbench {
namespace {

class Rkhs : public Gain {
 public:
  static Declaration declare() {
    return {
        "rkhs",
        "The best gradient in a reproducing kernel Hilbert space",
        "Radhakrishnan and Meyn (2018), Feedback particle filter design using a differential-loss "
        "reproducing kernel Hilbert space",
        {{"epsilon", Type::number, optional, "Bandwidth; if left out, 0.1 variance d^1.5", positive()},
         {"lambda", Type::number, optional,
          "Regularisation; if left out, 4 / (N variance d^1.5), or four times that with a trend", positive()},
         {"variant", Type::text, R"("full")",
          "The whole space, the span of the kernels, or a correction to the constant gain",
          one_of({"full", "subspace", "optimal-mean"})},
         {"affine_trend", Type::flag, optional,
          "Correct the best affine gain instead of starting from 0; if left out, true unless epsilon or "
          "lambda is given"}}};
  }

  explicit Rkhs(const Arguments& arguments)
      : options_{arguments.given("epsilon"), arguments.given("lambda")} {
    if (arguments.text("variant") == "subspace") options_.variant = RkhsOptions::Variant::subspace;
    if (arguments.text("variant") == "optimal-mean") options_.variant = RkhsOptions::Variant::optimal_mean;
    if (arguments.has("affine_trend") ? arguments.flag("affine_trend")
                                      : !options_.epsilon && !options_.lambda)
      options_.trend = Trend::affine;
  }

  [[nodiscard]] GainTraits traits() const override {
    return {.has_units = options_.epsilon || options_.lambda};
  }

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) override {
    return solve_rkhs(particles, forcing, options_);
  }

 private:
  RkhsOptions options_;
};

}  // namespace

Plugin rkhs_gain() { return plugin<Rkhs>(); }

}  // namespace filterbench
