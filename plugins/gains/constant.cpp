#include "affine.hpp"
#include "gains.hpp"

namespace filterbench {
namespace {

class ConstantGain : public Gain {
 public:
  static Declaration declare() {
    return {"constant", "The best constant gain, which is the ensemble Kalman filter's",
            "Yang, Laugesen, Mehta and Meyn (2016), Multivariable feedback particle filter"};
  }

  explicit ConstantGain(const Arguments& /*arguments*/) {}

  [[nodiscard]] GainTraits traits() const override { return {.constant = true}; }

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) override {
    return std::make_unique<AffineGain>(CentredCloud(particles, forcing), Trend::constant);
  }
};

}  // namespace

Plugin constant_gain() { return plugin<ConstantGain>(); }

}  // namespace filterbench
