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
