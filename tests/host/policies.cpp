#include "plan/policy_file.hpp"
#include "plan/training_times.hpp"
#include "results/scores_file.hpp"
#include "support/checks.hpp"
#include "support/program.hpp"
#include "train/training.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE(
    "a policy is saved, reused while it is up to date, loaded elsewhere, and refused where it does not fit") {
  const Scratch scratch;
  scratch.write("train.json",
                R"({"episodes": 100, "steps": 5, "systems": ["circle-localization"], "filters": ["gsf"],
                                  "controllers": [{"type": "neural", "episodes": 3000, "restarts": 2, "fallback": false}]})");
  const std::string policy = "out/policies/circle-localization_gsf_neural.json";
  CHECK_CONTAINS(execute(scratch, "run train.json --out out").errors, "trained " + policy);
  const std::string summary = bytes_of(scratch.path("out/summary.csv"));
  const Json saved = Json::parse(bytes_of(scratch.path(policy)));
  CHECK(saved["version"] == 3);
  CHECK(saved["curve"].back()["validation_cost"].is_number());

  CHECK_CONTAINS(execute(scratch, "run train.json --out out").errors, "reused " + policy);
  CHECK(bytes_of(scratch.path("out/summary.csv")) == summary);

  const std::string load = fmt::format(
      R"(run train.json --out other --set '/controllers=[{{"type": "neural", "policy": "{}"}}]')", policy);
  CHECK(execute(scratch, load).errors.empty());
  CHECK(bytes_of(scratch.path("other/summary.csv")) == summary);
  CHECK(execute(scratch, load + " --set /systems/0/radius=0.5 --set /filters/0=grid").status == 0);
  const Execution misfit = execute(scratch, load + " --set /steps=6 --set /controllers/0/hidden=7");
  CHECK(misfit.status == 2);
  CHECK_CONTAINS(misfit.errors,
                 "it has hidden = 20, but here hidden = 7; it has steps = 5, but here steps = 6");

  CHECK_CONTAINS(execute(scratch, "run train.json --out out --set /systems/0/radius=0.5").errors,
                 "trained " + policy);

  Json damaged = saved;
  damaged["version"] = 4;
  scratch.write(policy, damaged.dump());
  CHECK_CONTAINS(execute(scratch, load).errors, "has format version 4");
  damaged["version"] = 2;                 // which had no comparison with the teacher, as this has none
  scratch.write(policy, damaged.dump());  // the layout differs too
  CHECK(execute(scratch, load).status == 0);
  damaged = saved;
  damaged["weights"][40] = std::nextafter(saved["weights"][40].get<double>(), 9.0);
  scratch.write(policy, damaged.dump());
  CHECK_CONTAINS(execute(scratch, load).errors, "is damaged (its contents do not match its checksum)");
  CHECK_CONTAINS(execute(scratch, "run train.json --out out").errors, "is damaged");
  CHECK(Json::parse(bytes_of(scratch.path(policy))) == saved);

  scratch.write(policy, "mine");
  CHECK(execute(scratch, "run train.json --out out").status == 2);
  CHECK(bytes_of(scratch.path(policy)) == "mine");
}

TEST_CASE("the teacher decides in place of a network that has ended up worse, and the results say so") {
  const Scratch scratch;
  scratch.write("s.json",
                R"({"episodes": 100, "steps": 4, "systems": ["circle-localization"], "measures": ["renyi2"],
      "filters": [{"type": "gsf", "components": 8}], "controllers": ["heuristic",
      {"type": "neural", "episodes": 1, "restarts": 2, "hidden": 1, "learning_rate": 1000}]})");
  const auto equals_teacher = [&](const std::string& out) {
    const host::Results results = host::read_results(scratch.path(out));
    const bool is_equal = results.summary[0].mean == results.summary[results.summary.size() / 2].mean;
    CHECK(results.cells[1].ran_teacher == is_equal);
    return is_equal;
  };
  CHECK_CONTAINS(execute(scratch, "run s.json --out out --no-report").out, "neural (teacher)");
  CHECK(equals_teacher("out"));
  const std::string policy = "out/policies/circle-localization_gsf_neural.json";
  const auto comparison = host::read_policy(scratch.path(policy)).policy.comparison;
  REQUIRE(comparison);
  CHECK(comparison->difference > 2 * comparison->standard_error);

  const std::string load = "run s.json --out other --no-report --set /controllers/1/policy=" + policy;
  CHECK(execute(scratch, load).status == 0);
  CHECK(equals_teacher("other"));
  CHECK(execute(scratch, load + " --set /controllers/1/fallback=false").status == 0);
  CHECK(!equals_teacher("other"));
  CHECK_CONTAINS(execute(scratch, load + " --set /controllers/1/teacher=zero").errors,
                 R"(give "teacher": {"type":"heuristic"})");
  CHECK_CONTAINS(execute(scratch, "export " + policy + " --out p.c").errors, "did worse than its teacher");
  CHECK(execute(scratch, "export " + policy + " --out p.c --network").status == 0);
}

TEST_CASE("a policy of format 1 steers as it did when it was released") {
  const Run run(
      R"({"episodes": 200, "steps": 6, "systems": ["bearing-only"], "filters": ["gsf"], "measures": ["renyi2"],
      "controllers": ["zero", {"type": "neural", "policy": ")" SOURCE_DIR
      R"(/tests/released/1/results/policies/bearing-only_gsf_neural.json"}]})"_j);
  CHECK_NEAR(run.mean("neural", "renyi2"), 1.11215, 0.01);  // from that run's summary.csv
  CHECK(run.mean("zero", "renyi2") > 1.5);
}

/// A scenario whose learner takes 40 gradients of at least 2 ms each.
struct Apprenticeship : Scratch {
  Apprenticeship() {
    write("truce", "");
    write("s.json", R"({"episodes": 20, "steps": 3, "systems": ["circle-localization"], "filters": ["gsf"],
                        "controllers": [{"type": "apprentice"}]})");
  }

  [[nodiscard]] static std::string command(const std::string& options) {
    return program + " run s.json --no-report --threads 1 " + options + with_library("faulty_plugins");
  }
  /// How many gradients the run computes.
  [[nodiscard]] long gradients(const std::string& options) const {
    return std::ranges::count(shell(*this, command(options)).errors, '#');
  }
  [[nodiscard]] std::string policy(const std::string& out) const { return bytes_of(path(out + file)); }
  [[nodiscard]] double seconds(const std::string& out) const {
    return host::training_seconds(path(out), host::read_policy(path(out + file)).setup);
  }

  std::string file = "/policies/circle-localization_gsf_apprentice.json";
};

TEST_CASE("a policy is found by its setup, whatever its name and whatever has replaced it") {
  const Apprenticeship study;
  CHECK(study.gradients("--out out") == 40);
  const std::string first = study.policy("out");
  CHECK(study.gradients("--out out --set /controllers/0/label=renamed") == 0);
  CHECK(bytes_of(study.path("out/policies/circle-localization_gsf_renamed.json")) == first);

  // As after an interrupted run, no run.json lists the policy.
  shell(study, "rm -r out/run.json out/earlier out/policies/*renamed.json");
  CHECK(study.gradients("--out out --set /seed=2") == 40);
  CHECK(study.policy("out") != first);
  CHECK(study.gradients("--out out") == 0);
  CHECK(study.policy("out") == first);
  CHECK(study.gradients("--out out --set /seed=2") == 0);
}

TEST_CASE("a policy is trained again when a file that its learner names has changed") {
  const Apprenticeship study;
  for (const char* contents : {"1", "2"}) {
    study.write("maps/a.txt", contents);
    CHECK(study.gradients("--out out --set /controllers/0/reads=maps") == 40);
  }
}

TEST_CASE("a policy is trained again after a rebuild, and the earlier one is kept") {
  const Apprenticeship study;
  CHECK(study.gradients("--out out") == 40);
  const std::string first = study.policy("out");
  const std::string rebuilt = "LD_LIBRARY_PATH='" BINARY_DIR "/lib/linked/second' ";
  CHECK_CONTAINS(shell(study, rebuilt + Apprenticeship::command("--out out")).errors, "trained ");
  CHECK(shell(study, "cat out/earlier/policies/*").out == first);
}

TEST_CASE("controllers that assume different models do not share a policy") {
  const Run run(R"({"episodes": 1, "steps": 2, "systems": ["circle-localization"],
      "filters": ["ekf", {"type": "ukf", "model": {"radius": 0.5}}, "ckf"],
      "controllers": [{"type": "neural", "episodes": 64, "restarts": 1, "train_filter": "ekf"}]})"_j);
  CHECK(run.plan.cells[0]->training != run.plan.cells[1]->training);
  CHECK(run.plan.cells[0]->training == run.plan.cells[2]->training);
}

TEST_CASE("merge keeps the policy that it replaces, and the time of a training goes with its policy") {
  const Apprenticeship study;
  CHECK(study.gradients("--out whole --set /seed=2") == 40);
  const std::string replaced = study.policy("whole");
  std::filesystem::remove(study.path("whole/run.json"));
  CHECK(study.gradients("--out s0 --shard 0/2 --shared common") == 40);
  CHECK(study.gradients("--out s1 --shard 1/2 --shared common") == 0);
  CHECK(execute(study, "merge s1 s0 --out whole --no-report").status == 0);
  CHECK(shell(study, "cat whole/earlier/policies/*").out == replaced);
  CHECK(study.seconds("s0") >= 0.08);
  for (const char* out : {"s1", "whole"}) CHECK(study.seconds(out) == study.seconds("s0"));

  Json scenario = Json::parse(bytes_of(study.path("s.json")));
  scenario["controllers"][0]["policy"] = study.path("whole" + study.file);
  CHECK(Run(scenario).plan.cells[0]->training->cpu_seconds == study.seconds("s0"));
}

TEST_CASE("any learner continues an interrupted training, to the same bytes, and is charged for both parts") {
  const Apprenticeship study;
  std::filesystem::remove(study.path("truce"));
  CHECK(study.gradients("--out cut") == 30);
  study.write("truce", "");
  CHECK(study.gradients("--out cut") == 10);
  CHECK(study.gradients("--out plain") == 40);
  CHECK(study.policy("cut") == study.policy("plain"));
  CHECK(study.seconds("cut") >= 0.08);
  CHECK(shell(study, "ls cut/blocks | grep training").out.empty());
}

TEST_CASE("the neural controller continues from any batch of any round") {
  const Run run(R"({"episodes": 1, "steps": 3, "systems": ["circle-localization"], "filters": ["ekf"],
                    "controllers": [{"type": "neural", "episodes": 2000, "restarts": 2, "hidden": 3}]})"_j);
  const host::TrainingJob& job = *run.plan.training_jobs.at(0);
  const Scratch scratch;
  host::TrainingJob whole = job, resumed = job;
  host::Checkpoints none("");
  whole.policy = train(job, 1, none, {});  // here too, since this program rounds otherwise than a worker
  resumed.policy = {};
  double reached = 0;
  int interruptions = 0;
  for (; resumed.policy.weights.empty() && interruptions < 100; ++interruptions) {
    host::Checkpoints checkpoints(scratch.path("checkpoints"), 0);
    const double stop = reached + 0.1;
    const auto interrupt = [&](double fraction) {
      reached = fraction;
      if (fraction > stop) throw std::runtime_error("interrupted");
    };
    try {
      resumed.policy = train(job, 1, checkpoints, interrupt);
    } catch (const std::runtime_error&) {
      CHECK(checkpoints.earlier_seconds() >= (interruptions > 1 ? 1e-4 : 0));
    }
  }
  host::Stopwatch::is_off = false;
  CHECK(interruptions > 5);
  std::ostringstream plain, continued;
  write_policy(whole, plain);
  write_policy(resumed, continued);
  CHECK(plain.str() == continued.str());
}

}  // namespace
}  // namespace filterbench::testing
