#include "filterbench/model.hpp"
#include "systems.hpp"

namespace filterbench {
namespace {

/// dX = 0 and dZ = X dt + sigma dW. The posterior stays a mixture of two Gaussians.
class BimodalParameter : public Model<BimodalParameter> {
 public:
  static constexpr Sizes sizes{.states = 1, .channels = 1, .controls = 0};

  static Declaration declare() {
    return {
        "bimodal-parameter",
        "A constant with a bimodal prior, observed continuously in white noise",
        citations::feedback_particle_filter,
        {{"observation_sd", Type::number, "1", "Sigma in dZ = X dt + sigma dW", positive()},
         {"dt", Type::number, "0.01", "Time per step", positive()},
         {"mode_variance", Type::number, "0.2", "Variance of the prior's modes at -1 and 1", positive()}}};
  }

  explicit BimodalParameter(const Arguments& arguments)
      : Model({.states = {{"x"}},
               .channels = {{"y"}},
               .prior = {{0.5, {-1}, Matrix::diagonal({arguments.number("mode_variance")})},
                         {0.5, {1}, Matrix::diagonal({arguments.number("mode_variance")})}},
               .process_noise = white_noise({0}),
               .steps = 100,
               .dt = arguments.number("dt"),
               .observed_at_start = false,
               .continuously_observed = true}),
        sigma_(arguments.number("observation_sd")) {}

  [[nodiscard]] Gaussians observation_noise(double dt) const override {
    return white_noise({sigma_ / std::sqrt(dt)});
  }

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    x[0] = at.x[0];
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    y[0] = at.x[0];
  }

 private:
  double sigma_;
};

}  // namespace

Plugin bimodal_parameter_system() { return plugin<BimodalParameter>(); }

}  // namespace filterbench
