#include <fmt/format.h>

#include <random>

#include "scenario/document.hpp"
#include "support/typed_systems.hpp"

namespace filterbench::testing {
namespace {

void check_formula(const std::string& text, const std::function<double(double, double)>& exact) {
  CAPTURE(text);
  constexpr double a = 0.6, b = -1.7, h = 1e-6;
  const auto found = linearisation(Rig(typed({{"observe", text}})).system->observation(), 1, {a, b});
  const double size = 1 + abs(found[0]) + abs(found[1]) + abs(found[2]);
  CHECK_NEAR(found[0], exact(a, b), 1e-13 * size);
  CHECK_NEAR(found[1], (exact(a + h, b) - exact(a - h, b)) / (2 * h), 1e-7 * size);
  CHECK_NEAR(found[2], (exact(a, b + h) - exact(a, b - h)) / (2 * h), 1e-7 * size);
}

#define CHECK_FORMULA(text, exact) \
  check_formula(text, []([[maybe_unused]] double a, [[maybe_unused]] double b) -> double { return exact; })

TEST_CASE("formulas and their slopes agree with the C library") {
  using std::pow;
  CHECK_FORMULA("1 - a - b*2/a/4", 1 - a - b * 2 / a / 4);
  CHECK_FORMULA("-a^2 + 2^-b + a**b^2 + b^-3 + 2^3^2",
                -a * a + pow(2, -b) + pow(a, b * b) + pow(b, -3) + 512);
  CHECK_FORMULA("a^1.5 + pow(b, 101)/1e23 + (-1)^floor(b*4) + a^.5",
                pow(a, 1.5) + pow(b, 101) / 1e23 - 1 + sqrt(a));
  CHECK_FORMULA("sin(a)*cos(b) + tan(a*b) + cos(a)", sin(a) * cos(b) + std::tan(a * b) + cos(a));
  CHECK_FORMULA("asin(a) + 2*acos(b/2) + atan(b) + atan2(a, b)",
                std::asin(a) + 2 * std::acos(b / 2) + std::atan(b) + atan2(a, b));
  CHECK_FORMULA("sinh(a) + cosh(b) + tanh(a*b) + sinc(b) + sinc(a/3)",
                std::sinh(a) + std::cosh(b) + tanh(a * b) + sin(b) / b + sin(a / 3) / (a / 3));
  CHECK_FORMULA("exp(b) + log(a) + log2(a) + log10(-b) + hypot(a, b)",
                exp(b) + log(a) + std::log2(a) + std::log10(-b) + std::hypot(a, b));
  CHECK_FORMULA("abs(b)*sign(b) + 10*ceil(b) + 100*round(b) + mod(b, a)", b - 10 - 200 + b + 3 * a);
  CHECK_FORMULA("wrap(3*b) + min(a, b) + 2*max(a, b) + clamp(a, -1, 0.5)", 3 * b + 2 * pi + b + 2 * a + 0.5);
  CHECK_FORMULA("(a < b) + 2*(a >= a) + 4*(a != b && !(b > 0)) + 8*(a == b || b <= -2) + 16*(0 || 3)", 22);
  CHECK_FORMULA("b > 0 ? sqrt(b) : a > 1 ? 0 : if(a, a*b, log(b))", a * b);
}

TEST_CASE("random formulas with shared parts compile to the right code") {
  struct Sample {
    std::string text;
    std::function<double(double, double)> exact;
  };
  std::mt19937 engine(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Sample> parts{{"a", [](double a, double) { return a; }},
                              {"b", [](double, double b) { return b; }},
                              {"dt", [](double, double) { return 1; }},
                              {"0.7", [](double, double) { return 0.7; }}};
    for (int i = 0; i < 14; ++i) {
      const Sample x = parts[parts.size() - 1 - engine() % 2], y = parts[engine() % parts.size()];
      const std::array<Sample, 6> choices{
          Sample{"(" + x.text + "+" + y.text + ")",
                 [=](double a, double b) { return x.exact(a, b) + y.exact(a, b); }},
          {"(" + x.text + "-" + y.text + ")",
           [=](double a, double b) { return x.exact(a, b) - y.exact(a, b); }},
          {"(" + y.text + "-" + x.text + ")",
           [=](double a, double b) { return y.exact(a, b) - x.exact(a, b); }},
          {"(" + x.text + "*" + y.text + ")",
           [=](double a, double b) { return x.exact(a, b) * y.exact(a, b); }},
          {"sin(" + y.text + ")", [=](double a, double b) { return sin(y.exact(a, b)); }},
          {"cos(" + x.text + ")", [=](double a, double b) { return cos(x.exact(a, b)); }}};
      parts.push_back(choices.at(engine() % choices.size()));
    }
    check_formula(parts.back().text, parts.back().exact);
  }
}

TEST_CASE("a mistake is refused with its place and character") {
  CHECK_CONTAINS(fault_in({{"next", {"a", "a + sin(c)"}}}),
                 "/systems/0/next/1: character 9: there is no 'c'");
  CHECK_CONTAINS(fault_in({{"observe", "a + * b"}}),
                 "character 5: expected a number, a name or '('\n    a + * b\n        ^");
  CHECK_CONTAINS(fault_in({{"observe", "2 a"}}), "character 3: expected an operator");
  CHECK_CONTAINS(fault_in({{"observe", "(a + b"}}), "character 7: expected an operator or ')'");
  CHECK_CONTAINS(fault_in({{"observe", ""}}), "character 1: expected a number");
  CHECK_CONTAINS(fault_in({{"observe", "1 + atan2(a)"}}), "character 5: atan2 takes 2 arguments, not 1");
  CHECK_CONTAINS(fault_in({{"observe", "a(b + 1)"}}), "write * to multiply");
  CHECK_CONTAINS(fault_in({{"observe", "a \u2212 b"}}), "character 3: is not plain ASCII");
  CHECK_CONTAINS(fault_in({{"observe", "1e999"}}), "out of range");
  CHECK_CONTAINS(fault_in({{"observe", std::string(5000, '(')}}), "nested over 100 deep");
  CHECK_CONTAINS(fault_in({{"observe", std::string(5000, '-') + "a"}}), "nested over 100 deep");
  CHECK_CONTAINS(fault_in({{"observe", std::string(10001, ' ')}}), "over 10000 characters");
  CHECK_CONTAINS(fault_in(R"({"prior": [[1, 0], [0, "2*a"]]})"_j),
                 "/prior/1/1: character 3: 'a' cannot be used here");
  CHECK_CONTAINS(fault_in(R"({"controls": ["u"], "define": {"v": "u"}, "known": {"w": "v"}})"_j),
                 "may not depend on the controls");
  CHECK_CONTAINS(fault_in(R"({"define": {"p": "q", "q": "1 + p"}})"_j),
                 "character 5: 'p' is defined in terms of itself");
  CHECK_CONTAINS(fault_in(R"({"constants": {"a": 1}})"_j), "/constants/a: 'a' is taken");
  CHECK_CONTAINS(fault_in(R"({"Q": [[1, "2*dt"], ["2*dt", 1]]})"_j), "/Q: is not a covariance");
  CHECK_CONTAINS(fault_in(R"({"R": "1/0"})"_j), "/R: is not a finite number");
  CHECK_CONTAINS(fault_in(R"({"R": 0})"_j), "must be positive definite");
  CHECK_CONTAINS(fault_in(R"({"next": ["a"]})"_j), "has 1 formulas but needs 2");
  CHECK_CONTAINS(fault_in(R"({"drift": ["a", "b"]})"_j), "needs either");
  CHECK_CONTAINS(fault_in(R"({"angles": ["c"]})"_j), "neither a state nor a channel");
}

TEST_CASE("typed systems behave as their compiled twins") {
  const Json twins = Json::parse(host::read_text(SOURCE_DIR "/tests/speed/typed.json"));
  for (const auto& [name, system] : twins.items()) {
    INFO(system.dump());
    Json scenario = R"({"episodes": 40, "steps": 5, "burn_in": 0, "measures": ["mse", "log-likelihood"],
                        "filters": [{"type": "bootstrap", "particles": 300, "threshold": 0}]})"_j;
    if (!system.contains("scale")) scenario["filters"].insert(scenario["filters"].end(), {"ekf", "ukf"});
    Json compiled{{"type", name}};
    if (system.contains("drift") && !system.contains("substeps"))
      compiled["substeps"] = 20;  // as exact as error control
    scenario["systems"] = {compiled, system};
    const Run run(scenario);
    for (std::size_t cell = 0, filters = scenario["filters"].size(); cell < filters; ++cell) {
      for (const int m : {0, 1})
        CHECK(largest_gap(run.outcomes[cell].measures[m].time,
                          run.outcomes[cell + filters].measures[m].time) < 1e-6);
    }
  }
}

TEST_CASE("a turn rate of exactly 0 gives the straight line, in the derivatives too") {
  const Rig rig("coordinated-turn");
  const Map& f = rig.system->transition();
  const auto straight = linearisation(f, 5, {1, 3, 2, 4, 0}, {.dt = 2});
  CHECK(largest_gap(std::span(straight).first(5), std::array{7.0, 3.0, 10.0, 4.0, 0.0}) == 0);
  const std::array by_rate{straight[9], straight[14], straight[19], straight[24]};
  CHECK(largest_gap(by_rate, std::array{-8.0, -8.0, 6.0, 6.0}) <
        1e-14);  // (-vy, vx) dt^2 / 2 and (-vy, vx) dt
  for (const double w : {0.2499, 0.2501, -3.0})
    CHECK_NEAR(linearisation(f, 5, {1, 3, 2, 4, w}, {.dt = 2})[0],
               1 + (3 * sin(2 * w) - 4 * (1 - cos(2 * w))) / w, 1e-14);
}

TEST_CASE("even functions of a root are smooth where it is 0") {
  struct Even {
    const char* text;
    double value, slope;  // at r = 0, the second by r^2
    double (*exact)(double);
  };
  for (const Even& even :
       {Even{"cos(r)", 1, -0.5, [](double r) { return cos(r); }},
        {"r^2", 0, 1, [](double r) { return r * r; }},
        {"sinc(r*dt/2)", 1, -1.0 / 24, [](double r) { return sin(r / 2) / (r / 2); }},
        {"cosh(3*r)", 1, 4.5, [](double r) { return std::cosh(3 * r); }},
        {"sinh(r)/r", 1, 1.0 / 6, [](double r) { return std::sinh(r) / r; }},
        {"2/r*sin(r/2)", 1, -1.0 / 24, [](double r) { return 2 / r * sin(r / 2); }},
        {"tan(r)/r", 1, 1.0 / 3, [](double r) { return std::tan(r) / r; }},
        {"(cos(r) - 1)/r^2", -0.5, 1.0 / 24, [](double r) { return (cos(r) - 1) / r / r; }},
        {"(r - sin(r))/r^3", 1.0 / 6, -1.0 / 120, [](double r) { return (r - sin(r)) / r / r / r; }}}) {
    INFO(std::string(even.text));
    const auto rig = [&](const char* root) {
      return Rig(typed({{"define", {{"r", root}}}, {"observe", even.text}}));
    };
    const Rig line = rig("sqrt(a)"), plane = rig("hypot(a, b)");
    const Map& h = plane.system->observation();
    CHECK(largest_gap(linearisation(line.system->observation(), 1, {0, 0}),
                      std::array{even.value, even.slope, 0.0}) < 1e-15);
    CHECK(std::isnan(linearisation(line.system->observation(), 1, {-0.01, 0})[0]));
    CHECK(largest_gap(linearisation(h, 1, {0, 0}), std::array{even.value, 0.0, 0.0}) < 1e-15);
    for (const double r : {0.08, 0.24, 0.26, 1.2}) {
      const auto found = linearisation(h, 1, {0.6 * r, 0.8 * r});
      CHECK_NEAR(found[0], even.exact(r), 1e-12);
      CHECK_NEAR(found[1], 0.6 * (even.exact(r + 1e-5) - even.exact(r - 1e-5)) / 2e-5, 1e-7);
    }
    Buffer x(2, 1), out(3, 1);
    const Block origin = x.tracked(), result = out.tracked();
    result.adjoints()(1, 0) = 1;
    h.pull_back({}, origin, result.row_range(0, 1), result.row_range(1, 2));
    CHECK_NEAR(origin.adjoints()(0, 0), 2 * even.slope, 1e-15);
  }
  for (const char* text : {"hypot(a, b)", "atan2(b, a)", "sin(hypot(a, b))", "a/hypot(a, b)"})
    CHECK(std::isnan(linearisation(Rig(typed({{"observe", text}})).system->observation(), 1, {0, 0})[1]));
}

TEST_CASE("maps name their formulas") {
  const Rig discrete(typed(R"json({"observe": ["hypot(a,b)"]})json"_j));
  CHECK(discrete.system->observation().formula(0) == "observe/0: hypot(a,b)");
  CHECK(discrete.system->transition().formula(1) == "next/1: b");
  CHECK(Rig(typed(R"({"next": null, "drift": ["b", "-a"]})"_j)).system->transition().formula(1) ==
        "drift/1: -a");
}

TEST_CASE("a typed system may say how it is scored") {
  const Rig rig(typed(R"({"scored_states": ["b"], "error_measure": "crps"})"_j));
  CHECK(rig.system->description().scored_states == std::vector<std::string>{"b"});
  CHECK(rig.system->description().error_measure == "crps");
  CHECK_CONTAINS(fault_in(R"({"scored_states": ["a", "c"]})"_j), "/scored_states/1: 'c' is not a state");
  CHECK_CONTAINS(fault_in(R"({"scored_states": ["a", "a"]})"_j), "/scored_states/1: 'a' is named twice");
  CHECK_CONTAINS(fault_in(R"({"error_measure": "nll"})"_j), "/error_measure");
}

TEST_CASE("a drift is integrated over each row's own interval, and linear noise exactly") {
  // Ornstein-Uhlenbeck with a forcing: the mean is 2 e^-t + t - 1, and the variance 4 (1 - e^-2t) / 2.
  const Json system =
      R"({"type": "equations", "states": ["x"], "drift": ["t - x"], "diffusion": [2], "dt": 0.1, "substeps": 10,
                          "observe": ["x"], "R": 1, "prior": {"mean": [1], "covariance": [[0]]}})"_j;
  const Run run({{"systems", {system}},
                 {"filters", {"ekf"}},
                 {"measures", {"log-likelihood"}},
                 {"data", R"({"observations": ["y"], "time": "t"})"_j}},
                "t,y\n0,0\n0.1,\n0.1,\n5,\n");
  const host::Trace& trace = run.outcome("ekf").traces.at(0);
  for (int k = 1; k < 4; ++k) {
    const double t = trace.times[k];
    CHECK_NEAR(trace.mean.block()(0, k), 2 * exp(-t) + t - 1, 1e-10);
    CHECK_NEAR(square(trace.sd.block()(0, k)), 2 * (1 - exp(-2 * t)), 1e-10);
  }
  const Rig cruise(typed(R"({"next": null, "Q": null, "drift": ["b", 0], "intensity": [[0, 0], [0, 2]]})"_j));
  CHECK(largest_gap(cruise.system->process_noise(3)[0].covariance.dense().values,
                    std::array{18.0, 9.0, 9.0, 6.0}) < 1e-13);
}

TEST_CASE("constants can be swept, may shadow built-in names, and reach the noises and the prior") {
  const Run run(
      R"json({"episodes": 1, "steps": 1, "filters": ["gsf"], "measures": ["covariance-trace"], "systems": [
      {"type": "equations", "label": "s", "states": ["x"], "constants": {"double": "2*k", "k": {"sweep": [1, 3]}}, "dt": 0.5,
       "next": ["x"], "observe": [0], "R": 1, "prior": "k^2",
       "Q": {"weights": ["dt", "1 - dt"], "means": ["k", "-k"], "covariances": ["double*dt", 0]}}]})json"_j);
  CHECK_NEAR(run.mean("s[constants.k=1]", "covariance-trace"), 1 + 1 + 0.5, 1e-12);
  CHECK_NEAR(run.mean("s[constants.k=3]", "covariance-trace"), 9 + 9 + 1.5, 1e-12);
}

TEST_CASE("known inputs come from their formulas or from the log") {
  Json scenario = R"({"episodes": 1, "steps": 3, "filters": ["ekf"], "measures": ["mse"]})"_j;
  scenario["systems"] = Json::array(
      {typed(R"({"known": {"offset": "10*k + t"}, "dt": 2, "observe": ["a + offset"], "R": 1e-12})"_j)});
  const Run simulated(scenario);
  const host::Trace& trace = simulated.outcome("ekf").traces.at(0);
  CHECK_NEAR(trace.observations.block()(0, 3) - trace.truth.block()(0, 3), 36, 1e-4);
  scenario["data"] = R"({"observations": ["y"], "known": ["o"], "truth": {"a": "a"}})"_j;
  CHECK(Run(scenario, "y,o,a\n7,5,2\n3,1,2\n").mean("ekf", "mse") < 1e-18);
}

TEST_CASE("other likelihoods have their densities, and their draws follow them") {
  struct Law {
    const char* keys;
    double at_three, entropy;  // log p(3), and the mean of -log p(y)
  };
  for (const Law& law : {Law{R"({"scale": [2]})", -0.5 * log(8 * pi) - 0.125, 0.5 * log(8 * pi) + 0.5},
                         {R"({"likelihood": "laplace", "scale": [2]})", -log(4) - 0.5, 1 + log(4)},
                         {R"({"likelihood": "student-t", "degrees_of_freedom": 1, "scale": [2]})",
                          -log(2.5 * pi), log(8 * pi)},
                         {R"({"likelihood": "poisson"})", log(8.0 / 6) - 2, 1.7048826}}) {
    INFO(std::string(law.keys));
    Json system = typed(R"({"observe": [2], "R": null})"_j);
    system.update(Json::parse(law.keys));
    Json scenario =
        R"({"episodes": 20000, "steps": 0, "filters": [{"type": "bootstrap", "particles": 2}], "measures": ["log-likelihood"]})"_j;
    scenario["systems"] = Json::array({system});
    const Run run(scenario);
    CHECK_NEAR(-run.mean("bootstrap", "log-likelihood"), law.entropy,
               4 * run.row("bootstrap", "log-likelihood").standard_error);
    scenario["data"]["observations"] = {"y"};
    CHECK_NEAR(Run(scenario, "y\n3").mean("bootstrap", "log-likelihood"), law.at_three, 1e-13);
  }
  for (const char* filter : {"ekf", "gsf", "ukf", "enkf"})
    CHECK_CONTAINS(refusal({{"systems", {"stochastic-volatility"}}, {"filters", {filter}}}),
                   "use bootstrap, grid or fpf");
  const Run run(
      R"({"episodes": 8, "steps": 20, "systems": ["stochastic-volatility"], "filters": ["fpf"], "referee": "grid", "measures": ["wasserstein"]})"_j);
  CHECK(run.mean("fpf", "wasserstein", "time") < 0.06);
}

}  // namespace
}  // namespace filterbench::testing
