#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE(
    "a policy is saved, reused while it is up to date, loaded elsewhere, and refused where it does not fit") {
  const Scratch scratch;
  scratch.write("train.json",
                R"({"episodes": 100, "steps": 5, "systems": ["circle-localization"], "filters": ["gsf"],
                                  "controllers": [{"type": "neural", "episodes": 3000, "restarts": 2}]})");
  const std::string policy = "out/policies/circle-localization_gsf_neural.json";
  CHECK_CONTAINS(execute(scratch, "run train.json --out out").errors, "trained " + policy);
  const std::string summary = bytes_of(scratch.path("out/summary.csv"));
  const Json saved = Json::parse(bytes_of(scratch.path(policy)));
  CHECK(saved["version"] == 1);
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
  damaged["weights"].erase(0);
  scratch.write(policy, damaged.dump());
  CHECK_CONTAINS(execute(scratch, load).errors, "weights, but needs");
  damaged["version"] = 2;
  scratch.write(policy, damaged.dump());
  CHECK_CONTAINS(execute(scratch, load).errors, "has format version 2");
  CHECK(execute(scratch, "run train.json --out out").status == 2);
  CHECK(bytes_of(scratch.path(policy)) == damaged.dump());
}

}  // namespace
}  // namespace filterbench::testing
