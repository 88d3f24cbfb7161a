#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

constexpr const char* shipped = "'" SOURCE_DIR "'/scenarios/";

TEST_CASE("result files have the same bytes on one thread and on two") {
  const Scratch scratch;
  const auto compare = [&](const std::string& arguments, const std::vector<std::string>& files) {
    for (const int threads : {1, 2})
      CHECK(execute(scratch, fmt::format("run {0}{1} --set '/expect=[]' --threads {2} --out {2} --no-report",
                                         shipped, arguments, threads))
                .status == 0);
    for (const std::string& file : files)
      CHECK((bytes_of(scratch.path("1/" + file)) == bytes_of(scratch.path("2/" + file))));
    for (const char* folder : {"1", "2"}) std::filesystem::remove_all(scratch.path(folder));
  };
  compare(
      "localization.json --set /episodes=700 --set /filters/-=bootstrap --set /controllers/3/episodes=20000 "
      "--set /controllers/3/restarts=5"
      " --set /controllers/3/train_filter=gsf",
      {"summary.csv", "steps.csv", "scores.npy", "traces.jsonl",
       "policies/circle-localization_gsf_neural.json"});
  compare("gains.json --set /trials=9 --set /particles=[50,70]", {"summary.csv", "gains.csv", "scores.npy"});
}

TEST_CASE("the Nile record gives the published estimates, in the stated columns") {
  const Scratch scratch;
  const Execution run = execute(scratch, fmt::format("run {}nile.json --out out --no-report", shipped));
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.out, "-641.5856");
  CHECK(run.errors.starts_with("note: read 100 rows"));
  const auto file = [&](const std::string& name) { return bytes_of(scratch.path("out/" + name)); };
  CHECK(file("summary.csv")
            .starts_with("system,filter,controller,measure,over,mean,stderr,median,n,failed,diverged,"
                         "mark\nlocal-level,ekf,"
                         "recorded,log-likelihood,final,-641.585578"));
  CHECK(file("steps.csv").starts_with("system,filter,controller,measure,step,mean,stderr\n"));
  CHECK(file("timing.csv").starts_with("system,filter,controller,cpu_seconds,"));
  CHECK(file("estimates.csv").starts_with("system,filter,controller,episode,step,time,state,mean,sd\n"));
  CHECK_CONTAINS(file("estimates.csv"), "ekf,recorded,0,99,1970,x1,798.370292");
  CHECK_CONTAINS(file("estimates.csv"), "gsf,recorded,0,99,1970,x1,798.370292");
  CHECK(Json::parse(file("run.json"))["version"] == 2);
}

TEST_CASE("bad input exits with 2 and leaves --out alone") {
  const Scratch scratch;
  const auto refused = [&](const std::string& arguments) {
    const Execution run = execute(scratch, arguments + " --out out");
    CHECK(run.status == 2);
    CHECK(run.out.empty());
    CHECK_FALSE(std::filesystem::exists(scratch.path("out")));
    return run.errors;
  };
  scratch.write("good.json", R"({"systems": ["linear-gaussian"], "filters": ["ekf"], "episodes": 2})");
  scratch.write("broken.json", "{\n\"systems\": [,]}");
  scratch.write("twice.json",
                R"({"systems": ["linear-gaussian"], "filters": ["ekf", {"type": "gsf", "type": "grid"}]})");
  scratch.write("deep.json", std::string(100000, '['));
  scratch.write("text/plugin.so", "not a library");
  CHECK_CONTAINS(refused("run absent.json"), "absent.json: cannot be read");
  CHECK_CONTAINS(refused("run broken.json"), "line 2, column 13");
  CHECK_CONTAINS(refused("run twice.json"), "/filters/1/type: is given twice");
  CHECK_CONTAINS(refused("run deep.json"), "nested more than");
  CHECK_CONTAINS(refused(R"(run good.json --set '/data={"file": "absent.csv", "observations": ["y"]}')"),
                 "/data/file: absent.csv: cannot be read");
  CHECK_CONTAINS(refused("run good.json --set /filters/5/points=3"), "--set /filters/5/points=3");
  CHECK_CONTAINS(refused("run good.json --set /filters/0/points=3"), "/filters/0/points: unknown key");
  CHECK_CONTAINS(refused("run good.json --plugins text"), "plugin.so: is not a library");
  CHECK_CONTAINS(refused("run good.json --plugins '" BINARY_DIR "/lib/not_a_plugin'"),
                 "is not a filterbench plugin");
  CHECK_CONTAINS(refused("run good.json --threads 0"), "--threads");
  CHECK_CONTAINS(refused("run good.json --thread 1"), "--thread");
  CHECK_CONTAINS(refused("rum good.json"), "did you mean 'run'?");

  scratch.write("mine/summary.csv", "my own");
  CHECK(execute(scratch, "run good.json --out mine").status == 2);
  CHECK(bytes_of(scratch.path("mine/summary.csv")) == "my own");
}

TEST_CASE("a failed cell or a missed expectation exits with 1, and the other cells are kept") {
  const Scratch scratch;
  scratch.write(
      "s.json",
      R"({"systems": ["linear-gaussian"], "filters": ["thrower", {"type": "ekf", "label": "=1+1, \"x\""}], "episodes": 50, "measures": ["mse"]})");
  const Execution run = execute(scratch, "run s.json --out out --plugins '" BINARY_DIR "/lib/test_plugins'");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.errors, "thrower / zero failed: not today");
  CHECK_CONTAINS(bytes_of(scratch.path("out/summary.csv")), "thrower,zero,mse,final,,,,0,50,0,\n");
  CHECK_CONTAINS(bytes_of(scratch.path("out/summary.csv")), R"("'=1+1, ""x""",zero,mse,final,0.)");
  CHECK_CONTAINS(bytes_of(scratch.path("out/run.json")), "not today");

  const Execution missed =
      execute(scratch, fmt::format("run {}nile.json --out nile --set /systems/0/Q=1000", shipped));
  CHECK(missed.status == 1);
  CHECK_CONTAINS(missed.errors, "missed /expect/0: local-level / ekf / recorded: final log-likelihood is");
}

TEST_CASE("a user's own particles get their gains") {
  const Scratch scratch;
  scratch.write("p.csv", "X1;x2;c\n-1;0;-2\n1;0;2\n0;2,5;0\n0;-2,5;0\n");
  scratch.write("s.json", R"({"study": "gain", "gains": ["constant", "auto"],
                              "problems": [{"type": "samples", "file": "p.csv", "coordinates": ["x1", "x2"], "forcing": "c"}]})");
  CHECK(execute(scratch, "run s.json --out out").status == 0);
  CHECK(bytes_of(scratch.path("out/gains.csv"))
            .starts_with("problem,gain,particles,index,axis,x,estimate,exact\nsamples,constant,4,0,0,-1,1,"
                         "\nsamples,constant,4,0,1,0,0,\n"));
  CHECK_CONTAINS(execute(scratch, R"(run s.json --out out --set '/measures=["gain-error"]')").errors,
                 "needs the exact gain");
  scratch.write("p.csv", "x1,x2,c\n1,2,3\n4,,6\n");
  CHECK_CONTAINS(execute(scratch, "run s.json --out out").errors, "line 3: column 'x2' is empty");
}

TEST_CASE("list shows parameters with their defaults, and every default is valid") {
  const Scratch scratch;
  CHECK_CONTAINS(execute(scratch, "list filter bootstrap").out,
                 "particles: an integer from 2 to 100000000 (default 1000)");
  CHECK(execute(scratch, "list filter ukff").status == 2);
  const Json plugins = Json::parse(execute(scratch, "list --json").out);
  CHECK(plugins.size() > 20);
  for (const Json& plugin : plugins) {
    Json choice{{"type", plugin["name"]}};
    for (const Json& parameter : plugin["parameters"])
      choice[parameter["name"].get<std::string>()] =
          parameter["required"] == true ? "/dev/null" : parameter["default"];
    const auto kind = static_cast<host::Kind>(
        std::ranges::find(host::kind_names, plugin["kind"].get<std::string>()) - host::kind_names.begin());
    CHECK_NOTHROW(plugin_spec(kind, choice));
  }
}

TEST_CASE("results do not depend on the folder's name, which moves everything on the heap") {
  const Scratch scratch;
  scratch.write("s.json",
                R"({"episodes": 2, "steps": 1, "systems": ["bearing-only", "lorenz63"], "measures": ["rmse"],
      "filters": [{"type": "fpf", "particles": 50}]})");
  for (const int length : {1, 20, 46, 70}) {
    REQUIRE(execute(scratch, "run s.json --no-report --threads 1 --out " + std::string(length, 'q')).status ==
            0);
    CHECK(differing_files(scratch, "q", std::string(length, 'q')).empty());
  }
}

}  // namespace
}  // namespace filterbench::testing
