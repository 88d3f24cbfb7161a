#include "chaotic_flow.hpp"

namespace filterbench {
namespace {

class Lorenz63 : public ChaoticFlow<Lorenz63> {
 public:
  static constexpr Sizes sizes{.states = 3, .channels = 3, .controls = 0};

  static Declaration declare() {
    return {"lorenz63", "Lorenz's chaotic convection model, with every state observed",
            "Sakov, Oliver and Bertino (2012), An iterative EnKF for strongly nonlinear systems",
            with_shared(
                {{"sigma", Type::number, "10", "Prandtl number"},
                 {"rho", Type::number, "28", "Rayleigh number"},
                 {"beta", Type::number, "2.6666666666666665", "Aspect factor, 8/3"},
                 prior_parameter(
                     R"({"mean": [1.509, -1.531, 25.46], "covariance": [[2, 0, 0], [0, 2, 0], [0, 0, 2]]})")},
                "0.25", "25", "2")};
  }

  explicit Lorenz63(const Arguments& arguments)
      : ChaoticFlow(arguments, {{"x", "y", "z"}}, distribution(arguments, "prior", 3), 64),
        sigma_(arguments.number("sigma")),
        rho_(arguments.number("rho")),
        beta_(arguments.number("beta")) {}

  void rate(const auto& x, auto& out) const {
    out[0] = sigma_ * (x[1] - x[0]);
    out[1] = x[0] * (rho_ - x[2]) - x[1];
    out[2] = x[0] * x[1] - beta_ * x[2];
  }

 private:
  double sigma_, rho_, beta_;
};

}  // namespace

Plugin lorenz63_system() { return plugin<Lorenz63>(); }

}  // namespace filterbench
