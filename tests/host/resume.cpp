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
  shell(scratch, "cp -r '" BINARY_DIR "/lib/troublemakers' mine");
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
  shell(scratch, "echo rebuilt >> mine/troublemakers.so");
  CHECK(reused("") == "10");
  CHECK(reused("--fresh") == "00");
  CHECK(reused("--set /seed=2") == "00");
  scratch.write("log.csv", "y\n1\n3\n");
  CHECK(reused("") == "00");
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
  const std::string command = "run s.json --out out --fresh --no-report" + with_library("troublemakers");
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
      trainings += shard.errors.find("trained ") != std::string::npos ? 1 : 0;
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
