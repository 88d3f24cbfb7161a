// What a release stored opens in this one.
#include "results/scores_file.hpp"
#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

const std::string released = SOURCE_DIR "/tests/released/1";

TEST_CASE("results of format 1 open with their measures under the names that mean the same") {
  const host::Results old = host::read_results(released + "/results");
  CHECK(old.cells[0].find("rmse") < 0);
  // From its summary.csv; its mse was the mean over two states.
  CHECK_NEAR(old.row(0, old.cells[0].find("spatial-rmse"), "time").mean, 1.1292905019993473, 1e-14);
  CHECK_NEAR(old.row(1, old.cells[1].find("mse"), "final").mean, 2 * 1.039560095451302, 1e-14);
  CHECK_NEAR(old.row(1, old.cells[1].find("nll"), "time").mean, 2.332475005649241, 1e-14);

  const Scratch scratch;
  std::filesystem::copy(released + "/results", scratch.path("old"), std::filesystem::copy_options::recursive);
  CHECK(execute(scratch, "report old").status == 0);
  CHECK_CONTAINS(bytes_of(scratch.path("old/tables/summary-final.md")), "spatial-rmse");
  CHECK_CONTAINS(bytes_of(scratch.path("old/report.html")),
                 "gsf / heuristic is cheapest");  // neural was trained
  CHECK(std::filesystem::exists(scratch.path("old/figures/steps-spatial-rmse-bearing-only.svg")));
  CHECK(std::filesystem::exists(scratch.path("old/figures/estimate-x-bearing-only-gsf-neural.svg")));
  CHECK(bytes_of(scratch.path("old/summary.csv")) == bytes_of(released + "/results/summary.csv"));
}

TEST_CASE("a baseline of format 1 gates like measures, and never unlike ones") {
  const Scratch scratch;
  const std::string run = fmt::format(
      R"(run '{0}/scenario.json' --no-report --set '/controllers/1/policy="{0}/results/policies/bearing-only_gsf_neural.json"' )",
      released);
  const std::string check = fmt::format("check '{}/results' --only accuracy ", released);
  execute(scratch, run + "--out same");
  const Execution unlike = execute(scratch, check + "same");
  CHECK(unlike.status == 1);
  CHECK_CONTAINS(unlike.out, "the baseline's rmse is now called spatial-rmse");

  execute(scratch, run + "--out upgraded --set /measures/-=spatial-rmse");
  const Execution like = execute(scratch, check + "upgraded");
  CHECK(like.status == 0);
  CHECK_CONTAINS(like.out, "0 regressed, 0 improved, 20 unchanged");
}

}  // namespace
}  // namespace filterbench::testing
