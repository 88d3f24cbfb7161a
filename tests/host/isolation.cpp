#include "plan/transfer.hpp"
#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

std::string sabotaged(const std::string& fault, int step = 1) {
  return fmt::format(R"({{"episodes": 300, "steps": 9, "systems": ["linear-gaussian"], "measures": ["mse"],
                        "filters": ["gsf", {{"type": "saboteur", "fault": "{}", "step": {}}}, "ekf"]}})",
                     fault, step);
}

TEST_CASE("however a plugin fails, its own cell fails with the cause and the others finish") {
  struct Case {
    std::string fault;
    int step;
    std::string options, cause;
  };
  std::vector<Case> cases{{"throw", 1, "", "not a std::exception"},
                          {"segfault", 1, "", "Segmentation fault"},
                          {"abort", 1, "", "Aborted"},
                          {"exit", 1, "", "ended its process"},
                          {"kill", 1, "", "SIGKILL"},
                          {"hang", 1, "--stall-limit 1", "it hung"},
                          {"toil", 0, "--time-limit 0.45", "passed the --time-limit"},
                          {"delegate", 0, "--time-limit 0.45", "passed the --time-limit"},
                          {"segfault", -1, "", "while saboteur was being built, it crashed"},
                          {"hang", -1, "--stall-limit 1", "while saboteur was being built, it hung"}};
#ifndef SANITIZED  // that allocator cannot work under a limit
  cases.push_back({"hoard", 1, "--memory-limit 200", "ran out of memory"});
#endif
  for (const Case& one : cases) {
    CAPTURE(one.fault);
    const Scratch scratch;
    scratch.write("s.json", sabotaged(one.fault, one.step));
    const Execution run =
        execute(scratch, "run s.json --out out --no-report " + one.options + with_library("faulty_plugins"));
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.errors, "saboteur / zero failed: ");
    CHECK_CONTAINS(bytes_of(scratch.path("out/run.json")), one.cause);
    const std::string summary = bytes_of(scratch.path("out/summary.csv"));
    CHECK_CONTAINS(summary, "saboteur,zero,mse,final,,,,0,300,");
    for (const char* sound : {"gsf,zero,mse,final,0.", "ekf,zero,mse,final,0."})
      CHECK_CONTAINS(summary, sound);
  }
}

TEST_CASE("the time limit is of CPU time, which waiting does not use") {
  const Scratch scratch;
  scratch.write("s.json", sabotaged("dawdle", 0));  // it sleeps for 0.18 s in each batch
  CHECK(execute(scratch, "run s.json --out out --no-report --set /episodes=1 --time-limit 0.1" +
                             with_library("faulty_plugins"))
            .status == 0);
}

TEST_CASE("what a plugin computes on other threads or in other processes is charged to its own part") {
  for (const char* way : {"delegate", "fork"}) {
    CAPTURE(way);
    Json scenario = R"({"episodes": 1, "steps": 10, "systems": ["linear-gaussian"], "measures": ["mse"],
                        "filters": [{"type": "saboteur", "step": 0}]})"_j;
    scenario["filters"][0]["fault"] = way;
    const Run run(scenario);
    // Ten times 0.02 s by their own clock, however busy the machine is.
    CHECK(run.outcomes[0].cpu_seconds >= 0.19);
    CHECK(run.outcomes[0].part_seconds[host::filter_part] >= 0.18);
  }
}

TEST_CASE("a plugin may use OpenMP from its constructor on, beside others that crash in theirs") {
  const Scratch scratch;
  scratch.write(
      "s.json",
      R"({"episodes": 40, "steps": 3, "systems": ["linear-gaussian"], "measures": ["mse"], "filters": [
      {"type": "saboteur", "step": -1, "fault": {"sweep": ["openmp", "segfault", "throw"]}},
      {"type": "saboteur", "step": -1, "fault": "openmp", "label": "again"}]})");
  const Execution run =
      execute(scratch, "run s.json --out out --no-report --stall-limit 20" + with_library("faulty_plugins"));
  CHECK_CONTAINS(run.errors, "while saboteur[fault=segfault] was being built, it crashed");
  CHECK_CONTAINS(run.errors, "while saboteur[fault=throw] was being built, it threw");
  for (const char* sound : {"[fault=openmp],zero,mse,final,0.", "again,zero,mse,final,0."})
    CHECK_CONTAINS(bytes_of(scratch.path("out/summary.csv")), sound);
}

TEST_CASE("a worker refuses a library that has been rebuilt since it was checked") {
  const Scratch scratch;
  scratch.write("s.json", sabotaged("command", -1));
  scratch.write("command", "cp mine/*.so new && echo rebuilt >>new && mv new mine/faulty_plugins.so");
  shell(scratch, "cp -r '" BINARY_DIR "/lib/faulty_plugins' mine");
  const Execution run = execute(scratch, "run s.json --out out --no-report --plugins mine");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.errors,
                 "faulty_plugins.so, or a library that it links, has changed since the run began");
  CHECK_CONTAINS(bytes_of(scratch.path("out/summary.csv")), "ekf,zero,mse,final,0.");
}

TEST_CASE("a worker has the log that was checked, and refuses a plugin's file that has changed") {
  const Scratch scratch;
  const auto run_after_change = [&](const Json& document) {
    scratch.write("a.csv", "x,h\n1,1\n2,4\n3,9\n");
    host::Faults faults;
    const host::Plan plan = plan_study(read_scenario(document, scratch.path(""), faults), registry(), faults);
    faults.raise("test");
    scratch.write("a.csv", "x,h\n1,1\n2,4\n5,25\n");
    return execute(plan, {}).outcomes.at(0);
  };
  const host::Outcome replay = run_after_change(
      R"({"systems": ["linear-gaussian"], "filters": ["ekf"], "data": {"file": "a.csv", "observations": ["x"]}})"_j);
  CHECK(replay.traces.at(0).observations.block()(0, 2) == 3);
  const host::Outcome gains = run_after_change(
      R"({"problems": [{"type": "samples", "file": "a.csv", "coordinates": ["x"], "forcing": "h"}], "gains": ["constant"]})"_j);
  CHECK_CONTAINS(gains.error, "/problems/0/file: its file has changed since the run began");
}

TEST_CASE("a plan survives its transfer, and running it leaves it as it was") {
  host::Faults faults;
  const host::Scenario scenario = host::read_scenario(
      R"({"episodes": 8, "steps": 2, "tuning_episodes": 8, "systems": ["circle-localization"], "referee": "ckf",
          "filters": [{"type": "gsf", "components": {"tune": [1, 4]}, "model": {"radius": 0.5}}],
          "controllers": [{"type": "neural", "episodes": 64, "restarts": 1}]})"_j,
      {}, faults);
  const host::Plan plan = plan_study(scenario, registry(), faults);
  faults.raise("test");
  const std::string bytes = host::Sender().pack(plan);
  host::Plan copy;
  host::Receiver(&registry()).unpack(bytes, copy);
  const host::Execution first = execute(plan, {}), second = execute(copy, {});
  CHECK(largest_gap(first.outcomes[0].measures[0].final, second.outcomes[0].measures[0].final) == 0);
  CHECK(first.plan.tuning_groups.empty());
  CHECK(first.plan.cells[0]->training->source == host::TrainingJob::Source::trained);
  CHECK(host::Sender().pack(plan) == bytes);
}

TEST_CASE("a crash in training fails only the cells that need the policy") {
  const Run run(
      R"({"episodes": 20, "steps": 3, "systems": ["circle-localization"], "filters": ["gsf"], "controllers": ["zero",
      {"type": "neural", "episodes": 500, "restarts": 1, "train_filter": {"type": "saboteur", "filter": "gsf"}}]})"_j);
  CHECK_CONTAINS(run.outcome("neural").error, "training failed: it crashed");
  CHECK(run.row("zero", "rmse").count == 20);
}

TEST_CASE("a failure is not stored, and what a plugin prints stays out of the tables") {
  const Scratch scratch;
  scratch.write("s.json", sabotaged("segfault"));
  const std::string command = "run s.json --out out --no-report" + with_library("faulty_plugins");
  CHECK(execute(scratch, command).status == 1);
  scratch.write("truce", "");
  const Execution again = execute(scratch, command);
  CHECK(again.status == 0);
  CHECK_CONTAINS(again.errors, "reused stored work for 2 of 3 cells");

  std::filesystem::remove(scratch.path("truce"));
  scratch.write("s.json", sabotaged("print"));
  const Execution chatty = execute(scratch, command);
  CHECK_CONTAINS(chatty.errors, "chatter");
  CHECK(chatty.out.find("chatter") == std::string::npos);
}

TEST_CASE("workers die with the run, and a second run into its folder is refused meanwhile") {
  const Scratch scratch;
  scratch.write("s.json", sabotaged("hang"));
  const std::string run = program + " run s.json --out out --threads 2" + with_library("faulty_plugins");
  const Execution session = shell(scratch, run + R"sh( & run=$!
      until [ "$(ls out/blocks 2>/dev/null | wc -l)" -ge 2 ]; do sleep 0.05; done; sleep 0.3
      workers=$(grep -l "^PPid:.$run$" /proc/[0-9]*/status)
      )sh" + run + R"sh(; echo "second $?"
      kill -9 $run
      for worker in $workers; do
        for try in $(seq 100); do grep -qs '^State:.[^Z]' $worker || break; sleep 0.05; done
        grep -qs '^State:.[^Z]' $worker && echo survivor || echo gone
      done)sh");
  CHECK(session.out == "second 2\ngone\ngone\n");
  CHECK_CONTAINS(session.errors, "is in use by another run");
}

TEST_CASE("what is past a limit is refused, and a dry run estimates what is not") {
  const Scratch scratch;
  scratch.write("s.json", R"({"systems": ["linear-gaussian"], "filters": ["ekf", "bootstrap"]})");
  const auto refused = [&](const std::string& arguments) {
    const Execution run = execute(scratch, "run " + arguments + " --out out");
    CHECK(run.status == 2);
    return run.errors;
  };
  scratch.write("huge.json", "{");
  std::filesystem::resize_file(scratch.path("huge.json"), 20000000);
  CHECK_CONTAINS(refused("huge.json"), "larger than the limit of 16 MB");
  const std::string values = Json{{"sweep", std::vector(400, 2)}}.dump();
  CHECK_CONTAINS(refused(fmt::format(
                     "s.json --set '/filters/1/particles={0}' --set '/filters/1/threshold={0}'", values)),
                 "more than 100000 cells");
  CHECK_CONTAINS(refused("s.json --set /episodes=1e9 --set '/filters/1/particles={\"sweep\": [2, 3, 4, 5, 6, "
                         "7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]}'"),
                 "MB of scores");
  CHECK_CONTAINS(refused("s.json --shard 3/3"), "I from 0 to N - 1");
  const Execution dry = execute(scratch, "run s.json --dry-run --out out");
  CHECK_CONTAINS(dry.out, " MB\n");
  CHECK_CONTAINS(dry.out, "2 cells: about ");
  CHECK_FALSE(std::filesystem::exists(scratch.path("out")));
}

}  // namespace
}  // namespace filterbench::testing
