#include "study/gradient.hpp"

#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

/// Applies the same given controls in every episode, and collects their gradient.
struct Scripted : Controller {
  std::vector<double> script, gradient;

  void decide(const Step& step, const Belief& /*belief*/, Random /*random*/, Block controls) override {
    for (int i = 0; i < controls.rows; ++i)
      fill(controls.row_range(i, 1), script[step.index * controls.rows + i]);
  }

  void pull_back(const Step& step, const Mixture& /*belief*/, Block controls) override {
    for (int i = 0; i < controls.rows; ++i) {
      for (const double adjoint : row_of(controls.adjoints(), i))
        gradient[step.index * controls.rows + i] += adjoint;
    }
  }
};

/// The relative difference between the backward pass and central differences.
double control_gradient_error(const Json& system, const Json& filter, const Json& measure,
                              bool every_step = false) {
  constexpr int steps = 6, episodes = 19;
  const Rig rig(system);
  const ControlBound& bound = rig.system->description().bound;
  auto owner = std::make_unique<Scripted>();
  Scripted& controller = *owner;
  // Some of these lie beyond the bound.
  for (std::size_t i = 0; i < steps * bound.limits.size(); ++i)
    controller.script.push_back(1.1 * bound.limits[0] * std::sin(1.0 + 2.0 * static_cast<double>(i)));
  controller.gradient.resize(controller.script.size());

  const host::Streams streams(7, host::Phase::training);
  std::vector<CostTerm> terms;
  terms.push_back({rig.build<Measure>(host::Kind::measure, measure), 0.7, every_step});
  host::BackwardPass pass(*rig.system,
                          {*rig.system, std::make_unique<host::Simulation>(*rig.system, streams), streams,
                           rig.build<Filter>(host::Kind::filter, filter), std::move(owner), nullptr},
                          steps, std::move(terms));
  const auto cost = [&] {
    const auto costs = row_of(pass.run_forward(0, episodes), 0);
    return std::reduce(costs.begin(), costs.end());
  };
  cost();
  pass.run_backward();

  std::vector<double> differences;
  for (double& control : controller.script) {
    constexpr double h = 1e-6;
    const double middle = std::exchange(control, control + h), above = cost();
    control = middle - h;
    differences.push_back((above - cost()) / (2 * h));
    control = middle;
  }
  return largest_gap(controller.gradient, differences) /
         largest_gap(differences, std::vector<double>(differences.size()));
}

TEST_CASE("the gradient with respect to the controls matches central differences, across three libraries") {
  for (const std::string system : {"circle-localization", "bearing-only", "compass"}) {
    for (const std::string filter : {"ekf", "gsf"}) {
      for (const std::string measure : {"renyi2", "nll", "covariance-trace", "rmse", "nees"}) {
        INFO(system, " ", filter, " ", measure);
        CHECK(control_gradient_error(system, filter, measure) < 1e-6);
      }
    }
  }
}

TEST_CASE("so does that of costs paid at every step, and that of a larger system") {
  CHECK(control_gradient_error("bearing-only", "gsf", "control-cost", true) < 1e-6);
  CHECK(control_gradient_error("circle-localization", "gsf", "mse", true) < 1e-6);
  const Json larger =
      R"({"type": "linear-gaussian", "observed_at_start": false, "B": [[1], [0], [2], [0], [1]], "H": [[1, 0, 0, 1, 0], [0, 1, 1, 0, 1]],
      "F": [[1, 1, 0, 0, 0], [0, 1, 1, 0, 0], [0, 0, 1, 1, 0], [0, 0, 0, 1, 1], [0.5, 0, 0, 0, 0]], "R": [[1, 0.5], [0.5, 1]]})"_j;
  CHECK(control_gradient_error(larger, "ekf", "control-cost", true) < 1e-6);
}

}  // namespace
}  // namespace filterbench::testing
