#include <fmt/format.h>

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
        "y,t\n1.5,0\n#N/A,1\n\u221220,2", "# t,y\n0,1.5\n# a remark\n1,\n2,-20",
        "note,y\n\"two\nlines, \"\"quoted\"\"\",1.5\nb,\nc,-20"}) {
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
  CHECK(column_y("t;y\n0;1.901,5\n1;1 234\n2;-1.234.567") == "[1901.5,1234.0,-1234567.0]");
  CHECK_CONTAINS(column_y("t;y\n0;1,234,5"), "line 2: '1,234,5'");
  CHECK_CONTAINS(column_y("y,t\n#DIV/0!,1"), "line 2: '#DIV/0!'");
  CHECK_CONTAINS(column_y("t,y\n0,inf"), "line 2: 'inf'");
  CHECK_CONTAINS(column_y("t,y1\n0,1"), "has no column 'y'; did you mean 'y1'?");
  CHECK_CONTAINS(column_y("y,y\n0,1"), "has several columns 'y'");
  CHECK_CONTAINS(column_y("t,y\n"), "has no rows");
}

/// The times of a log with these cells, separated by semicolons; or the message with which it is refused.
std::string times_of(const std::vector<std::string>& cells, const host::CsvDialect& dialect = {}) {
  const Scratch scratch;
  scratch.write("log.csv", fmt::format("t;y\n{};1\n", fmt::join(cells, ";1\n")));
  try {
    return Json(host::read_csv(scratch.path("log.csv"), {{"t", false, true}}, dialect).columns[0]).dump();
  } catch (const host::BadInput& error) {
    return error.what();
  }
}

TEST_CASE("dates give the same interval however they are spelled") {
  for (const auto& [first, second] : std::vector<std::pair<std::string, std::string>>{
           {"2024-02-28T23:30:00", "2024-03-01T12:00:00.25"},
           {"2024-02-28 23:30", "2024-03-01 12:00:00,25"},
           {"2024-02-28T23:30:00Z", "2024-03-01T13:30:00.250+01:30"},
           {"2024-02-28 18:30:00 -0500", "2024-03-01 12:00:00.25 UTC"},
           {"20240228T233000", "20240301T120000.25"},
           {"20240228233000", "2024/3/1 12:00:00.25"},
           {"28.02.2024 23:30", "01.03.2024 12:00:00.25"},
           {"2/28/2024 11:30 PM", "3/1/2024 12:00:00.25 pm"},
           {"28-Feb-24 23:30", "1 March 2024 12:00:00.25"},
           {"Wed, Feb 28th, 2024 at 11:30pm", "Fri Mar  1 12:00:00.25 2024"},
           {"0:00:00", "36:30:00.25"}}) {
    CAPTURE(first);
    CHECK(times_of({first, second}) == "[0.0,131400.25]");
  }
  CHECK(times_of({"2024-01-01T00:00:00.000000001", "2024-01-01T00:00:00.000000002"}) == "[0.0,1e-09]");
  CHECK(times_of({"20240131", "20240201"}, {.time_unit = 86400}) == "[0.0,1.0]");
  CHECK(times_of({"2023-12", "Jan 2024"}, {.time_unit = 86400}) == "[0.0,31.0]");
  CHECK(times_of({"-1e-3", "2024.01", "1704067200"}) == "[-0.001,2024.01,1704067200.0]");
  CHECK(times_of({"2024.01", "2024.02"}) == "[2024.01,2024.02]");
}

TEST_CASE("an ambiguous date is refused with its line and column") {
  const std::vector<std::string> either{"01/02/2024", "02/02/2024"};
  CHECK_CONTAINS(times_of(either), "line 3: the date in column 't' could have its day, month or year first");
  CHECK(times_of(either, {.date_order = "dmy", .time_unit = 86400}) == "[0.0,1.0]");
  CHECK(times_of(either, {.date_order = "mdy", .time_unit = 86400}) == "[0.0,31.0]");
  CHECK(times_of({"01/02/2024 10:00", "01/02/2024 10:01"}) == "[0.0,60.0]");
  CHECK_CONTAINS(times_of({"13/01/2024", "01/14/2024"}), "line 3: '01/14/2024' in column 't' is not a date");
  CHECK_CONTAINS(times_of({"2023-02-28", "2023-02-29"}), "line 3: '2023-02-29' in column 't' is not a date");
  CHECK_CONTAINS(times_of({"12:30"}), "line 2: '12:30' in column 't' could be hours and minutes");
  CHECK_CONTAINS(times_of({"2024-01-01T00:00Z", "2024-01-01T01:00"}),
                 "line 3: '2024-01-01T01:00' in column 't' does not match");
  CHECK_CONTAINS(times_of({"2024-01-01 10:00 CET"}),
                 "line 2: '2024-01-01 10:00 CET' in column 't' is not a number");
}

TEST_CASE("a date and a time of day in two columns set the model's interval") {
  const Run run(R"({"systems": ["cliff"], "filters": ["ekf"], "measures": ["covariance-trace"],
                    "data": {"observations": ["y"], "time": ["day", "clock"], "time_unit": "hours"}})"_j,
                "day,clock,y\n,hh:mm,m/s2\n2024-12-31,23:00,0\n2025-01-01,01:30,\n");
  CHECK_NEAR(run.mean("ekf", "covariance-trace"), 0.5 + 2.5, 1e-14);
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
