#include "filterbench/sensor.hpp"
#include "support/moments.hpp"
#include "support/typed_systems.hpp"

namespace filterbench::testing {
namespace {

double last_mean(const Run& run, const std::string& filter) {
  const ConstBlock means = run.outcome(filter).traces.at(0).mean.block();
  return means(0, means.columns - 1);
}

TEST_CASE("noise may depend on known inputs and controls, in any spelling") {
  const auto check = [](const std::string& name, const Json& changes, double log_likelihood, double mean) {
    INFO(name, changes.dump());
    Json scenario = case_named(name, {{"filters", {"ekf", "ukf", "grid"}}});
    scenario["systems"][0].merge_patch(changes);
    const Run run(scenario);
    for (const char* filter : {"ekf", "ukf", "grid"}) {
      CHECK_NEAR(run.mean(filter, "log-likelihood"), log_likelihood, 1e-6);
      CHECK_NEAR(last_mean(run, filter), mean, 1e-6);
    }
  };
  for (const Json& changes : {Json::object(), R"({"R": null, "scale": "acc"})"_j})
    check("per-row-accuracy", changes, -12.240515, 2.633894);
  for (const Json& changes :
       {Json::object(), R"json({"Q": null, "noises": {"slip": 0.01}, "next": ["x + u*(1 + slip)"]})json"_j,
        R"({"Q": "0.004*u^2", "noises": {"w[2]": "0.003*u^2"}, "next": ["x + u + w[0] - w[1]"]})"_j,
        R"({"Q": null, "next": null, "drift": ["u"], "diffusion": ["0.1*u"]})"_j})
    check("odometry-noise", changes, -4.700012, 7.168153);
}

TEST_CASE("a linearising filter takes each noise at the mean before its stage") {
  const Json system = scalar_system(
      R"json({"controls": ["u"], "noises": {"w": "0.1*abs(u)"}, "next": ["x*exp(w) + u"], "Q": "0.2*x^2",
      "observe": ["x*(1 + u)"], "R": "1 + x^2 + u", "prior": {"mean": [2], "covariance": 1}})json"_j);
  const Run run({{"systems", {system}},
                 {"filters", {"ekf"}},
                 {"data", R"({"observations": ["y"], "controls": ["u"]})"_j}},
                "y,u\n1,2\n9,0.5\n5,0\n");
  double mean = 2, variance = 1, log_likelihood = 0;
  for (const auto& [y, u] : {std::pair(1.0, 0.0), {9, 2}, {5, 0.5}}) {
    if (u > 0) variance += (0.1 * u + 0.2) * square(mean), mean += u;
    const double h = 1 + u, total = h * h * variance + 1 + square(mean) + u, residual = y - h * mean;
    log_likelihood -= 0.5 * (log(2 * pi * total) + square(residual) / total);
    mean += variance * h / total * residual;
    variance -= square(variance * h) / total;
  }
  CHECK_NEAR(run.mean("ekf", "log-likelihood"), log_likelihood, 1e-12);
  CHECK_NEAR(last_mean(run, "ekf"), mean, 1e-12);
}

TEST_CASE("draws and the grid have the moments of noise that depends on the state or enters inside next") {
  const auto x_squared = [](double x, double) { return x * x; };
  const auto x_fourth = [](double x, double) { return square(x * x); };
  check_moments(scalar_system(R"({"Q": "x^2"})"_j), {{x_squared, 2}, {x_fourth, 30}}, 1e-4);
  check_moments(scalar_system(R"json({"noises": {"w": 0.09}, "next": ["x*exp(w)"], "Q": "0.1*x^2"})json"_j),
                {{x_squared, exp(0.18) + 0.1}, {x_fourth, 3 * (exp(0.72) + 0.6 * exp(0.18) + 0.03)}}, 1e-4);
  // The state is forgotten, so only the noises' own nodes can smooth the density, and they lie along
  // diagonals.
  check_moments(
      scalar_system(R"json({"noises": {"v": 0.5, "w": 0.5}, "next": ["sinh(v + w)"], "Q": 0.25})json"_j),
      {{x_squared, (exp(2) - 1) / 2 + 0.25}}, 1e-4);
  check_moments(scalar_system(R"({"noises": {"w": 1}, "next": ["w > 1 ? x + 4 : x"]})"_j),
                {{x_squared, 1 + 8 * std::erfc(std::sqrt(0.5))}}, 3e-3);
  check_moments(typed(R"json({"noises": {"slip": 0.5}, "next": ["a + slip*b", "b + slip"]})json"_j),
                {{x_squared, 1.5}, {[](double a, double b) { return a * b * b; }, 1}}, 1e-3);
}

TEST_CASE("the grid agrees with many particles under such noise, with gaps") {
  const Run run(R"json({"episodes": 3, "steps": 5, "measures": ["log-likelihood"], "controllers": ["random"],
      "filters": [{"type": "grid", "points": 128}, {"type": "bootstrap", "particles": 50000}], "systems": [
      {"type": "equations", "states": ["x"], "controls": ["u"], "channels": ["near", "far"], "noises": {"w": "0.2*abs(u)"},
       "next": ["0.8*x + sin(u + w)"], "Q": "0.05 + 0.1*x^2", "observe": ["x*u", "x"], "R": {"diagonal": ["0.1 + x^2", "0.3 + u^2"]},
       "available": {"near": "x > 0"}, "detection_probability": 0.7, "prior": 1}]})json"_j);
  CHECK(largest_gap(run.outcomes[0].measures[0].final, run.outcomes[1].measures[0].final) < 0.04);
}

TEST_CASE("channels report when they are available and detected") {
  // A constant with a prior variance of 1 and n observations has the variance 1 / (1 + n).
  const auto mean_count = [](const Json& changes, const std::string& filter) {
    const Run run({{"systems", {scalar_system(changes)}},
                   {"filters", {filter}},
                   {"episodes", 200},
                   {"steps", 9},
                   {"measures", {"covariance-trace"}}});
    double total = 0;
    for (const double variance : run.outcomes[0].measures[0].final) total += 1 / variance - 1;
    return total / 200;
  };
  for (const char* filter : {"ekf", "grid"}) {
    CHECK_NEAR(mean_count(R"json({"available": {"y1": "mod(k, 4) == 0"}})json"_j, filter), 3, 1e-6);
    CHECK_NEAR(mean_count(R"json({"dt": 0.1, "available": "mod(t, 0.3) == 0"})json"_j, filter), 4, 1e-6);
    CHECK_NEAR(mean_count({{"detection_probability", 0.3}}, filter), 3, 4 * std::sqrt(2.1 / 200));
  }
}

TEST_CASE("the negative binomial has its density, draws and information") {
  const Run run(case_named("negative-binomial"));
  CHECK_NEAR(run.mean("grid", "log-likelihood"), -9.830733, 1e-5);
  CHECK_NEAR(last_mean(run, "grid"), 1.055252, 1e-5);

  constexpr int draws = 40000;
  const Rig rig(typed(
      R"({"likelihood": "negative-binomial", "R": null, "observe": ["3*a", "3*a"], "size": [0.5, 20]})"_j));
  Buffer x(2, draws), y(2, draws), roots;
  fill(x.block(), 2);
  Random random(1);
  rig.system->sensor()->draw({}, x.block(), random, y.block());
  rig.system->sensor()->information({}, std::array{0, 1}, x.block().column_range(0, 1), roots);
  for (int c = 0; const double size : {0.5, 20.0}) {
    const auto counts = row_of(y.block(), c);
    const double variance = 6 + 36 / size, none = std::pow(size / (size + 6), size);
    CHECK_NEAR(std::reduce(counts.begin(), counts.end()) / draws, 6, 4 * std::sqrt(variance / draws));
    CHECK_NEAR(static_cast<double>(std::ranges::count(counts, 0)) / draws, none, 4 * std::sqrt(none / draws));
    CHECK_NEAR(square(roots.block()(2 * c++, 0)), 9 / variance, 1e-12);
  }
}

TEST_CASE("noise inside a rotation is linearised about the body's axes") {
  const Rig rig(
      R"json({"type": "equations", "states": ["q"], "rotations": ["q"], "noises": {"w[3]": [1, 2, 3]},
      "next": {"q": "q*rotation(w*dt)"}, "observe": "rotation_vector(q)", "R": {"diagonal": 1}, "prior": {"diagonal": 1}})json"_j);
  CHECK(largest_gap(covariance_at(rig.system->disturbance()->covariance(), {0.5, -1, 2}, {.dt = 2}),
                    std::array{4.0, 0.0, 8.0, 0.0, 0.0, 12.0}) < 1e-12);
}

TEST_CASE("a noise that is no covariance is named") {
  for (const char* filter : {"ekf", "bootstrap", "grid"}) {
    CHECK_CONTAINS(failure_of(scalar_system({{"Q", "x - 9"}}), filter), "Q: x - 9, a variance, is negative");
    CHECK_CONTAINS(failure_of(scalar_system({{"R", "1.5 - k"}}), filter),
                   "R: 1.5 - k, a variance, is negative");
  }
  CHECK_CONTAINS(failure_of(typed(R"({"noises": {"w": "-k"}, "next": ["a", "b + w"]})"_j)),
                 "noises/w: -k, a variance");
  CHECK_CONTAINS(failure_of(typed(R"({"Q": [[1, "k"], ["k", 1]]})"_j)),
                 "Q/1/0: k, which must not make a correlation beyond 1");
  CHECK_CONTAINS(fault_in(R"({"noises": {"w": -1}})"_j), "/noises/w: is a variance");
  CHECK_CONTAINS(fault_in(R"({"noises": {"w": 1}, "observe": ["a + w"]})"_j), "may not depend on the noises");
  CHECK_CONTAINS(
      fault_in(R"({"R": {"weights": [0.5, 0.5], "means": [0, 0], "covariances": ["1 + a^2", 9]}})"_j),
      "only if they are all the same");
  CHECK_CONTAINS(fault_in(R"({"R": {"mean": ["a"], "covariance": 1}})"_j), "/R/mean: may depend only on dt");
  CHECK_CONTAINS(fault_in(R"({"R": null, "scale": 0})"_j), "/scale: must not be 0");
  CHECK_CONTAINS(
      refusal(
          {{"systems", {scalar_system(R"json({"noises": {"w[4]": 1}, "next": ["x*exp(sum(w))"]})json"_j)}},
           {"filters", {"grid"}}}),
      "at most 3 noises that are not additive");
}

TEST_CASE("a variance that an input spoils is reported with that input, and on a log with the line") {
  const Json steered = scalar_system({{"controls", {"u"}}, {"Q", "0.1*u"}}),
             on_log = R"({"filters": ["bootstrap"], "measures": ["log-likelihood"], "replicates": 1})"_j;
  const auto failure_on = [&](const Json& system, const char* inputs, const std::string& log) {
    Json scenario = on_log;
    scenario.update(
        {{"systems", Json::array({system})}, {"data", {{"observations", {"y"}}, {inputs, {"in"}}}}});
    const Run run(scenario, log);
    REQUIRE(!run.outcomes.at(0).failures.empty());
    return run.outcomes[0].failures.begin()->second.detail;
  };
  CHECK_CONTAINS(failure_on(steered, "controls", "y,in\n1,1\n1,-0.25\n1,1\n"), "u = -0.25");

  const std::string exact = failure_on(scalar_system({{"known", {{"accuracy", 1}}}, {"R", "accuracy^2"}}),
                                       "known", "y,in\n1,1\n1,2\n1,0\n1,1\n");
  CHECK_CONTAINS(exact, "line 4: R, which must be positive, gives y1 a variance of 0");
  CHECK_CONTAINS(exact, "accuracy = 0");
  for (const char* variance : {"u^2", "1/u"})
    CHECK_CONTAINS(failure_of(scalar_system({{"controls", {"u"}}, {"R", variance}}), "bootstrap"),
                   R"("observed_at_start": false)");
}

TEST_CASE("0 is a covariance of any size") {
  for (const Json& system :
       {typed({{"Q", 0}}), R"({"type": "linear-gaussian", "F": [[1, 1], [0, 1]], "Q": 0})"_j}) {
    const Covariance noise = Rig(system).system->process_noise(1)[0].covariance;
    CHECK(noise.rows > 1);
    CHECK(are_zero(noise.values));
  }
}

}  // namespace
}  // namespace filterbench::testing
