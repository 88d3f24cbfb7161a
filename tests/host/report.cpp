#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE("a label stays text in the page, the figures and the tables") {
  const Scratch scratch;
  Json scenario =
      R"({"episodes": 50, "steps": 4, "systems": ["linear-gaussian"], "filters": ["ekf", {"type": "gsf"}]})"_j;
  scenario["filters"][1]["label"] = R"('`touch ran`';<i>%s&\x_1$ @a)";
  scratch.write("s.json", scenario.dump());
  const Execution run = shell(scratch, "TMPDIR=$PWD " + program + " run s.json --out out");
  CHECK(run.errors.empty());
  const std::string page = bytes_of(scratch.path("out/report.html"));
  CHECK_CONTAINS(page, "tie for first");
  CHECK_CONTAINS(page, R"(`touch ran`&#39;;&lt;i&gt;%s&amp;\x_1$ @a)");
  CHECK(page.find("<i>") == std::string::npos);
  for (const char* figure : {"ranking", "steps-rmse"}) {
    const std::string stem = scratch.path(fmt::format("out/figures/{}-linear-gaussian", figure));
    CHECK_CONTAINS(bytes_of(stem + ".svg"), R"(’`touch ran`’;&lt;i>%s&amp;\x_1$ @a)");
    CHECK(bytes_of(stem + ".pdf").starts_with("%PDF"));
  }
  CHECK_CONTAINS(bytes_of(scratch.path("out/tables/ranking.tex")),
                 R"(\textless{}i\textgreater{}\%s\&\textbackslash{}x\_1\$)");
  CHECK_CONTAINS(bytes_of(scratch.path("out/tables/summary-final.md")), R"(\`touch ran\`';&lt;i&gt;)");
}

TEST_CASE("without gnuplot the tables remain, and report adds the figures later from the folder alone") {
  const Scratch scratch;
  const Execution bare = shell(scratch, "PATH=/nowhere " + program + " run nile --out out");
  CHECK(bare.status == 0);
  CHECK_CONTAINS(bytes_of(scratch.path("out/report.html")), "apt-get install gnuplot-nox");
  CHECK_CONTAINS(bytes_of(scratch.path("out/report.html")), "<td>-641.5856</td>");
  CHECK(shell(scratch, "mv out moved; rm -r moved/blocks; " + program + " report moved").status == 0);
  CHECK_CONTAINS(bytes_of(scratch.path("moved/report.html")), "data:image/svg+xml");
  CHECK(std::filesystem::exists(scratch.path("moved/figures/estimate-x1-local-level-ekf.pdf")));
}

}  // namespace
}  // namespace filterbench::testing
