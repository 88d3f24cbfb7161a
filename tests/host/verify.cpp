#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE("verify passes sound one-episode filters, and says what is wrong with broken ones") {
  const Scratch scratch;
  const std::string verify = "verify '" BINARY_DIR "/lib/broken_filters/broken_filters.so'";
  const Execution sound = execute(scratch, verify);
  CHECK_CONTAINS(sound.out, "32 passed, 0 failed");
  const auto complaints = [&](const char* flaw) {
    const Execution run =
        execute(scratch, fmt::format(R"({} --with '{{"type": "flawed", "flaw": "{}"}}')", verify, flaw));
    CHECK(run.status == 1);
    return run.out;
  };
  CHECK_CONTAINS(sound.out, "a half turn: flawed is not written for rotations");
  CHECK_CONTAINS(complaints("no-noise"),
                 "the mean of x1 is 0.5, and the Kalman filter's is 0.6666667\n           likely cause: the "
                 "process noise is left out");
  CHECK_CONTAINS(complaints("unwrapped"), "is not wrapped");
  CHECK_CONTAINS(complaints("shared"), "likely cause: state shared between episodes");
  CHECK_CONTAINS(complaints("nan"), "after the prediction of step 3, the belief is not finite");
  CHECK_CONTAINS(execute(scratch, "verify --with saboteur '" BINARY_DIR "/lib/faulty_plugins'").out,
                 "Segmentation fault");
}

TEST_CASE("verify checks a scenario's filters on its own systems") {
  const Scratch scratch;
  scratch.write("s.json", R"({"systems": ["pendulum", "stochastic-volatility"], "steps": 5,
      "filters": ["ekf", {"type": "flawed", "flaw": {"sweep": ["none", "shared", "nan"]}},
                  {"type": "weighted", "model": "bearing-only"}]})");
  const std::string verify = "verify '" BINARY_DIR "/lib/broken_filters' --scenario s.json";
  CHECK_CONTAINS(execute(scratch, verify).errors, "s.json: /filters/2/model");
  shell(scratch, R"(sed -i 's/, "model": "bearing-only"//' s.json)");
  const Execution run = execute(scratch, verify);
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.out, "flawed[flaw=none] on pendulum\n  ok       a valid belief");
  CHECK_CONTAINS(run.out, "on stochastic-volatility\n  skipped  flawed needs observations of the form h(x)");
  CHECK_CONTAINS(run.out, "FAILED   episodes are independent: an episode gives another result");
  CHECK_CONTAINS(run.out, "at step 3, the belief is not finite");
  scratch.write("s.json", R"({"systems": ["pendulum"], "filters": ["ekf"]})");
  CHECK_CONTAINS(execute(scratch, verify).errors, "s.json: /filters: lists no filter of this library");
}

TEST_CASE("verify checks a system's varying noise") {
  const Scratch scratch;
  const auto report = [&](const char* flaw) {
    return execute(scratch, fmt::format(R"(verify '{}' --with '{{"type": "restless", "flaw": "{}"}}')",
                                        BINARY_DIR "/lib/plain_filters", flaw))
        .out;
  };
  CHECK_CONTAINS(report("none"), "9 passed, 0 failed");
  CHECK_CONTAINS(report("slope"), "the derivative by row 0 of the state in R is");
  CHECK_CONTAINS(report("sign"), "the varying part of Q is not a covariance");
}

TEST_CASE("a library for another SDK, and a name that is taken, are refused") {
  const Scratch scratch;
  CHECK_CONTAINS(execute(scratch, "list" + with_library("other_sdk")).errors,
                 "other_sdk.so: was built for SDK version 999");
  shell(scratch, "cp -r '" BINARY_DIR "/lib/faulty_plugins' copy");
  CHECK_CONTAINS(execute(scratch, "list --plugins copy" + with_library("faulty_plugins")).errors,
                 "'saboteur' has the same name as one in");
  scratch.write("copy/s.json",
                R"({"systems": ["linear-gaussian"], "filters": ["handicapped"], "plugins": "."})");
  const Execution run = execute(scratch, "run copy/s.json --out out");  // a scenario cannot load code
  CHECK_CONTAINS(run.errors, "/plugins: unknown key");
  CHECK_CONTAINS(run.errors, "there is no filter 'handicapped'");
}

TEST_CASE("the reference page is current") {
  const Scratch scratch;
  INFO("renew it with: build/bin/filterbench list --markdown > docs/reference.md");
  CHECK((execute(scratch, "list --markdown").out == bytes_of(SOURCE_DIR "/docs/reference.md")));
}

TEST_CASE("new refuses a taken name, a bad name and a folder that is not empty") {
  const Scratch scratch;
  scratch.write("mine/notes.txt", "");
  CHECK_CONTAINS(execute(scratch, "new filter ekf --out a").errors, "there is a filter 'ekf' already");
  CHECK_CONTAINS(execute(scratch, "new filter '../x' --out a").errors, "cannot name a plugin");
  CHECK_CONTAINS(execute(scratch, "new fitler x --out a").errors, "did you mean 'filter'?");
  CHECK_CONTAINS(execute(scratch, "new filter x --out mine").errors, "is not empty");
  CHECK_CONTAINS(execute(scratch, "new filter x --template particles --out a").errors,
                 "did you mean 'particle'?");
  CHECK_CONTAINS(execute(scratch, "new gain x --template particle --out a").errors, "has only one template");
}

}  // namespace
}  // namespace filterbench::testing
