#include <set>

#include "filterbench/controller.hpp"
#include "support/estimators.hpp"

namespace filterbench::testing {
namespace {

Json sigma_point_filters() {
  return R"(["ukf", "ckf", "gauss-hermite", {"type": "gsf", "filter": "ckf"}])"_j;
}

TEST_CASE("sigma points of a wide heading do not wrap") {
  const Run run(case_named("wide-heading-first-fix", {{"filters", sigma_point_filters()}}));
  for (const host::Outcome& outcome : run.outcomes) {
    CHECK_NEAR(outcome.traces.at(0).mean.block()(0, 0), 0.99697, 1e-5);
    CHECK_NEAR(outcome.traces.at(0).sd.block()(0, 0), 0.09985, 1e-5);
  }
}

TEST_CASE("whatever the slope and period, they give what they give for the same system without angles") {
  const auto last_belief = [](const std::string& next, const std::string& seen, double period,
                              const Json& filter) {
    Json system =
        R"({"type": "equations", "states": ["h", "b"], "channels": ["y"], "Q": [[0.01, 0], [0, 0.01]], "R": 0.01,
                      "prior": [[6, 0], [0, 30]]})"_j;
    system.update({{"next", {next, "b"}}, {"observe", {seen}}});
    if (period > 0) {
      const std::string turns = std::to_string(period);
      system.update({{"next", {"wrap(" + next + ")", "b"}},
                     {"observe", {"mod(" + seen + ", " + turns + ")"}},
                     {"angles", {"h", "y"}},
                     {"periods", {2 * pi, period}}});
    }
    DrivenFilter driven(system, filter);
    driven.predict();
    driven.update({0.3});
    const ConstBlock data = driven.belief().mixture.data;
    return std::array{data(1, 0), data(2, 0), data(3, 0), data(4, 0), data(5, 0)};
  };
  for (const Json& filter : sigma_point_filters()) {
    for (const std::string next : {"h", "-h", "h + b", "2*h + sin(b)"}) {
      for (const std::string seen : {"-h", "2*h", "h + b", "h + 0.3*sin(h) - b"}) {
        INFO(filter.dump(), " ", next, " ", seen);
        CHECK(largest_gap(last_belief(next, seen, 3, filter), last_belief(next, seen, 0, filter)) < 1e-9);
      }
    }
  }
}

TEST_CASE("a bearing is not unwrapped along its tangent, however near the sensor") {
  Json system =
      R"json({"type": "equations", "states": ["x", "y"], "next": ["x", "y"], "observe": ["atan2(y, x)"], "R": 0.01,
      "Q": [[0, 0], [0, 0]], "prior": {"mean": [1, 0], "covariance": [[0.01, 0], [0, 100]]}})json"_j;
  const double plain = DrivenFilter(system, "ckf").update({0.5});
  system["angles"] = {"y1"};
  CHECK_NEAR(DrivenFilter(system, "ckf").update({0.5}), plain, 1e-12);
}

TEST_CASE("inflation multiplies the propagated covariance, per unit of time") {
  for (const char* type : {"ekf", "ukf", "ckf", "gauss-hermite", "gsf"}) {
    DrivenFilter driven(scalar_system({{"next", {"3*x"}}, {"Q", 5}}), {{"type", type}, {"inflation", 4}});
    driven.predict(0.5);
    CHECK_NEAR(driven.belief().mixture.factors()(0, 0), 2 * 9 + 5, 1e-12);
  }
  const Run run(
      R"({"episodes": 16, "systems": ["lorenz96"], "filters": [{"type": "ekf", "inflation": 10}], "measures": ["spatial-rmse"]})"_j);
  CHECK_NEAR(run.mean("ekf", "spatial-rmse", "time"), 0.221, 0.005);
}

TEST_CASE("pull-backs are right through inflation and unwrapped sigma points") {
  const Rig rig(
      R"json({"type": "equations", "states": ["h", "b"], "angles": ["h", "y1"], "next": ["wrap(2*h + sin(b))", "b*cos(h)"],
      "observe": ["wrap(b + sin(h) - h)"], "Q": [[0.01, 0], [0, 0.01]], "R": 0.1, "prior": {"mean": [1, 2], "covariance": [[6, 1], [1, 9]]}})json"_j);
  for (const char* type : {"ekf", "ukf", "ckf"}) {
    for (const bool predicting : {true, false}) {
      const auto filter = rig.build<Filter>(host::Kind::filter, {{"type", type}, {"inflation", 3}});
      filter->start(1, Random(1));
      Buffer stored, result, y(1, 1), unused(1, 1);
      Mixture before = filter->belief().mixture;
      stored.assign(before.data);
      before.data = stored.tracked();
      const std::array present{0};
      const auto cost = [&] {
        filter->adopt({Form::mixture, 1, before});
        predicting ? filter->predict({}, Random(1))
                   : filter->update({}, {y.block(), present}, Random(1), unused.block());
        const ConstBlock after = result.assign(filter->belief().mixture.data);
        return after(1, 0) + after(2, 0) + after(3, 0) + after(4, 0) + after(5, 0);
      };
      cost();
      const Mixture after{result.tracked(), 2, before.width};
      for (int row = 1; row <= 5; ++row) after.data.adjoints()(row, 0) = 1;
      predicting ? filter->pull_back_predict({}, before, after)
                 : filter->pull_back_update({}, {y.block(), present}, before, after);
      for (int row = 1; row <= 5; ++row) {
        const double middle = std::exchange(before.data(row, 0), before.data(row, 0) + 1e-6), above = cost();
        before.data(row, 0) = middle - 1e-6;
        CHECK_NEAR(before.data.adjoints()(row, 0), (above - cost()) / 2e-6, 1e-6);
        before.data(row, 0) = middle;
      }
    }
  }
}

TEST_CASE("without process noise the default bootstrap filter follows Lorenz's systems") {
  const Run run(
      case_named("lorenz-defaults", R"({"filters": ["bootstrap"], "measures": ["spatial-rmse"]})"_j));
  CHECK(run.mean("bootstrap", "spatial-rmse", "time") <= 0.35);
  const Run large(
      R"({"episodes": 2, "steps": 100, "systems": ["lorenz96"], "filters": ["bootstrap"], "measures": ["mse"]})"_j);
  CHECK(large.row("bootstrap", "mse").failed == 0);
}

TEST_CASE("its default keeps narrow modes and rings as near to the grid as no regularisation does") {
  const Run run(
      R"json({"episodes": 60, "steps": 12, "measures": ["wasserstein"], "referee": "grid", "controllers": ["random"],
      "filters": ["bootstrap", {"type": "bootstrap", "label": "plain", "jitter": 0}],
      "systems": [{"type": "bimodal-parameter", "dt": 0.3}, {"type": "circle-localization", "process_sd": 0}, {"type": "bearing-only", "process_sd": 0},
      {"type": "equations", "states": ["x", "y"], "next": ["x", "y"], "observe": ["hypot(x - 0.03*k, y)"], "R": 0.05,
       "Q": [[0, 0], [0, 0]], "prior": [[2, 0], [0, 2]]}]})json"_j);
  const auto distance = [&](std::size_t cell) {
    const auto& scores = run.outcomes[cell].measures[0].final;
    return std::reduce(scores.begin(), scores.end());
  };
  for (std::size_t cell = 0; cell < run.outcomes.size(); cell += 2)
    CHECK(distance(cell) < 1.15 * distance(cell + 1));
}

TEST_CASE("a regularised episode does not depend on its batch") {
  Json scenario = R"({"episodes": 40, "steps": 30, "burn_in": 0, "systems": ["lorenz63"], "measures": ["mse"],
                      "filters": [{"type": "bootstrap", "particles": 30}]})"_j;
  const Run many(scenario, "", 2);
  scenario["episodes"] = 19;
  const Run few(scenario, "", 1);
  CHECK(largest_gap(std::span(many.outcomes[0].measures[0].time).first(19),
                    few.outcomes[0].measures[0].time) == 0);
}

TEST_CASE("it leaves alone a definite noise, an explicit jitter and a state that is known") {
  const auto cloud_after = [](const Json& system, const Json& filter) {
    DrivenFilter driven(system, filter);
    driven.update({3});
    driven.predict();
    const auto first = row_of(driven.points().x, 0);
    return std::set(first.begin(), first.end());
  };
  const Json plain = R"({"type": "bootstrap", "jitter": 0})"_j;
  CHECK(cloud_after("linear-gaussian", "bootstrap") == cloud_after("linear-gaussian", plain));
  CHECK(cloud_after(scalar_system({{"Q", 0}}), "bootstrap").size() == 1000);
  CHECK(cloud_after(scalar_system({{"Q", 0}}), plain).size() < 500);
  const Json known =
      R"({"type": "linear-gaussian", "F": [[1, 0], [0, 1]], "H": [[0, 1]], "Q": [[0, 0], [0, 1]],
                         "prior": {"mean": [0.7, 0], "covariance": [[0, 0], [0, 1]]}})"_j;
  CHECK(cloud_after(known, "bootstrap") == std::set{0.7});
}

TEST_CASE("a controller whose criterion is not finite fails with the cause") {
  const Run run(case_named("greedy-silent-nan", {{"episodes", 8}}));
  CHECK_CONTAINS(run.outcome("greedy-entropy").error, "the measure renyi2 is not finite");
  CHECK_CONTAINS(run.outcome("greedy-entropy").error, R"("states")");
  CHECK(run.outcome("heuristic").error.empty());
}

TEST_CASE("but a belief that is not finite fails only its own episode") {
  const Json system = scalar_system(R"json({"controls": ["u"], "next": ["x + u"], "Q": 0.1})json"_j);
  const Rig rig(system);
  for (const char* filter : {"ekf", "bootstrap", "grid"}) {
    DrivenFilter driven(system, filter, 2);
    driven.update({not_a_number, 1});
    for (const char* controller : {"heuristic", "greedy-entropy"}) {
      Buffer controls(1, 2);
      CHECK_NOTHROW(rig.build<Controller>(host::Kind::controller, controller)
                        ->decide({}, driven.belief(), Random(1), controls.block()));
    }
  }
}

TEST_CASE("the extended Kalman filter is finite at a rate of zero") {
  const Run run(case_named("zero-rate", {{"measures", {"mse"}}}));
  CHECK_NEAR(run.mean("ekf", "mse") / run.mean("ukf", "mse"), 1, 0.02);
}

}  // namespace
}  // namespace filterbench::testing
