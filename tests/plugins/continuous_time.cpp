#include "support/moments.hpp"
#include "support/typed_systems.hpp"

namespace filterbench::testing {
namespace {

/// dx = drift dt + diffusion dW, from x = mean +- 0.1.
Json scalar_diffusion(const std::string& drift, const Json& diffusion, double mean = 0) {
  return {{"type", "equations"},
          {"states", {"x"}},
          {"drift", {drift}},
          {"diffusion", {diffusion}},
          {"observe", {"x"}},
          {"R", 1},
          {"prior", {{"mean", {mean}}, {"covariance", 0.01}}}};
}

/// The states x and y, from 0 +- 0.1.
Json plane_diffusion(const Json& keys) {
  Json system =
      R"({"type": "equations", "states": ["x", "y"], "observe": ["x"], "R": 1, "prior": {"diagonal": 0.01}})"_j;
  system.update(keys);
  return system;
}

TEST_CASE("a linear drift is exact however fast it is") {
  CHECK_NEAR(Run(case_named("fast-drift-one-substep")).mean("ekf", "log-likelihood"), -2.279543, 1e-6);
  const Run run(case_named("drift-one-step", {{"episodes", 2}}));
  for (std::size_t cell = 0; const double trace : {0.1994, 0.1665, 0.1428, 0.0388})
    CHECK_NEAR(run.outcomes.at(cell++).measures[1].final[0], trace, 6e-5);

  const Rig stiff(plane_diffusion(R"json({"drift": ["1e6*(y - x)", "3 - y"], "diffusion": [0, 1]})json"_j));
  CHECK(stiff.system->disturbance() == nullptr);
  const double decay = exp(-0.7), lag = 1e6 / (1e6 - 1);
  CHECK(largest_gap(linearisation(stiff.system->transition(), 2, {5, 1}, {.dt = 0.7}),
                    std::array{3 - 2 * lag * decay, 3 - 2 * decay, 0.0, lag * decay, 0.0, decay}) < 1e-8);
}

TEST_CASE("error control follows a nonlinear drift, and its Jacobian and covariance at a fixed point") {
  const Rig logistic(scalar_diffusion("6*x*(1 - x)", 0.5));
  for (const double x : {0.0, 0.001, 0.4, 1.0, 30.0}) {
    const double growth = exp(6), below = 1 + x * (growth - 1);
    const auto found = linearisation(logistic.system->transition(), 1, {x});
    CHECK_NEAR(found[0], x * growth / below, 1e-5);
    CHECK_NEAR(found[1], growth / square(below), 2e-5 * found[1] + 1e-6);
  }
  const CovarianceMap carried = logistic.system->disturbance()->covariance();
  CHECK_NEAR(covariance_at(carried, {1})[0], 0.25 * (1 - exp(-12)) / 12, 1e-7);
  CHECK_NEAR(covariance_at(carried, {0})[0] / (0.25 * (exp(12) - 1) / 12), 1, 1e-4);

  // The fast state has no noise of its own, and rests.
  const Rig follower(plane_diffusion(R"json({"drift": ["200*(sin(y) - x)", 0], "diffusion": [0, 1]})json"_j));
  CHECK(largest_gap(covariance_at(follower.system->disturbance()->covariance(), {0, 0}),
                    std::array{1 - 1.5 / 200, 1 - 1.0 / 200, 1.0}) < 1e-5);
}

TEST_CASE("typed Lorenz-96 has the flow and the Jacobian of the compiled one in fine substeps") {
  constexpr int n = 40;
  const Rig fine(Json{{"type", "lorenz96"}, {"substeps", 50}});
  const Rig typed_ring(
      R"json({"type": "equations", "states": ["x[40]"], "dt": 0.05, "observe": "x", "R": {"diagonal": 1},
      "drift": {"x[i]": "(x[i+1] - x[i-2])*x[i-1] - x[i] + 8"}, "Q": 0, "prior": {"diagonal": 0.001}})json"_j);
  std::vector<double> x(n);
  x[0] = 1;
  for (int step = 0; step < 120; ++step) {
    const auto exact = linearisation(fine.system->transition(), n, x, {.dt = 0.05});
    if (step >= 100)
      CHECK(largest_gap(linearisation(typed_ring.system->transition(), n, x, {.dt = 0.05}), exact) < 5e-5);
    x.assign(exact.begin(), exact.begin() + n);
  }
}

TEST_CASE("the few columns that need more steps keep their own controls") {
  Json system = scalar_diffusion("-u*x^2", 0);
  system["controls"] = {"u"};
  Buffer x(1, 120), u(1, 32), next(1, 120);
  fill(x.block(), 1e-3);
  for (int e = 0; e < 32; ++e) u.block()(0, e) = 1 + e;
  x.block()(0, 55) = x.block()(0, 119) = 5;
  Rig(system).system->transition().evaluate({.controls = u.block()}, x.block(), next.block(), {});
  for (int c = 0; c < 120; ++c) CHECK_NEAR(next.block()(0, c), 1 / (1 / x.block()(0, c) + 1 + c % 32), 1e-6);
}

TEST_CASE("a drift may jump, in time or along the state") {
  const auto after_one = [](const std::string& drift, double x) {
    return linearisation(Rig(scalar_diffusion(drift, 0)).system->transition(), 1, {x})[0];
  };
  CHECK_NEAR(after_one("t < 0.3 ? 0 : 1e6", 0), 7e5, 1);
  CHECK_NEAR(after_one("t < 1 ? 2 : -50", 0), 2, 1e-3);
  CHECK_NEAR(after_one("x < 1 ? 4 : 1", 0), 1.75, 1e-3);
  CHECK_NEAR(after_one("0.5 - 2*sign(x)", 0.3), 0, 2e-3);
}

TEST_CASE("noise that meets no state on its way is additive") {
  const Rig turning(plane_diffusion(R"json({"drift": ["cos(y)", "y^2"], "diffusion": [2, 0]})json"_j));
  CHECK(turning.system->disturbance() == nullptr);
  CHECK(turning.system->process_noise(0.5)[0].covariance(0, 0) == 2);

  Json steered = scalar_diffusion("-u*x", "u*exp(t)");
  steered["controls"] = {"u"};
  const Rig rig(steered);
  Buffer u(1, 1);
  fill(u.block(), 3);
  REQUIRE(rig.system->disturbance() == nullptr);
  CHECK(!rig.system->process_covariance().depends_on_state);
  CHECK_NEAR(covariance_at(rig.system->process_covariance(), {7}, {.time = 1, .controls = u.block()})[0] /
                 (9 * (exp(4) - exp(-4)) / 8),
             1, 1e-5);
}

TEST_CASE("paths and the grid have the moments of diffusions with additive noise") {
  const auto x_squared = [](double x, double) { return x * x; };
  // The stationary laws are exp(-x^4 / 2) and exp(-4 |x|), and the first drift has no slope where it starts.
  check_moments(scalar_diffusion("-9*x^3", 3),
                {{x_squared, std::sqrt(2) * std::tgamma(0.75) / std::tgamma(0.25)}}, 0.005, 20000);
  check_moments(scalar_diffusion("-4*sign(x)", std::sqrt(2)), {{x_squared, 0.125}}, 0.01, 2000);
  // The integral of (y + W)^2.
  check_moments(plane_diffusion(R"({"drift": ["y^2", 0], "diffusion": [0, 1]})"_j),
                {{[](double x, double) { return x; }, 0.51},
                 {[](double x, double) { return square(x - 0.51); }, 0.01 + 1.0 / 3 + 0.04 / 3 + 2e-4}},
                0.005);
}

TEST_CASE("so they do with noise that depends on the state, in Ito's sense") {
  const auto x_itself = [](double x, double) { return x; };
  const auto x_squared = [](double x, double) { return x * x; };
  check_moments(scalar_diffusion("0.2*x", "0.5*x", 1),
                {{x_itself, exp(0.2)},
                 {x_squared, 1.01 * exp(0.65)},
                 {[](double x, double) { return x * x * x; }, 1.03 * exp(1.35)}},
                0.005);
  // Cox, Ingersoll and Ross's process, some of whose steps cross 0.
  check_moments(scalar_diffusion("2*(1 - x)", "1.5*sqrt(x)", 1),
                {{x_itself, 1}, {x_squared, 1 + 0.01 * exp(-4) + 2.25 / 4 * (1 - exp(-4))}}, 0.005);
  // Below Feller's condition, where the paths spend long at 0.
  Json sticky = scalar_diffusion("0.5*(0.04 - x)", "0.5*sqrt(x)", 0.04);
  sticky["prior"]["covariance"] = 1e-12;
  DrivenFilter paths(sticky, {{"type", "bootstrap"}, {"particles", 20000}});
  paths.predict();
  CHECK_NEAR(paths.expectation(std::identity()), 0.04, 0.002);
  CHECK_NEAR(paths.expectation([](double x) { return square(x - 0.04); }), 0.01 * (1 - exp(-1)), 0.0009);
  // G has a period near the reach of an interval's noise. The moments solve the Fokker-Planck equation, by
  // Fourier modes.
  Json wavy = scalar_diffusion("-3*sin(x)", "1 + 0.5*cos(2*x)", 2.5);
  wavy["prior"]["covariance"] = 0.04;
  check_moments(wavy, {{x_itself, 0.87423}, {[](double x, double) { return square(x - 0.87423); }, 2.74837}},
                0.005);
  // Two noises that do not commute.
  check_moments(
      plane_diffusion(R"({"drift": [0, 0], "diffusion": ["y + 3", 1], "prior": {"diagonal": 0.25}})"_j),
      {{x_squared, 0.25 + 9.25 + 0.5}, {[](double x, double y) { return x * x * y; }, 6 * 0.75}}, 0.005);
  // Molecules that turn from x into y, with one noise for both.
  check_moments(plane_diffusion(R"({"drift": ["-x", "x"], "intensity": [["x", "-x"], ["-x", "x"]],
                                    "prior": {"mean": [100, 0], "covariance": {"diagonal": 4}}})"_j),
                {{[](double x, double) { return square(x - 100 * exp(-1)); },
                  4 * exp(-2) + 100 * exp(-1) * (1 - exp(-1))},
                 {[](double x, double y) { return square(x + y - 100); }, 8}},
                0.005);
}

TEST_CASE(
    "the grid keeps the moments of a density with a pole, on few nodes, and says that it is unresolved") {
  Json sticky = scalar_diffusion("0.5*(0.04 - x)", "0.5*sqrt(x)", 0.04);
  sticky["prior"]["covariance"] = 1e-6;
  DrivenFilter grid(sticky, "grid");
  grid.predict();
  CHECK(grid.points().x.columns <= 1024);
  CHECK(!grid.points().resolved);
  CHECK_NEAR(grid.expectation(std::identity()) / 0.04, 1, 0.015);
  CHECK_NEAR(grid.expectation([](double x) { return square(x - 0.04); }) / (0.01 * (1 - exp(-1))), 1, 0.015);
}

TEST_CASE("paths that start where their noise vanishes take few more substeps than others") {
  const Rig rig(scalar_diffusion("0.5*(0.04 - x)", "0.5*sqrt(x)", 0.04));
  Buffer x(1, 64);
  for (int c = 0; c < 64; ++c) x.block()(0, c) = 1e-4 * (c - 32);
  CHECK(rig.system->disturbance()->substeps({}, x.block()).size() < 200);  // four for each panel
}

TEST_CASE("the double well has the error that the Fokker-Planck equation gives") {
  for (const Json& substeps : {Json(50), Json()}) {
    Json scenario = case_named("double-well",
                               {{"episodes", 24}, {"steps", 25}, {"measures", {"mse", "covariance-trace"}}});
    scenario["systems"][0].merge_patch({{"substeps", substeps}});
    const Run run(scenario);
    CHECK_NEAR(run.mean("grid", "covariance-trace", "time"), 0.0155, 0.05 * 0.0155);
    CHECK_NEAR(run.mean("grid", "mse", "time"), 0.0155, 3 * run.row("grid", "mse", "time").standard_error);
  }
}

TEST_CASE("a column's path does not depend on its neighbours") {
  const Rig rig(plane_diffusion(R"json({"drift": ["y", "-x^3 + sin(t)"], "diffusion": ["0.1*y", 1]})json"_j));
  const auto column_150 = [&](int first, int columns, double others) {
    Buffer x(2, columns), out(12, columns);
    const Block all = out.block();
    fill(x.block(), others);
    x.block()(0, 150 - first) = x.block()(1, 150 - first) = 0.5;
    x.block()(0, 151 - first) = not_a_number;
    Random random = Random(3).at(first, 0);
    rig.system->disturbance()->draw({}, x.block(), random, all.row_range(0, 2));
    random.normal(all.row_range(2, 1));
    rig.system->transition().evaluate({}, x.block(), all.row_range(3, 2), all.row_range(5, 4));
    rig.system->disturbance()->covariance().map->evaluate({}, x.block(), all.row_range(9, 3), {});
    std::vector<double> numbers;
    for (int i = 0; i < all.rows; ++i) numbers.push_back(all(i, 150 - first));
    return numbers;
  };
  CHECK(largest_gap(column_150(0, 200, 9), column_150(147, 5, 0)) == 0);
}

TEST_CASE("a rotation turns at its drift, and its noise is about its own axes") {
  Json system = R"json({"type": "equations", "states": ["q"], "rotations": ["q"], "drift": {"q": [0, 0, 2]},
      "diffusion": {"q": [0.1, 0, 0]}, "observe": "rotation_vector(q)", "R": {"diagonal": 1}, "prior": {"diagonal": 0.01}})json"_j;
  const Rig spinning(system);
  CHECK_NEAR(linearisation(spinning.system->transition(), 3, {0, 0, 2})[2], 4 - 2 * pi, 1e-9);
  // Noise about x, a time s ago, now lies along (cos 2s, -sin 2s, 0).
  CHECK(largest_gap(covariance_at(spinning.system->disturbance()->covariance(), {0.5, -1, 2}),
                    std::array{0.01 * (0.5 + sin(4) / 8), -0.01 * square(sin(2)) / 4,
                               0.01 * (0.5 - sin(4) / 8), 0.0, 0.0, 0.0}) < 1e-7);

  system["diffusion"] = 0.5;
  constexpr int draws = 20000;
  Buffer x(3, draws), next(3, draws);
  Random random(1);
  Rig(system).system->disturbance()->draw({}, x.block(), random, next.block());
  double trace = 0;
  for (int i = 0; i < draws; ++i)
    trace += 1 + 2 * cos(std::hypot(next.block()(0, i), next.block()(1, i), next.block()(2, i)));
  CHECK_NEAR(trace / draws, (1 + 2 * cos(2)) * exp(-0.25), 0.025);
}

TEST_CASE("a drift that explodes or is too stiff fails, and says so") {
  for (const char* drift : {"1 + 9*x^2", "-1e9*sin(x)"}) {
    for (const auto& [diffusion, filter] : {std::pair(0.0, "ekf"), {0.1, "ekf"}, {0.1, "grid"}})
      CHECK_CONTAINS(failure_of(scalar_diffusion(drift, diffusion), filter),
                     std::string("drift/0: ") + drift + " explodes, or is too stiff");
  }
  CHECK_CONTAINS(failure_of(scalar_diffusion("-sin(x)", "exp(x^2)", 2), "bootstrap"),
                 "diffusion/0: exp(x^2) makes x explode");
  CHECK_CONTAINS(fault_in(R"({"next": null, "Q": null, "drift": ["a", "b"], "diffusion": ["dt", 0]})"_j),
                 "may not depend on dt");
  CHECK_CONTAINS(
      fault_in(
          R"({"next": null, "Q": null, "drift": ["a", "b"], "intensity": {"diagonal": [1, "a - 1"]}})"_j),
      "/intensity/diagonal/1: makes a variance that is negative");
}

}  // namespace
}  // namespace filterbench::testing
