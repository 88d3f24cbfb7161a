#include "scenario/csv.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

/// Column y as JSON, with null for a gap; or the message with which the file is refused.
std::string column_y(const std::string& text, char decimal = 0) {
  const Scratch scratch;
  scratch.write("log.csv", text);
  try {
    return Json(host::read_csv(scratch.path("log.csv"), {{"y"}}, {decimal}).columns[0]).dump();
  } catch (const host::BadInput& error) {
    return error.what();
  }
}

TEST_CASE("a log reads the same however it was saved") {
  for (const std::string text :
       {"t,y\n0,1.5\n1,\n2,-20\n", "t,y\r\n0,1.5\r\n1,NA\r\n2,-2e1", "t,y\r0,1.5\r1,nan\r2,-20",
        "\xEF\xBB\xBFy,t\n+1.5,0\n,1\n-20,2", "t;y\n0;1,5\n1;\n2;-20", "t\tY \n0\t 1.5\n1\n2\t-20",
        "\"t\",\"y\"\n\"0\",\"1,5\"\n\"1\",\"\"\n\"2\",\"-20\"",
        "Flow, by year\n\nt,y\n0,1.5\n\n1,\n,\n2,-20\n,\n\n", "y\n1.5\nNA\n-20\n\n", "y\n1,5\n\"\"\n-20",
        "# t,y\n0,1.5\n# a remark\n1,\n2,-20", "note,y\n\"two\nlines, \"\"quoted\"\"\",1.5\nb,\nc,-20"}) {
    CAPTURE(text);
    CHECK(column_y(text) == "[1.5,null,-20.0]");
  }
}

TEST_CASE("an ambiguous or broken log is refused with its line") {
  CHECK_CONTAINS(column_y("y\n1.2\n\n1.4"), "line 3: is blank");
  CHECK_CONTAINS(column_y("t;y\n0;1,120\n1;963"),
                 "line 2: '1,120' in column 'y' could be a decimal or thousands");
  CHECK(column_y("t;y\n0;1,120\n1;963", ',') == "[1.12,963.0]");
  CHECK_CONTAINS(column_y("t;y\n0;1.120\n1;9,5"), "line 2: '1.120'");
  CHECK_CONTAINS(column_y("t,y\n0,1,5"), "line 2: has 3 cells");
  CHECK_CONTAINS(column_y("t,y\n0,1\n1,12 m"), "line 3: '12 m' in column 'y' is not a number");
  CHECK_CONTAINS(column_y("t,y\n0,inf"), "line 2: 'inf'");
  CHECK_CONTAINS(column_y("t,y1\n0,1"), "has no column 'y'; did you mean 'y1'?");
  CHECK_CONTAINS(column_y("y,y\n0,1"), "has several columns 'y'");
  CHECK_CONTAINS(column_y("t,y\n"), "has no rows");
}

TEST_CASE("recorded controls move the state, and rows without truth are skipped") {
  const Json scenario =
      R"({"systems": [{"type": "linear-gaussian", "B": 1, "Q": 0}], "filters": ["ekf"], "measures": ["mse"],
                            "data": {"observations": ["y"], "time": "t", "controls": ["u"], "truth": {"x1": "x"}}})"_j;
  const Run run(scenario, "t,y,u,x\n0,0,5,\n1,,-2,6\n2,,0,6\n3,,,");  // the estimates are 0, 5, 3, 3
  CHECK(run.mean("ekf", "mse", "time") == 5);
  CHECK(run.mean("ekf", "mse") == 9);
  CHECK_CONTAINS(refusal(scenario, "t,y,u,x\n0,,5,1\n1,,5,1"), "no row holds an observation");
  CHECK_CONTAINS(refusal(scenario, "t,y,u,x\n1,,5,1\n0,,5,1"), "line 3: time goes back from 1 to 0");
  CHECK_CONTAINS(refusal(scenario, "t,y,u,x\n0,,,1\n1,,5,1"), "line 2: column 'u' is empty");
}

}  // namespace
}  // namespace filterbench::testing
