#include "cloud.hpp"
#include "filterbench/gain.hpp"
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

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) override {
    return std::make_unique<Function>(CentredCloud(particles, forcing).mean_gain());
  }

 private:
  struct Function : GainFunction {
    Eigen::MatrixXd value;

    explicit Function(Eigen::MatrixXd constant) : value(std::move(constant)) {}

    void evaluate(ConstBlock /*x*/, Block gain) const override {
      for (int row = 0; row < gain.rows; ++row) fill(gain.row_range(row, 1), value(row));
    }
  };
};

}  // namespace

Plugin constant_gain() { return plugin<ConstantGain>(); }

}  // namespace filterbench
