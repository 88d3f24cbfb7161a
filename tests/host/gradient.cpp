#include "train/gradient.hpp"

#include "plan/training_job.hpp"
#include "support/checks.hpp"
#include "train/likelihood_ratio.hpp"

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

constexpr int short_horizon = 6;

/// The relative difference between the backward pass and central differences, over every `stride`-th
/// parameter.
double gradient_error(const Rig& rig, std::unique_ptr<Filter> filter, std::unique_ptr<Controller> controller,
                      std::vector<CostTerm> terms, std::span<double> parameters,
                      std::span<const double> gradient, std::size_t stride = 1) {
  const host::Streams streams(7, host::Phase::training);
  host::BackwardPass pass(*rig.system,
                          {*rig.system, std::make_unique<host::Simulation>(*rig.system, streams), streams,
                           std::move(filter), std::move(controller), nullptr},
                          short_horizon, std::move(terms));
  const auto cost = [&] {
    const auto costs = row_of(pass.run_forward(0, 19), 0);
    return std::reduce(costs.begin(), costs.end());
  };
  cost();
  pass.run_backward();

  std::vector<double> found, differences;
  for (std::size_t i = 0; i < parameters.size(); i += stride) {
    constexpr double h = 1e-6;
    const double middle = std::exchange(parameters[i], parameters[i] + h), above = cost();
    parameters[i] = middle - h;
    differences.push_back((above - cost()) / (2 * h));
    parameters[i] = middle;
    found.push_back(gradient[i]);
  }
  return largest_gap(found, differences) / largest_gap(differences, std::vector<double>(differences.size()));
}

double control_gradient_error(const Json& system, const Json& filter, const Json& measure,
                              bool every_step = false) {
  const Rig rig(system);
  const ControlBound& bound = rig.system->description().bound;
  auto owner = std::make_unique<Scripted>();
  Scripted& controller = *owner;
  // Some of these lie beyond the bound.
  for (std::size_t i = 0; i < short_horizon * bound.limits.size(); ++i)
    controller.script.push_back(1.1 * bound.limits[0] * std::sin(1.0 + 2.0 * static_cast<double>(i)));
  controller.gradient.resize(controller.script.size());
  std::vector<CostTerm> terms;
  terms.push_back({rig.build<Measure>(host::Kind::measure, measure), 0.7, every_step});
  return gradient_error(rig, rig.build<Filter>(host::Kind::filter, filter), std::move(owner),
                        std::move(terms), controller.script, controller.gradient);
}

/// The filter and the controller assume `model`, if there is one.
double weight_gradient_error(const Json& system, const Json& filter_choice, Json neural,
                             const Json& model = {}) {
  const Rig rig(system);
  neural.update({{"type", "neural"}, {"hidden", 5}});
  auto filter_spec = plugin_spec(host::Kind::filter, filter_choice),
       controller_spec = plugin_spec(host::Kind::controller, neural);
  if (!model.is_null()) filter_spec.assumed = controller_spec.assumed = Rig(model).system;
  auto filter = filter_spec.build<Filter>(rig.setting);
  auto controller = controller_spec.build<Controller>(rig.setting);
  Learner& learner = *controller->learner();
  const std::size_t size = host::prepare(learner, short_horizon, *filter).weights;
  std::vector<double> weights(size), gradient(size);
  for (std::size_t i = 0; i < size; ++i) weights[i] = 0.4 * std::sin(static_cast<double>(i * i));
  learner.use(weights, gradient);
  // The first of the weights standardise the inputs, and are not trained.
  const std::size_t fixed = size / 8;
  return gradient_error(rig, std::move(filter), std::move(controller), learner.take_cost(),
                        std::span(weights).subspan(fixed), std::span(gradient).subspan(fixed),
                        1 + size / 150);
}

TEST_CASE("the gradient with respect to the controls matches central differences, across three libraries") {
  for (const std::string system : {"circle-localization", "bearing-only", "compass"}) {
    for (const std::string filter : {"ekf", "gsf"}) {
      for (const std::string measure :
           {"renyi2", "shannon", "renyi", "nll", "covariance-trace", "rmse", "nees"}) {
        INFO(system, " ", filter, " ", measure);
        CHECK(control_gradient_error(system, filter, measure) < 1e-6);
      }
    }
  }
}

TEST_CASE("so does that of a measure of some of the states") {
  for (const char* type : {"renyi2", "nll", "nees", "error"})
    CHECK(control_gradient_error("bearing-only", "gsf", {{"type", type}, {"states", {"y"}}}) < 1e-6);
  for (const char* options : {R"({"states": "y"})", R"({"states": "x", "over": "time"})"})
    CHECK(weight_gradient_error("bearing-only", "gsf", Json::parse(options)) < 1e-6);
}

TEST_CASE("so does that through sigma points, and through typed equations") {
  for (const char* filter :
       {R"("ukf")", R"("gauss-hermite")", R"({"type": "gsf", "components": 3, "filter": "ckf"})"}) {
    for (const char* system : {"bearing-only", "compass"})
      CHECK(control_gradient_error(system, Json::parse(filter), "nll") < 1e-6);
  }
  Json typed =
      R"json({"type": "equations", "states": ["a", "b"], "controls": ["u"], "max_control": 0.5, "dt": 0.3,
      "next": ["a + dt*tanh(b)", "b*cos(a) + sin(u*b + t)"], "observe": ["atan2(a, 2 + b^2)", "a*b"],
      "Q": [["dt/9", 0], [0, 0]], "R": [[0.1, 0], [0, 0.2]], "prior": {"mean": [1, 0.5], "covariance": [[0.1, 0], [0, 0.1]]}})json"_j;
  for (const bool continuous : {false, true}) {
    if (continuous) {
      typed.update({{"drift", typed["next"]}, {"substeps", 3}});
      typed["drift"][0] = "tanh(b) - a";
      typed.erase("next");
    }
    for (const char* filter : {R"("ekf")", R"("ukf")", R"({"type": "gsf", "components": 3})"}) {
      CHECK(control_gradient_error(typed, Json::parse(filter), "nll") < 1e-6);
      CHECK(weight_gradient_error(typed, Json::parse(filter), Json::object()) < 1e-6);
    }
  }
}

TEST_CASE("so does that through every kind of typed noise, and through paths with error control") {
  const Json common =
      R"json({"type": "equations", "states": ["a", "b"], "controls": ["u"], "max_control": 0.5, "dt": 0.3,
      "observe": ["a + u*b"], "R": "0.1 + u^2 + a^2/9", "prior": {"mean": [1, 0.5], "covariance": {"diagonal": 0.1}}})json"_j;
  const Json kinds = R"json([
      {"next": ["a + dt*b", "b + u"], "Q": [["0.1 + a^2/9", "u/20"], ["u/20", 0.1]]},
      {"next": ["a + (u + v)*cos(b)", "b + w*a"], "noises": {"v": "0.1*u^2", "w": 0.01}},
      {"next": ["a + u*cos(b + w)", "b*exp(v)"], "noises": {"v": "0.1*u^2", "w": "0.1 + a^2/9"}, "Q": {"diagonal": 0.01}},
      {"drift": ["b", "u - 9*a"], "diffusion": [0, 0.3]},
      {"drift": ["b", "-a*(2 + u)"], "diffusion": [0, "u + t"]},
      {"drift": ["b", "u*cos(t) - 9*sin(a)"], "diffusion": ["0.2*sin(b)", "0.3 + u*a/9"]},
      {"drift": ["b", "u - 9*sin(a)"], "intensity": [["0.1 + b^2/9", 0.05], [0.05, "0.2 + u^2"]], "substeps": 3},
      {"states": ["q", "a", "b"], "rotations": ["q"], "drift": {"q": ["3*a", "u", 4], "a": "b", "b": "u - sin(pitch(q))"},
       "diffusion": {"q": 0.1, "b": 0.2}, "dt": 0.29, "prior": {"diagonal": 0.01}}])json"_j;
  // A difference across a change of steps would measure the integration's error; none of these meets one.
  for (const Json& kind : kinds) {
    Json system = common;
    system.update(kind);
    INFO(kind.dump());
    for (const char* filter : {"ekf", "ukf"}) CHECK(control_gradient_error(system, filter, "nll") < 1e-6);
  }
}

TEST_CASE("so does that through a model with other states, and with its inputs in another order") {
  const Json
      truth =
          R"json({"type": "equations", "states": ["x", "wind", "y"], "controls": ["u", "w"], "channels": ["p", "q"],
      "known": {"a": "3 + k", "b": "-2"}, "next": ["x + u + wind", "0.5*wind + 0.1*u", "0.8*y + w*x"], "observe": ["hypot(x - a, y - b)", "y*x"],
      "Q": [[0.1, 0, 0], [0, 0.1, 0], [0, 0, 0.3]], "R": [[0.2, 0], [0, 2]], "prior": [[1, 0, 0], [0, 0.1, 0], [0, 0, 0.5]]})json"_j,
      model =
          R"json({"type": "equations", "states": ["y", "bias", "x"], "controls": ["w", "u"], "channels": ["q", "p"],
      "known": {"b": "0", "a": "0"}, "next": ["0.8*y + w*x", "bias", "x + u"], "observe": ["y*x", "hypot(x - a, y - b) + bias"],
      "Q": [[0.3, 0, 0], [0, 0, 0], [0, 0, 0.2]], "R": [[2, 0], [0, 0.2]], "prior": [[0.5, 0, 0], [0, 0.1, 0], [0, 0, 1]]})json"_j;
  const Json neural =
      R"({"blend": 0.5, "rho": 0.2, "control_cost": {"type": "control-cost", "gamma": [[1, 0], [0, 3]]},
      "state_cost": {"type": "state-cost", "weights": [[1, 0, 0], [0, 0, 0], [0, 0, 2]]}})"_j;
  CHECK(weight_gradient_error(truth, "ekf", neural, model) < 1e-6);
}

TEST_CASE("so does that through noises that vary, observations of the control, gaps and rotations") {
  const Json varying =
      R"json({"type": "equations", "states": ["a", "b"], "controls": ["u"], "max_control": 0.5,
      "next": ["a + 0.3*tanh(b)", "b*cos(a) + u"], "observe": ["a*(1 + u)", "a*b"],
      "Q": [["0.1 + 0.1*u^2", "0.03*sin(a)"], ["0.03*sin(a)", "0.05*exp(b/3)"]], "R": {"diagonal": ["0.1 + b^2/9", "exp(u)"]},
      "prior": {"mean": [1, 0.5], "covariance": {"diagonal": 0.1}}})json"_j;
  Json with_gaps = varying;
  with_gaps.update({{"detection_probability", 0.7}, {"available", {{"y2", "mod(k, 2) == 0"}}}});
  const Json turning =
      R"json({"type": "equations", "states": ["rate", "q"], "rotations": ["q"], "controls": ["u"],
      "channels": ["up[3]"], "next": {"rate": "0.9*rate + u", "q": "q*rotation([rate, 0.3*u, 0.2])"},
      "observe": {"up": "rotate(inverse(q), [0, 0.6, 0.8])"}, "Q": {"diagonal": "0.003*(1 + u^2)"}, "R": {"diagonal": 0.1},
      "prior": {"mean": {"rate": 0, "q": [0.1, 0.7, 0.7, 0.1]}, "covariance": {"diagonal": 0.05}}})json"_j;
  for (const Json& system : {varying, with_gaps, turning}) {
    // Without an observation the children of a split tie in weight, and a difference would see merges change.
    const char* sum = system == with_gaps
                          ? R"({"type": "gsf", "components": 3})"
                          : R"({"type": "gsf", "components": 3, "budget": 4, "split_sd": 0.2})";
    for (const char* filter : {R"("ekf")", R"("ukf")", sum}) {
      INFO(system.dump(), " ", std::string(filter));
      for (const char* measure : {"nll", "nees"})
        CHECK(control_gradient_error(system, Json::parse(filter), measure) < 1e-6);
    }
  }
}

TEST_CASE("so does that through splitting, merging, pruning and mixture noise") {
  const Json noisy = R"({"type": "linear-gaussian", "F": [[1, 0.3], [0, 0.9]], "B": [[0], [1]], "H": [[1, 0]],
      "Q": {"weights": [0.7, 0.3], "means": [[0, 0.1], [0.2, -0.4]], "covariances": [[[0.1, 0], [0, 0.1]], [[1, 0.5], [0.5, 1]]]},
      "R": {"weights": [0.8, 0.2], "means": [0, 1], "covariances": [0.2, 4]}})"_j;
  CHECK(weight_gradient_error(noisy, R"({"type": "gsf", "budget": 5})"_j,
                              R"({"state_cost": "state-cost"})"_j) < 1e-6);
  CHECK(control_gradient_error("bearing-only",
                               R"({"type": "gsf", "components": 7, "split_sd": 0.9, "prune": 1e-3})"_j,
                               "nll") < 1e-6);
  CHECK(control_gradient_error("circle-localization",
                               R"({"type": "gsf", "components": 6, "budget": 9, "split_sd": 0.2})"_j,
                               "renyi2") < 1e-6);
}

TEST_CASE("the gradient with respect to a network's weights matches central differences") {
  for (const std::string system : {"circle-localization", "bearing-only", "compass"}) {
    for (const std::string filter : {"ekf", "gsf"}) {
      for (const char* options :
           {"{}", R"({"recipe": "paper"})",
            R"({"features": "moments", "rho": 0.3, "state_cost": "state-cost", "terminal_cost": "mse"})"}) {
        INFO(system, " ", filter, " ", std::string(options));
        CHECK(weight_gradient_error(system, filter, Json::parse(options)) < 1e-6);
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

TEST_CASE("so does that through the features of a mixture on rotations") {
  const Json attitude =
      R"json({"type": "equations", "states": ["q"], "rotations": ["q"], "controls": ["rate"],
      "next": "q*rotation([rate, 0.3, 0])", "observe": "rotate(q, [0, 0, 1])", "Q": {"diagonal": 0.01},
      "R": {"diagonal": 0.1}, "prior": {"mean": [3, 0, 0], "covariance": {"diagonal": 0.1}}})json"_j;
  CHECK(weight_gradient_error(attitude, R"({"type": "gsf", "components": 3})"_j, Json::object()) < 1e-6);
}

TEST_CASE("with discrete actions the estimated gradient is that of the expected cost") {
  // The variance after two readings of variance r0 and r1 is 1 / (1 + 1/r0 + 1/r1).
  const Rig rig(
      R"({"type": "equations", "states": ["x"], "controls": ["r"], "actions": [0.1, 1, 10], "next": ["x"],
      "Q": 0, "observe": ["x"], "R": "r", "prior": 1, "observed_at_start": false})"_j);
  auto filter = rig.build<Filter>(host::Kind::filter, "ekf");
  auto controller = rig.build<Controller>(
      host::Kind::controller,
      R"({"type": "neural", "hidden": 1, "uncertainty": "covariance-trace", "blend": 0})"_j);
  Learner& learner = *controller->learner();
  std::vector<double> weights(host::prepare(learner, 2, *filter).weights), gradient(weights.size());
  // With every other weight 0, the logits are the last layer's biases.
  const auto bias = [&](int step, int action) { return weights.size() - 9 * (1 - step) - 5 + 2 * action; };
  weights[bias(0, 1)] = 0.5, weights[bias(1, 2)] = 1;
  const auto expected_cost = [&] {
    double total = 0, mass = 0;
    for (int first = 0; first < 3; ++first) {
      for (int second = 0; second < 3; ++second) {
        const double odds = std::exp(weights[bias(0, first)] + weights[bias(1, second)]);
        total += odds * 0.99 / (1 + std::pow(10, 1 - first) + std::pow(10, 1 - second)), mass += odds;
      }
    }
    return total / mass;
  };

  const host::Streams streams(7, host::Phase::training);
  auto cost = learner.take_cost();
  host::LikelihoodRatio estimator(
      {{*rig.system, std::make_unique<host::Simulation>(*rig.system, streams), streams, std::move(filter),
        std::move(controller), nullptr},
       {host::ModelMatch(rig.system->description(), rig.system->description()), 2, std::move(cost)}});
  constexpr int episodes = 80000, batch = 5;
  for (int first = 0; first < episodes; first += batch) estimator.run(weights, first, batch, gradient);
  for (int i = 0; i < 6; ++i) {
    const std::size_t place = bias(i / 3, i % 3);
    const double middle = expected_cost();
    weights[place] += 1e-7;
    CHECK_NEAR(gradient[place] / episodes, (expected_cost() - middle) / 1e-7, 0.0015);
  }
}

}  // namespace
}  // namespace filterbench::testing
