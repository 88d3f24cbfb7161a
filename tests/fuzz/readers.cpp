// libFuzzer's entry to each reader of users' files. The variable READER chooses one; scripts/fuzz runs them
// all. A reader may refuse its input with `BadInput`. Anything else that it throws is a fault.
#include <cstdlib>
#include <fstream>

#include "gate/gate.hpp"
#include "logs/log_match.hpp"
#include "plan/policy_file.hpp"
#include "report/answer.hpp"
#include "report/figures.hpp"
#include "report/findings.hpp"
#include "report/tables.hpp"
#include "results/scores_file.hpp"
#include "support/rig.hpp"

namespace filterbench::testing {
namespace {

const Scratch scratch;

void plan(Json document, const std::filesystem::path& folder) {
  host::Faults faults;
  const host::Scenario scenario = host::read_scenario(std::move(document), folder, faults);
  static const auto installed = host::Registry::with_installed();  // with others, a worker would plan
  const host::Plan plan = host::plan_study(scenario, installed, faults);
  faults.raise("fuzz");
  judge(scenario.expectations, summarise(plan, plan.infos()), plan.columns, faults);
}

void read_scenario(const std::string& text) {
  scratch.write("s.json", text);
  host::Faults faults;
  plan(host::read_document(scratch.path("s.json"), faults), SOURCE_DIR "/scenarios");
}

void read_csv(const std::string& text) {
  scratch.write("log.csv", text);
  static const Json uses = Json::parse(R"([
      {"observations": ["volume"]},
      {"time": "year", "observations": ["volume"], "decimal": ","},
      {"time": ["day", "clock"], "observations": ["range_a"], "date_order": "dmy"},
      {"time": "time", "controls": ["turn"], "observations": ["range_a", "range_b"], "truth": {"x": "gps_x"}},
      {"time": [1, 2], "stamps": ["seconds", "nanoseconds"], "observations": [3]},
      {"time": 1, "observations": ["volume"], "encoding": "UTF-16"},
      {"time": 1, "controls": [2], "controls_stamped": "end", "observations": [3], "encoding": "WINDOWS-1252"}])");
  for (Json data : uses) {
    data["file"] = "log.csv";
    host::Faults faults;
    host::read_recording(data, {}, scratch.path(""), faults);
  }
}

/// The input is the files of odometry, of fixes and of truth, with a zero byte after each of the first two.
/// They are joined, matched with a system and replayed.
void read_drive(const std::string& bytes) {
  std::istringstream in(bytes);
  for (const char* name : {"drive/odometry.csv", "drive/fixes.csv", "drive/truth.csv"}) {
    std::string text;
    std::getline(in, text, '\0');
    scratch.write(name, text);
  }
  static const Json data = Json::parse(R"({"episodes": "dr*", "time": "t", "files": [
      {"file": "odometry.csv", "stamps": "nanoseconds", "controls": {"v": "v"}},
      {"file": "fixes.csv", "observations": {"fix": "y"}, "known": {"accuracy": "sd"}},
      {"file": "truth.csv", "time": 1, "truth": {"x": 2, "q": [6, 3, 4, 5]}}]})");
  static const Rig rig(
      Json::parse(R"({"type": "equations", "states": ["x", "q"], "rotations": ["q"], "controls": ["v"],
      "known": {"accuracy": 1}, "next": {"x": "x + v*dt", "q": "q"}, "observe": {"fix": "x"}, "Q": {"diagonal": "dt"},
      "R": "accuracy^2", "prior": {"mean": {"x": 0, "q": [1, 0, 0, 0]}, "covariance": {"diagonal": 1}}})"));
  host::Faults faults;
  const auto recording = host::read_recording(data, {}, scratch.path(""), faults);
  if (recording) match_recording(*recording, *rig.system, "fuzz", faults);
  faults.raise("fuzz");
  host::Replay world(*rig.system, *recording);
  Buffer controls(1, 1);
  world.start(0, 1);
  for (int k = 0; k < recording->episode(0).steps; ++k) {
    world.observe();
    world.recall(controls.block());
    world.advance(controls.block());
  }
}

/// Parses a formula, compiles it with its first and second derivatives, and evaluates all three.
void read_equation(const std::string& text) {
  static Json choice = Json::parse(R"({"type": "equations", "states": ["x", "y"], "controls": ["u"],
      "constants": {"g": 9.81}, "next": ["", "x*y"], "observe": ["x"], "Q": [[1, 0], [0, 1]], "R": 1,
      "prior": [[1, 0], [0, 1]]})");
  choice["next"][0] = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
  const Rig rig(choice);
  Buffer x(2, 3), u(1, 3), value(2, 3), jacobian(4, 3);
  fill(x.block(), 0.5);
  const Step step{.controls = u.tracked()};
  rig.system->transition().evaluate(step, x.block(), value.block(), jacobian.block());
  rig.system->transition().pull_back(step, x.tracked(), value.tracked(), jacobian.tracked());
}

void read_policy(const std::string& text) {
  scratch.write("policy.json", text);
  plan(Json::parse(R"({"steps": 2, "systems": ["circle-localization"], "filters": ["ekf"],
                       "controllers": [{"type": "neural", "policy": "policy.json"}]})"),
       scratch.path(""));
}

/// The input is run.json, traces.jsonl, steps.csv, gains.csv and scores.npy, with a zero byte after each of
/// the first four.
void read_results(const std::string& bytes) {
  std::istringstream in(bytes);
  for (const char* name : {"run.json", "traces.jsonl", "steps.csv", "gains.csv"}) {
    std::string text;
    std::getline(in, text, '\0');
    scratch.write(name, text);
  }
  scratch.write("scores.npy", {std::istreambuf_iterator<char>(in), {}});
  host::Results results = host::read_results(scratch.path(""));
  const auto rankings = rank_cells(results);
  for (const host::Ranking& ranking : rankings) answer_for(results, ranking);
  if (!rankings.empty()) as_html(ranking_table(results, rankings));
  for (const auto& table : {summary_table(results, "final"), tuning_table(results), timing_table(results),
                            failure_table(results)})
    as_latex(table);
  findings_as_junit(std::array{host::Findings{"accuracy", check_accuracy(results, results, 0.01)},
                               host::Findings{"speed", check_speed(results, results, 0.1)}});
  read_details(scratch.path(""), cells_in_figures(results, rankings), results);
  compose_figures(results, rankings);
}

}  // namespace
}  // namespace filterbench::testing

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace filterbench::testing;
  static const char* name = std::getenv("READER");
  static const auto reader =
      std::map<std::string, void (*)(const std::string&)>{
          {"scenario", read_scenario}, {"csv", read_csv},       {"drive", read_drive},
          {"equation", read_equation}, {"policy", read_policy}, {"results", read_results}}
          .at(name != nullptr ? name : "scenario");
  try {
    reader({data, size});
  } catch (const filterbench::host::BadInput&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
