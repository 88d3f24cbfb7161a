#include "gate/gate.hpp"

#include <boost/algorithm/string/erase.hpp>

#include "support/cases.hpp"
#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

Json gated_study(const Json& handicap = Json::object()) {
  Json scenario =
      R"({"episodes": 4000, "steps": 10, "systems": ["linear-gaussian"], "measures": ["mse", "renyi2"],
                      "filters": ["ekf", {"type": "handicapped", "label": "mine"}]})"_j;
  scenario["filters"][1].update(handicap);
  return scenario;
}

/// "label subject: note" of each finding with this status.
std::string findings_with(host::Finding::Status status, const std::vector<host::Finding>& findings) {
  std::string text;
  for (const host::Finding& finding : findings) {
    if (finding.status == status)
      text += fmt::format("{} {}: {}\n", finding.cell[1], finding.subject, finding.note);
  }
  return text;
}

std::string regressions(const Run& baseline, const Run& now) {
  return findings_with(host::Finding::regressed, check_accuracy(baseline, now, 0.01));
}

std::string obstacles(const Run& baseline, const Run& now) {
  return findings_with(host::Finding::incomparable, check_accuracy(baseline, now, 0.01));
}

TEST_CASE("the accuracy gate catches a rise of 2%, and passes the same, other noise and an improvement") {
  const Run sound(gated_study()), biased(gated_study({{"bias", std::sqrt(0.02)}}));
  CHECK(regressions(sound, sound).empty());
  CHECK_CONTAINS(regressions(sound, biased), "mine mse, time");
  CHECK(regressions(sound, biased).find("ekf") == std::string::npos);
  CHECK(regressions(biased, sound).empty());
  CHECK_CONTAINS(findings_with(host::Finding::improved, check_accuracy(biased, sound, 0.01)),
                 "mine mse, time");

  Json shorter = gated_study();
  shorter["steps"] = 5;
  CHECK_CONTAINS(obstacles(sound, Run(shorter)), "it has 5 steps and the baseline 10");

  Json reseeded = gated_study();
  reseeded["seed"] = 2;
  const Run other(reseeded);
  CHECK(regressions(sound, other).empty());
  CHECK_NEAR(check_accuracy(sound, sound, 0.01)[0].detectable, 0.01, 1e-12);
  CHECK(check_accuracy(sound, other, 0.01)[0].detectable > 0.1);  // unpaired, it can see far less
  CHECK(check_accuracy(sound, other, 0.01)[0].status == host::Finding::unknown);
}

TEST_CASE("overconfidence fails the gate, and curing it or underconfidence passes") {
  const Run sound(gated_study()), smug(gated_study({{"variance", 0.9}})),
      timid(gated_study({{"variance", 2}}));
  CHECK_CONTAINS(regressions(sound, smug), "mine renyi2, time: overconfident");
  CHECK_CONTAINS(regressions(sound, timid), "mine renyi2, time");
  CHECK(regressions(timid, sound).empty());
  CHECK(regressions(Run(gated_study({{"variance", 0.5}})), sound).empty());
  for (const char* measure : {"covariance-trace", "nees"}) {
    Json before = gated_study({{"variance", 1.1}}), after = gated_study({{"variance", 0.9}});
    before["measures"] = after["measures"] = {"mse", measure};
    CHECK_CONTAINS(regressions(Run(before), Run(after)), "overconfident");
  }
}

TEST_CASE("a cell or measure that has vanished, and more failed episodes, fail the gate") {
  const Run sound(gated_study());
  Json fewer = gated_study();
  fewer["filters"].erase(0);
  fewer["measures"] = {"renyi2"};
  CHECK_CONTAINS(regressions(sound, Run(fewer)), "ekf all: the cell has vanished");
  CHECK_CONTAINS(regressions(sound, Run(fewer)), "mine mse, final: the measure has vanished");
  CHECK_CONTAINS(regressions(sound, Run(gated_study({{"failures", true}}))), "episodes fail; 0 did");
}

TEST_CASE("one episode in a thousand that blows up or diverges fails the gate") {
  const Run sound(case_named("gate"));
  const auto leaping = [](double edge, double to, int seed = 1) {
    Json scenario = case_named("gate", {{"seed", seed}});
    scenario["filters"][0]["model"]["next"] = {fmt::format("x > {} ? {} : 0.9*x", edge, to)};
    return scenario;
  };
  CHECK(Run(leaping(6.6, 1e6)).outcomes[0].diverged > 5);
  CHECK_CONTAINS(regressions(sound, Run(leaping(6.6, 1e6))), "far beyond the baseline's worst");
  CHECK_CONTAINS(regressions(sound, Run(leaping(6.6, 1e6, 2))), "far beyond the baseline's worst");
  double edge = 6.6;
  while (Run(leaping(edge, 1e6)).outcomes[0].diverged > 1) edge += 0.05;
  REQUIRE(Run(leaping(edge, 1e6)).outcomes[0].diverged == 1);
  CHECK_CONTAINS(regressions(sound, Run(leaping(edge, 1e6))), "f mse, time: episode");
  CHECK_CONTAINS(regressions(sound, Run(leaping(edge, -10))), "f diverged: 1 newly diverged");
}

TEST_CASE("heavy tails with other rounding or other noise pass the gate") {
  for (const auto& [system, model] : {std::pair{"coordinated-turn", R"({"range_sd": 10.00000000001})"},
                                      {"lorenz63", R"({"rho": 28.00000000001})"}}) {
    Json scenario{{"episodes", 128},
                  {"steps", 100},
                  {"systems", {system}},
                  {"filters", {{{"type", "ekf"}}}},
                  {"measures", {"rmse", "nees", "nll"}}};
    const Run baseline(scenario);
    CHECK(baseline.outcomes[0].diverged > 0);
    scenario["filters"][0]["model"] = Json::parse(model);
    CHECK(regressions(baseline, Run(scenario)).empty());
    scenario["seed"] = 2;
    CHECK(regressions(baseline, Run(scenario)).empty());
  }
}

TEST_CASE("a larger ensemble, whose draws part and whose entropy rises, passes the gate") {
  for (int seed = 1; seed <= 5; ++seed) {
    Json scenario{{"seed", seed},
                  {"episodes", 200},
                  {"steps", 20},
                  {"systems", {"growth-model"}},
                  {"filters", {{{"type", "enkf"}, {"members", 50}}}}};
    const Run baseline(scenario);
    scenario["filters"][0]["members"] = 100;
    CHECK(regressions(baseline, Run(scenario)) == "");  // NOLINT(readability-container-size-empty)
  }
}

TEST_CASE("runs of another task, another measure or far fewer episodes fail the gate with the remedy") {
  const Scratch scratch;
  scratch.write("s.json", case_named("gate").dump());
  execute(scratch, "run s.json --no-report --out old");
  for (const auto& [change, reason] :
       {std::pair{"/systems/0/R=0.3", "R differs; undo that, or renew the baseline"},
        {R"(/measures/0/states=[\"x\"])", "states differs"},
        {"/burn_in=5", "burn_in differs"},
        {R"(/episodes=2 --set /filters/0/model={\"R\":100})", "too few to check the baseline"}}) {
    execute(scratch, fmt::format("run s.json --no-report --out new --set {}", change));
    const Execution check =
        execute(scratch, "check old new --only accuracy --markdown gate.md --junit gate.xml");
    CHECK(check.status == 1);
    for (const std::string& text : {check.out, boost::erase_all_copy(bytes_of(scratch.path("gate.md")), "\\"),
                                    bytes_of(scratch.path("gate.xml"))})
      CHECK_CONTAINS(text, reason);
    CHECK_CONTAINS(bytes_of(scratch.path("gate.xml")), "<failure");
  }
  shell(scratch, "printf x | dd of=old/scores.npy bs=1 seek=500 conv=notrunc");
  CHECK_CONTAINS(execute(scratch, "check old old").errors, "scores.npy: is missing, damaged");
}

TEST_CASE("on one log a random filter is replicated, so other draws or more particles are no regression") {
  Json scenario = Json::parse(host::read_text(SOURCE_DIR "/scenarios/robot-log.json"));
  scenario["data"]["file"] = SOURCE_DIR "/scenarios/data/robot.csv";
  const Run baseline(scenario);
  CHECK(baseline.row("ekf", "rmse").count == 1);
  CHECK(baseline.row("bootstrap", "rmse").count == 10);
  const auto with = [&](const char* pointer, const Json& value) {
    Json changed = scenario;
    changed[Json::json_pointer(pointer)] = value;
    return Run(changed);
  };
  CHECK(regressions(baseline, with("/seed", 2)).empty());
  CHECK(regressions(baseline, with("/filters/3/particles", 20000)).empty());
  CHECK_CONTAINS(regressions(baseline, with("/filters/3/model", R"({"constants": {"r": 9}})"_j)),
                 "bootstrap log-likelihood, final");
  CHECK_CONTAINS(obstacles(baseline, with("/data/truth", R"({"x": "gps_y", "y": "gps_x"})"_j)), "the log");
}

/// The timings are made up: the filter and the whole machine are slower by these factors.
void set_timings(Run& run, double filter, double machine) {
  for (host::Outcome& outcome : run.outcomes) {
    const double own = &outcome == &run.outcomes[1] ? filter : 1;
    outcome.timings.clear();
    for (int i = 0; i < 24; ++i)
      outcome.timings.push_back(
          {{0, 1e-4 * own * machine * (1 + 0.01 * std::sin(i)), 0, 0, 0}, 1e-4 * machine});
    outcome.part_seconds = {0, outcome.cpu_seconds = 0.4 * own * machine, 0, 0, 0};
  }
}

TEST_CASE("the speed gate blames a slower filter, but not a slower machine or an old timing") {
  Run baseline(gated_study()), now(gated_study());
  set_timings(baseline, 1, 1);
  const auto with = [&](host::Finding::Status status, double filter, double machine) {
    set_timings(now, filter, machine);
    return findings_with(status, check_speed(baseline, now, 0.15));
  };
  CHECK(with(host::Finding::regressed, 1.25, 1) == "mine filter: \n");
  CHECK(with(host::Finding::improved, 0.7, 1) == "mine filter: \n");
  CHECK(with(host::Finding::regressed, 1, 2).empty());
  CHECK_CONTAINS(with(host::Finding::unknown, 1, 4), "the machine's own speed changed");
  now.provenance["machine"]["processor"] = "another";
  CHECK_CONTAINS(with(host::Finding::unknown, 1.4, 1), "mine filter: another processor");
}

TEST_CASE("check exits with 1, names the cell, and writes Markdown and JUnit") {
  const Scratch scratch;
  scratch.write("s.json", gated_study({{"label", "a|<b>"}}).dump());
  const std::string run = "run s.json --no-report" + with_library("faulty_plugins");
  execute(scratch, run + "--out old");
  execute(scratch, run + "--out new --set /filters/1/bias=0.5");
  CHECK(execute(scratch, "check old old --only accuracy").status == 0);
  const Execution check =
      execute(scratch, "check old new --only accuracy --markdown gate.md --junit gate.xml");
  CHECK(check.status == 1);
  CHECK_CONTAINS(check.out, "regression in linear-gaussian / a|<b> / zero: mse, time +2");
  CHECK_CONTAINS(check.errors, "the scenarios differ at /filters/1/bias");
  CHECK_CONTAINS(bytes_of(scratch.path("gate.md")), "| a\\|&lt;b&gt; |");
  CHECK_CONTAINS(bytes_of(scratch.path("gate.xml")), "a|&lt;b&gt; / zero\" name=\"mse, time\"><failure");

  execute(scratch, run + "--out old");
  CHECK_CONTAINS(execute(scratch, "check new old --only speed").out,
                 "reused stored work; run it with --fresh");
  CHECK(execute(scratch, "check old nowhere").status == 2);
  CHECK_CONTAINS(shell(scratch, "truncate -s -8 new/scores.npy; " + program + " check old new").errors,
                 "scores.npy: is missing, damaged");
  CHECK_CONTAINS(
      shell(scratch, "sed -i '0,/\"version\": 2/s//\"version\": 9/' old/run.json; " + program + " report old")
          .errors,
      "has format version 9");
}

}  // namespace
}  // namespace filterbench::testing
