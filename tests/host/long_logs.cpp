// What a log costs, and how the gate judges one.
#include "gate/gate.hpp"
#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

/// A random walk with unit noises, seen twice a second. A second sensor reports in every 50th row.
std::string wandering_log(int rows, int seed = 1) {
  Buffer noise(3, rows);
  Random(seed).normal(noise.block());
  std::string text = "t,x,y,rare\n";
  double x = 0;
  for (int k = 0; k < rows; x += noise.block()(0, k++)) {
    text += fmt::format("{},{},{},{}\n", 0.5 * k, x, x + noise.block()(1, k),
                        k % 50 == 7 ? std::to_string(x + noise.block()(2, k)) : "");
  }
  return text;
}

Json wanderer(const Json& model = Json()) {
  Json scenario = R"({"filters": [{"type": "ekf"}], "measures": ["rmse", "log-likelihood"],
      "systems": [{"type": "equations", "states": ["x"], "next": ["x"], "observe": ["x", "x"], "Q": 1, "R": {"diagonal": 1},
                   "prior": 1}],
      "data": {"file": "log.csv", "time": "t", "observations": ["y", "rare"], "truth": {"x": "x"}}})"_j;
  if (!model.is_null()) scenario["filters"][0]["model"] = model;
  return scenario;
}

std::string notes_of_regressions(const std::vector<host::Finding>& findings) {
  std::string text;
  for (const host::Finding& finding : findings) {
    if (finding.status == host::Finding::regressed) text += finding.subject + ": " + finding.note + "\n";
  }
  return text;
}

TEST_CASE("on one log the gate tells a worse filter from the luck of the log") {
  const std::string log = wandering_log(640);
  const Run sound(wanderer(), log);
  const auto against = [&](const Json& model) {
    return notes_of_regressions(check_accuracy(sound, Run(wanderer(model), log), 0.01));
  };
  // These two are as good as the sound one to second order, and one of them loses on this log.
  const Run lower(wanderer({{"Q", 0.93}}), log), higher(wanderer({{"Q", 1.07}}), log);
  CHECK(std::min(lower.mean("ekf", "log-likelihood"), higher.mean("ekf", "log-likelihood")) <
        sound.mean("ekf", "log-likelihood") - 0.1);
  for (const Run* other : {&lower, &higher})
    CHECK(notes_of_regressions(check_accuracy(sound, *other, 0.01)).empty());
  CHECK_CONTAINS(against({{"Q", 0.1}}), "rmse, time: the runs part between t = 0 and 9.5");
  CHECK_CONTAINS(against({{"next", {"k == 410 ? x + 20 : x"}}}), "the runs part between t = 199.5 and 209.5");
}

TEST_CASE("a failed check names the drive and the time at which the runs part") {
  const Scratch scratch;
  for (int drive = 0; drive < 3; ++drive)
    scratch.write(fmt::format("{}/log.csv", drive), wandering_log(100 + 100 * drive, drive));
  Json scenario = wanderer();
  scenario["data"]["episodes"] = "[0-9]";
  scratch.write("old.json", scenario.dump());
  scenario["filters"][0]["model"] = {{"next", {"k >= 250 ? x + 5 : x"}}};
  scratch.write("new.json", scenario.dump());
  for (const char* name : {"old", "new"})
    execute(scratch, fmt::format("run {0}.json --out {0} --no-report", name));
  const Execution check = execute(scratch, "check old new --only accuracy");
  CHECK(check.status == 1);
  CHECK_CONTAINS(check.out, "the runs part in episode 2 (2) at t = 125.5, step 251");
  CHECK_CONTAINS(shell(scratch, "rm old/*.csv; " + program + " check old new --only accuracy").out,
                 "the runs part in episode 2 (2) between t = 121 and 126");
  CHECK(Json::parse(bytes_of(scratch.path("new/run.json")))["cells"][0]["nanoseconds"]["filter"].size() >= 6);
}

TEST_CASE("latency shows a few slow steps, which the gate judges as speed") {
  Json scenario = wanderer();
  scenario["measures"] = R"(["rmse", {"type": "latency", "label": "worst", "quantile": 1}, "latency"])"_j;
  scenario["filters"] = R"([{"type": "saboteur", "fault": "stall", "step": 100}])"_j;
  const Run stalling(scenario, wandering_log(320));
  CHECK(stalling.mean("saboteur", "worst", "time") >= 3.9e-4);
  CHECK(stalling.mean("saboteur", "latency", "time") >= 3 * 3.9e-4 / 320);
  CHECK(stalling.outcomes[0].measures[2].steps[101].mean >= 3.9e-4);

  Run quick = stalling;  // with made-up times
  for (double* seconds :
       {&quick.outcomes[0].measures[1].time[0], &quick.outcomes[0].measures[1].blocks[10].mean})
    *seconds /= 100;
  CHECK(notes_of_regressions(check_speed(quick, stalling, 0.15)) == "worst: \n");
  CHECK(notes_of_regressions(check_accuracy(quick, stalling, 0.01)).empty());
  CHECK(notes_of_regressions(check_speed(stalling, stalling, 0.15)).empty());

  scenario.erase("data");
  scenario.update({{"episodes", 3}, {"steps", 101}});
  CHECK(std::ranges::min(Run(scenario).scores(0, 1, "time")) >= 3.9e-4);
}

TEST_CASE("a trace of a long log keeps a rare sensor, and the estimates keep every step") {
  const Run run(wanderer(), wandering_log(10001));
  const host::Trace& trace = run.outcomes[0].traces.at(0);
  const auto rare = row_of(trace.observations.block(), 1);
  CHECK(std::ranges::count_if(rare, [](double value) { return !std::isnan(value); }) == 200);
  CHECK(trace.steps.size() == 2201);
  const host::Estimates& estimates = run.outcomes[0].estimates.at(0);
  CHECK(estimates.steps() == 10001);
  CHECK(estimates.at(trace.steps[1234])[1] == trace.mean.block()(0, 1234));
}

TEST_CASE("a large sweep writes no rows for its candidates, and a dry run foresees the disk") {
  const Scratch scratch;
  scratch.write("log.csv", wandering_log(10000));
  Json scenario = wanderer();
  scenario["filters"].push_back(R"({"type": "ukf", "model": {"Q": {"sweep": [0.5, 1, 2]}}})"_j);
  scratch.write("s.json", scenario.dump());
  const auto run = [&](const std::string& out, const std::string& more) {
    return execute(scratch, fmt::format("run s.json --no-report --out {} {}", out, more));
  };
  CHECK_CONTAINS(run("usual", "").errors, "the candidates of a large sweep write no rows");
  const std::string estimates = bytes_of(scratch.path("usual/estimates.csv"));
  CHECK(std::ranges::count(estimates, '\n') == 10001);
  run("all", "--set /per_row_files=true"), run("none", "--set /per_row_files=false");
  CHECK(std::ranges::count(bytes_of(scratch.path("all/estimates.csv")), '\n') == 40001);
  CHECK_FALSE(std::filesystem::exists(scratch.path("none/steps.csv")));
  CHECK(bytes_of(scratch.path("none/summary.csv")) == bytes_of(scratch.path("all/summary.csv")));

  double bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.path("all")))
    bytes += entry.is_regular_file() ? static_cast<double>(entry.file_size()) : 0;
  const std::string forecast = run("dry", "--dry-run --set /per_row_files=true").out;
  CHECK_NEAR(std::stod(forecast.substr(forecast.find("cores, and") + 10)) * 1e6 / bytes, 1, 0.3);
}

}  // namespace
}  // namespace filterbench::testing
