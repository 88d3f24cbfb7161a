#include "bases/basis.hpp"
#include "gains.hpp"

namespace filterbench {
namespace {

class Galerkin : public Gain {
 public:
  static Declaration declare() {
    return {"galerkin", "The best gradient within a finite basis",
            "Yang, Laugesen, Mehta and Meyn (2016), Multivariable feedback particle filter",
            BasisChoice::parameters("polynomial")};
  }

  explicit Galerkin(const Arguments& arguments) : choice_(arguments) {}

  [[nodiscard]] GainTraits traits() const override {
    return {.constant = choice_.family == BasisChoice::Family::polynomial && choice_.degree == 1,
            .knows_density = !choice_.modes.empty()};
  }

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) override {
    return Basis(choice_, particles).project(particles, forcing);
  }

 private:
  BasisChoice choice_;
};

}  // namespace

Plugin galerkin_gain() { return plugin<Galerkin>(); }

}  // namespace filterbench
