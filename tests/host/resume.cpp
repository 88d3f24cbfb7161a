#include <random>

#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

/// With a policy to train and a filter to tune.
constexpr const char* varied_study =
    R"({"episodes": 700, "tuning_episodes": 60, "steps": 6, "systems": ["circle-localization"],
    "filters": [{"type": "gsf", "components": {"tune": [2, 24]}}, {"type": "bootstrap", "particles": 300}],
    "controllers": ["random", {"type": "neural", "episodes": 3000, "restarts": 1, "train_filter": "gsf"}]})";

constexpr const char* quick_study =
    R"({"episodes": 300, "steps": 5, "systems": ["linear-gaussian"], "filters": ["ekf"], "measures": ["mse"]})";

TEST_CASE("a run killed at 20 random moments ends with the bytes of a plain one") {
  const Scratch scratch;
  scratch.write("s.json", varied_study);
  REQUIRE(execute(scratch, "run s.json --out plain --no-report").status == 0);
  const double seconds = Json::parse(bytes_of(scratch.path("plain/run.json")))["wall_seconds"];
  std::mt19937 random(1);
  for (int attempt = 0; attempt < 20; ++attempt) {
    const double moment = 0.01 + std::uniform_real_distribution(0.0, seconds / 5)(random);
    shell(scratch, fmt::format("timeout -s {} {} {} run s.json --out killed --no-report",
                               attempt % 2 == 0 ? "KILL" : "INT", moment, program));
  }
  CHECK(execute(scratch, "run s.json --out killed --no-report").status == 0);
  CHECK(differing_files(scratch, "plain", "killed").empty());
}

TEST_CASE("after a full disk, or damage to the store, the same command continues") {
  const Scratch scratch;
  scratch.write("s.json", quick_study);
  const std::string run = program + " run s.json --set /episodes=20000 --no-report --out ";
  REQUIRE(shell(scratch, run + "plain").status == 0);
  const Execution full = shell(scratch, "ulimit -f 200; " + run + "full");
  CHECK(full.status == 1);
  CHECK_CONTAINS(full.errors, "could not be written");
  CHECK_FALSE(std::filesystem::exists(scratch.path("full/summary.csv")));
  CHECK_CONTAINS(shell(scratch, run + "full").errors, "reused stored work");
  CHECK(differing_files(scratch, "plain", "full").empty());

  CHECK(shell(scratch,
              "printf damage | dd of=$(echo full/blocks/*) bs=1 seek=90000 conv=notrunc; " + run + "full")
            .status == 0);
  CHECK(differing_files(scratch, "plain", "full").empty());

  std::filesystem::create_symlink("/dev/full", scratch.path("full/.scores.npy.draft"));
  CHECK_CONTAINS(shell(scratch, run + "full").errors, "No space left on device");
  CHECK(differing_files(scratch, "plain", "full").empty());
}

TEST_CASE("only the cells whose settings, code or data have changed run again") {
  const Scratch scratch;
  scratch.write("log.csv", "y\n1\n2\n");
  scratch.write(
      "s.json",
      R"({"systems": ["linear-gaussian"], "filters": ["ekf", "handicapped"], "data": {"file": "log.csv", "observations": ["y"]}})");
  shell(scratch, "cp -r '" BINARY_DIR "/lib/faulty_plugins' mine");
  const auto reused = [&](const std::string& options) {
    REQUIRE(execute(scratch, "run s.json --out out --no-report --plugins mine " + options).status == 0);
    const Json manifest = Json::parse(bytes_of(scratch.path("out/run.json")));
    std::string marks;
    for (const Json& cell : manifest["cells"]) marks += cell["reused_episodes"].dump();
    return marks;
  };
  CHECK(reused("") == "00");
  CHECK(reused("--set /filters/-=grid") == "110");
  CHECK(reused("--set /filters/1/bias=1") == "10");
  shell(scratch, "echo rebuilt >> mine/faulty_plugins.so");
  CHECK(reused("") == "10");
  CHECK(reused("--fresh") == "00");
  CHECK(reused("--set /seed=2") == "00");
  scratch.write("log.csv", "y\n1\n3\n");
  CHECK(reused("") == "00");
}

/// Whether a run of s.json with the faulty_plugins found its first cell stored.
bool finds_stored_work(const Scratch& scratch, const std::string& environment = "") {
  REQUIRE(shell(scratch,
                environment + program + " run s.json --out out --no-report" + with_library("faulty_plugins"))
              .status == 0);
  return Json::parse(bytes_of(scratch.path("out/run.json")))["cells"][0]["reused_episodes"] > 0;
}

std::string study_that_reads(const std::string& name) {
  return fmt::format(R"({{"episodes": 1, "steps": 2, "systems": ["linear-gaussian"],
                          "filters": [{{"type": "saboteur", "fault": "print", "reads": "{}"}}]}})",
                     name);
}

TEST_CASE("stored work is not reused after a library that the plugin links has changed") {
  for (const std::string kind : {"", "_unmarked"}) {  // with a build ID, and without
    const Scratch scratch;
    scratch.write("s.json", study_that_reads(""));
    const auto with = [&](const std::string& build) {
      shell(scratch,
            fmt::format("mkdir -p lib; cp '" BINARY_DIR "/lib/linked/{}{}/liblinked.so' lib", build, kind));
      return finds_stored_work(scratch, "LD_LIBRARY_PATH=lib ");
    };
    CHECK_FALSE(with("first"));
    CHECK(with("first"));
    CHECK_FALSE(with("second"));
    CHECK_CONTAINS(bytes_of(scratch.path("stderr")), "of the second library");
  }
}

TEST_CASE("stored work follows the files in a folder that a parameter names, but not what runs write") {
  const Scratch scratch;
  scratch.write("s.json", study_that_reads("maps"));
  scratch.write("maps/deep/a.txt", "1");
  std::filesystem::create_directory_symlink("..", scratch.path("maps/deep/loop"));
  CHECK_FALSE(finds_stored_work(scratch));
  scratch.write("maps/deep/a.txt", "1");
  CHECK(finds_stored_work(scratch));
  for (const char* change : {"echo 2 >maps/deep/a.txt", "touch maps/b.txt", "mv maps/b.txt maps/c.txt",
                             "truncate -s 300M maps/c.txt", "touch -d 2001-01-01 maps/c.txt"}) {
    CAPTURE(change);
    shell(scratch, change);
    CHECK_FALSE(finds_stored_work(scratch));
  }
  for (const char* name : {".", "/", "..", "out"}) {
    CAPTURE(name);
    scratch.write("s.json", study_that_reads(name));
    CHECK_FALSE(finds_stored_work(scratch));
    CHECK(finds_stored_work(scratch));
  }
  scratch.write("out/map.txt", "mine");
  CHECK_FALSE(finds_stored_work(scratch));
}

TEST_CASE("a plugin's files are known by their contents alone, through nested plugins") {
  const Scratch scratch;
  for (const char* name : {"a/map", "b/map"}) scratch.write(name, "1");
  scratch.write("c/map", "2");
  const auto files = [&](const std::string& name) {
    const Json inner{{"type", "saboteur"}, {"reads", scratch.path(name)}};
    return plugin_spec(host::Kind::filter, {{"type", "handicapped"}, {"filter", inner}}).files;
  };
  CHECK(files("nothing").empty());
  CHECK(files("a") == files("b"));
  CHECK(files("a") != files("c"));
  CHECK(files("a/map") == files("b/map"));
  CHECK(files("a/map") != files("c/map"));
}

TEST_CASE("results are copied before a change of tuning, objective, expectation or outcome replaces them") {
  const Scratch scratch;
  scratch.write("s.json",
                R"({"episodes": 20, "tuning_episodes": 20, "steps": 3, "systems": ["linear-gaussian"],
      "filters": [{"type": "handicapped", "bias": {"tune": [0, 3]}}], "measures": ["mse", "nll"], "objective": "mse",
      "expect": [{"measure": "mse", "value": 1, "tolerance": 100}]})");
  const std::string command = "run s.json --out out --no-report" + with_library("faulty_plugins");
  for (const char* change :
       {"'/filters/0/bias/tune=[0,3,4]'", "/objective=nll", "/tuning_episodes=21", "/expect/0/value=2"}) {
    CAPTURE(change);
    std::filesystem::remove_all(scratch.path("out"));
    REQUIRE(execute(scratch, command).status == 0);
    const std::string before = shell(scratch, "cd out; cat run.json tuning.csv ranking.csv").out;
    CHECK(execute(scratch, command + " --set " + change).status == 0);
    CHECK(shell(scratch, "cd out/earlier/* && cat run.json tuning.csv ranking.csv").out == before);
  }
}

TEST_CASE("a damaged run.json is kept, and the run goes on from its stored work") {
  const Scratch scratch;
  scratch.write("s.json", quick_study);
  const std::string command = "run s.json --out out --no-report";
  REQUIRE(execute(scratch, command).status == 0);
  for (const char* damage : {"truncate -s 900", "truncate -s 0", "sed -i s/cells/sells/"}) {
    CAPTURE(damage);
    const std::string damaged =
        shell(scratch, fmt::format("rm -rf out/earlier; {} out/run.json; cat out/run.json", damage)).out;
    const Execution again = execute(scratch, command);
    CHECK(again.status == 0);
    CHECK_CONTAINS(again.errors, "run.json is damaged");
    CHECK_CONTAINS(again.errors, "reused stored work");
    CHECK(shell(scratch, "cmp out/earlier/*/scores.npy out/scores.npy && cat out/earlier/*/run.json").out ==
          damaged);
  }
  scratch.write("out/run.json", R"({"format": "filterbench-results", "version": 99})");
  CHECK_CONTAINS(execute(scratch, command).errors, "upgrade filterbench");
}

TEST_CASE("an edited file is kept, and a user's file of the same name is left alone") {
  const Scratch scratch;
  scratch.write("s.json", quick_study);
  scratch.write("out/tables/timing.md", "mine");
  const Execution first = execute(scratch, "run s.json --out out");
  CHECK(first.status == 0);
  CHECK_CONTAINS(first.errors, "the new one is out/tables/timing-filterbench.md");
  CHECK_CONTAINS(bytes_of(scratch.path("out/tables/timing-filterbench.md")), "ekf");
  CHECK(execute(scratch, "run s.json --out out --fresh").status == 0);
  CHECK_FALSE(std::filesystem::exists(scratch.path("out/earlier")));

  for (const auto& [name, command] : {std::pair{"tables/summary-time.tex", "report out"},
                                      {"tables/summary-time.tex", "run s.json --out out --no-report"},
                                      {"steps.csv", "run s.json --out out --no-report"}}) {
    scratch.write(std::string("out/") + name, command);
    const std::string errors = execute(scratch, command).errors;
    const std::size_t place = errors.find("out/earlier/");
    REQUIRE(place != std::string::npos);
    CHECK(bytes_of(scratch.path(errors.substr(place, errors.find('\n', place) - place))) == command);
  }
  CHECK(bytes_of(scratch.path("out/tables/timing.md")) == "mine");

  scratch.write("other/figures", "mine");
  CHECK(execute(scratch, "run s.json --out other").status == 2);
  CHECK(shell(scratch, "ls -A other").out == "figures\n");
}

TEST_CASE("a killed run leaves no temporary folder, and the next one clears its drafts") {
  const Scratch scratch;
  scratch.write("s.json", quick_study);
  scratch.write("bin/gnuplot", "#!/bin/sh\nkill -9 $PPID\n");
  CHECK(shell(scratch, "chmod +x bin/*; mkdir tmp; TMPDIR=$PWD/tmp PATH=$PWD/bin:$PATH " + program +
                           " run s.json --out out")
            .status == 137);
  CHECK(std::filesystem::is_empty(scratch.path("tmp")));
  for (const char* name :
       {".tuning.csv.draft", "figures/.a.svg.draft", "policies/.a.json.draft", ".mine.draft"})
    scratch.write(std::string("out/") + name, "");
  CHECK(execute(scratch, "run s.json --out out --no-report").status == 0);
  CHECK(shell(scratch, "find out -name '*.draft'").out == "out/.mine.draft\n");
}

TEST_CASE("when Slurm runs none of the shards, their merge fails") {
  const Scratch scratch;
  scratch.write("s.json", quick_study);
  scratch.write("bin/sbatch",
                "#!/bin/sh\ncase $* in *--array*) cat >shard.sh;; *) cat >merge.sh;; esac; echo 1\n");
  const std::string submit = "chmod +x bin/*; PATH=$PWD/bin:$PATH " + program +
                             " run s.json --out out --no-report --slurm 2",
                    shards = "; for i in 0 1; do SLURM_ARRAY_TASK_ID=$i sh shard.sh; done",
                    merge = "; sh merge.sh";
  REQUIRE(shell(scratch, submit + shards + merge).status == 0);
  const Execution cancelled = shell(scratch, submit + " --set /seed=2" + merge);
  CHECK(cancelled.status == 2);
  CHECK_CONTAINS(cancelled.errors, "1-of-2: holds earlier results");
  CHECK_CONTAINS(execute(scratch, "report out").errors, "has not finished");
  CHECK(shell(scratch, submit + " --set /seed=2" + shards + merge).status == 0);
  CHECK_FALSE(std::filesystem::exists(scratch.path("out/filterbench-unfinished.txt")));
}

TEST_CASE("reusing a folder loses neither earlier results nor a user's files") {
  const Scratch scratch;
  scratch.write("s.json", quick_study);
  scratch.write("out/figures/mine.svg", "mine");
  REQUIRE(execute(scratch, "run s.json --out out").status == 0);
  const std::string summary = bytes_of(scratch.path("out/summary.csv"));
  const Execution other = execute(scratch, "run nile --out out");
  CHECK(other.status == 2);
  CHECK_CONTAINS(other.errors, "holds the results of another scenario");
  CHECK(bytes_of(scratch.path("out/summary.csv")) == summary);

  CHECK(execute(scratch, "run s.json --out out --set /filters/-=gsf").status == 0);
  CHECK_FALSE(std::filesystem::exists(scratch.path("out/earlier")));  // nothing was lost
  const std::string wider = bytes_of(scratch.path("out/summary.csv"));
  CHECK_CONTAINS(execute(scratch, "run s.json --out out --set /seed=2 --no-report").errors,
                 "earlier results are kept in");
  CHECK(shell(scratch, "cat out/earlier/*/summary.csv").out == wider);
  CHECK(execute(scratch, "report out/earlier/*").status == 0);
  CHECK_FALSE(std::filesystem::exists(scratch.path("out/report.html")));  // it would show the old numbers
  CHECK(bytes_of(scratch.path("out/figures/mine.svg")) == "mine");
}

TEST_CASE("a rerun that fails keeps the results that it would have wiped") {
  const Scratch scratch;
  scratch.write("s.json", R"({"episodes": 50, "systems": ["linear-gaussian"], "filters": ["saboteur"]})");
  const std::string command = "run s.json --out out --fresh --no-report" + with_library("faulty_plugins");
  scratch.write("truce", "");
  REQUIRE(execute(scratch, command).status == 0);
  const std::string summary = bytes_of(scratch.path("out/summary.csv"));
  std::filesystem::remove(scratch.path("truce"));
  for (int rerun = 0; rerun < 2; ++rerun) CHECK(execute(scratch, command).status == 1);
  CHECK(shell(scratch, "cat out/earlier/*/summary.csv").out == summary);
  CHECK_CONTAINS(execute(scratch, "check out out --only accuracy").out,
                 "cannot tell: it failed in the baseline too");
}

TEST_CASE("three shards merge into the bytes of a plain run, and train their policy once") {
  const Scratch scratch;
  scratch.write("s.json", varied_study);
  REQUIRE(execute(scratch, "run s.json --out plain --no-report").status == 0);
  for (const std::string sharing : {"", "--shared common"}) {
    CAPTURE(sharing);
    int trainings = 0;
    for (int i = 0; i < 3; ++i) {
      const Execution shard =
          execute(scratch, fmt::format("run s.json --shard {0}/3 --out s{0} {1}", i, sharing));
      CHECK(shard.status == 0);
      trainings += shard.errors.contains("trained ") ? 1 : 0;
      const int own =
          Json::parse(bytes_of(scratch.path(fmt::format("s{}/run.json", i))))["cells"][2]["episodes_here"];
      CHECK_NEAR(own, 700 / 3.0, 20);  // a large cell spreads
    }
    CHECK(trainings == 1);
    CHECK(shell(scratch, "mv s.json away; " + program +
                             " merge s2 s0 s1 --out merged; status=$?; mv away s.json; exit $status")
              .status == 0);
    CHECK(differing_files(scratch, "plain", "merged").empty());
    shell(scratch, "rm -r s0 s1 s2 merged");
  }
}

TEST_CASE("merge names a shard that is missing, repeated, foreign or damaged") {
  const Scratch scratch;
  scratch.write("s.json", quick_study);
  for (int i = 0; i < 3; ++i) execute(scratch, fmt::format("run s.json --shard {0}/3 --out s{0}", i));
  execute(scratch, "run s.json --shard 2/3 --out other --set /seed=2");
  const auto refused = [&](const std::string& shards) {
    const Execution merge = execute(scratch, "merge --out merged " + shards);
    CHECK(merge.status == 2);
    CHECK_FALSE(std::filesystem::exists(scratch.path("merged")));
    return merge.errors;
  };
  CHECK_CONTAINS(refused("s0 s2"), "shard 1/3 is missing");
  CHECK_CONTAINS(refused("s0 s1 s1 s2"), "s1: repeats shard 1/3");
  CHECK_CONTAINS(refused("other s0 s1"), "other: is foreign");
  CHECK_CONTAINS(execute(scratch, "run s.json --shard 1/3 --out s0").errors, "holds shard 0/3");
  CHECK_CONTAINS(execute(scratch, "report s0").errors, "join them with 'filterbench merge'");
  shell(scratch, "truncate -s 100 s1/blocks/*");
  CHECK_CONTAINS(refused("s0 s1 s2"), "run that shard again");
}

}  // namespace
}  // namespace filterbench::testing
