#include <fmt/format.h>

#include "logs/joining.hpp"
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
        "\xEF\xBB\xBFy,t\n+1.5,0\n,1\n-20,2", "t;y\n0;1,5\n1;\n2;-20", "t\tY \n0\t 1.5\n1\t\n2\t-20",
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
  CHECK_CONTAINS(column_y("t,y\n0," + std::string(39, 'a') + "\u00E9"), "a' in column 'y'");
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
    const host::FileSpec spec{.dialect = dialect,
                              .time = {{"t", false, true}},
                              .series = {{host::observation_role, "", {{"y"}}, {}}}};
    const host::CsvTable table = host::read_csv(scratch.path("log.csv"), {{"y"}, spec.time[0]}, dialect);
    return Json(host::join_files({{table, &spec, "log.csv"}}).times).dump();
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

TEST_CASE("a day of the year is not a month") {
  const host::CsvDialect days{.time_unit = 86400};
  CHECK(times_of({"2024-005T12:00", "2024-006T00:00", "2024-366T120000", "2025-01-01T12:00"}, days) ==
        "[0.0,0.5,361.0,362.0]");
  CHECK(times_of({"2024-005", "2024-012"}, days) == "[0.0,7.0]");
  CHECK(times_of({"2024.005", "2024.012"}, {'.'}) == "[2024.005,2024.012]");
  for (const std::string cell : {"2023-366", "2024-000", "2024-5T12:00", "005/2024", "-00:00:01"})
    CHECK_CONTAINS(times_of({cell}), "line 2: '" + cell + "'");
}

TEST_CASE("digits alone are a date or a count only if the scenario tells which") {
  const std::vector<std::string> either{"20000101", "20000201"};
  CHECK_CONTAINS(times_of(either), "line 2: '20000101' in column 't' could be a date or a count");
  CHECK_CONTAINS(times_of(either, {.time_unit = 1e-3}), "could be a date or a count");
  CHECK(times_of(either, {.date_order = "ymd"}) == "[0.0,2678400.0]");
  CHECK(times_of(either, {.time_unit = 1e-3, .stamps = {1e-3}}) == "[20000101.0,20000201.0]");
  CHECK(times_of({"202401311259", "202401311300"}, {.time_unit = 60}) == "[0.0,1.0]");
  CHECK(times_of({"12345678", "12345679"}) == "[12345678.0,12345679.0]");
  CHECK_CONTAINS(times_of({"31012024"}, {.date_order = "dmy"}),
                 "line 2: '31012024' in column 't' is not a date");
}

TEST_CASE("stamps lose no nanosecond, and keep their origin where a double can hold it") {
  CHECK(times_of({"1700000000000000001", "1700000000000000002"}, {.stamps = {1e-9}}) == "[0.0,1e-09]");
  CHECK(times_of({"1.700000000000000001e+18", "17000000000000000030E-1", "1.8e18"}, {.stamps = {1e-9}}) ==
        "[0.0,2e-09,100000000.0]");
  const Json fine =
      Json::parse(times_of({"1700000000,999999999", "1700000001"}, {.time_unit = 1e-9, .stamps = {1}}));
  CHECK_NEAR(fine[1].get<double>(), 1, 1e-6);
  CHECK(times_of({"-1500.5", "-0.5", "5000"}, {.stamps = {1e-3}}) == "[-1.5005,-0.0005,5.0]");
  CHECK(times_of({"1871", "1873"}, {.time_unit = 86400, .stamps = {365.25 * 86400}}) == "[0.0,730.5]");
  CHECK_CONTAINS(times_of({"1", "NA"}, {.stamps = {1}}), "line 3: 'NA' in column 't' is a gap");
  CHECK_CONTAINS(times_of({"1e19"}, {.stamps = {1}}), "line 2: '1e19' in column 't' is too large");
  CHECK_CONTAINS(times_of({"2024-01-01"}, {.stamps = {1}}), R"(leave out "stamps" for dates)");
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

/// A random walk in column z over column t, with these changes to its "data" and its system.
Json logged_walk(const Json& data = Json::object(), const Json& system = Json::object()) {
  Json scenario =
      R"({"filters": ["ekf"], "measures": ["log-likelihood"], "data": {"observations": ["z"], "time": "t"},
      "systems": [{"type": "equations", "states": ["x"], "next": ["x"], "observe": ["x"], "Q": "0.1*dt", "R": 0.01,
                   "prior": {"mean": [0], "covariance": [[100]]}}]})"_j;
  scenario["data"].merge_patch(data);
  scenario["systems"][0].merge_patch(system);
  return scenario;
}

/// The walk's observations, each after its own text.
std::string walk_log(const std::string& header, const std::array<const char*, 5>& before) {
  return fmt::format("{},z\n{},1.2\n{},1.4\n{},1.1\n{},1.9\n{},2.3\n", header, before[0], before[1],
                     before[2], before[3], before[4]);
}

const std::string plain_walk = walk_log("t", {"0", "0.5", "1", "2", "2.5"});

/// The values are those of a Kalman filter at the times 0, 0.5, 1, 2 and 2.5.
void check_walk(const std::string& log, const Json& data = Json::object()) {
  CAPTURE(log);
  const Run run(logged_walk(data), log);
  CHECK_NEAR(run.mean("ekf", "log-likelihood"), -6.652749, 1e-6);
  const ConstBlock mean = run.outcome("ekf").traces.at(0).mean.block();
  CHECK_NEAR(mean(0, mean.columns - 1), 2.232884, 1e-6);
}

/// What a run says about its log, a line each. Throws if it is refused.
std::string notes_on(Json scenario, const std::string& log) {
  const Scratch scratch;
  scratch.write("log.csv", log);
  scenario["data"]["file"] = "log.csv";
  host::Faults faults;
  const host::Scenario read = host::read_scenario(std::move(scenario), scratch.path(""), faults);
  host::plan_study(read, registry(), faults);
  faults.raise("test");
  return fmt::to_string(fmt::join(faults.notes, "\n"));
}

TEST_CASE("numbers that are unlikely to be the model's time need their unit") {
  const std::string milliseconds =
      walk_log("t", {"1700000000000", "1700000000500", "1700000001000", "1700000002000", "1700000002500"});
  CHECK_CONTAINS(refusal(logged_walk({{"time_unit", "milliseconds"}}), milliseconds),
                 R"("stamps": "milliseconds")");
  check_walk(milliseconds, {{"stamps", "milliseconds"}});

  const std::string nanoseconds =
      walk_log("t", {"1700000000000000000", "1700000000500000000", "1700000001000000000",
                     "1700000002000000000", "1700000002500000000"});
  CHECK_CONTAINS(refusal(logged_walk(), nanoseconds),
                 "line 2: the time 1700000000000000000 looks like nanoseconds");
  check_walk(nanoseconds, {{"stamps", "nanoseconds"}});

  const std::string counter = walk_log("t", {"20240101", "20240601", "20241101", "20242101", "20242601"});
  CHECK_CONTAINS(refusal(logged_walk(), counter), R"("stamps")");
  check_walk(counter, {{"stamps", "milliseconds"}});

  const std::string uptime = walk_log("t", {"0", "500", "1000", "2000", "2500"});
  CHECK_CONTAINS(refusal(logged_walk(), uptime),
                 "line 3: the usual interval is 500, but equations has a dt of 1");
  CHECK(refusal(logged_walk(Json::object(), {{"dt", 5.1}}), uptime).empty());
  check_walk(uptime, {{"stamps", "microseconds"}, {"time_unit", "milliseconds"}});

  CHECK_CONTAINS(refusal(logged_walk({{"time_unit", "seconds"}}), plain_walk), R"(give theirs in "stamps")");
  check_walk(walk_log("t", {"1700000000", "1700000000.5", "1700000001", "1700000002", "1700000002.5"}));
}

TEST_CASE("several columns of stamps add up") {
  const std::string log =
      walk_log("s,ns", {"1700000000,600000000", "1700000001,100000000", "1700000001,600000000",
                        "1700000002,600000000", "1700000003,100000000"});
  check_walk(log, R"({"time": ["s", "ns"], "stamps": ["seconds", "nanoseconds"]})"_j);
  CHECK_CONTAINS(refusal(logged_walk(R"({"time": ["s", "ns"]})"_j), log), R"(in "stamps")");
  CHECK_CONTAINS(refusal(logged_walk(R"({"time": ["s", "ns"], "stamps": "seconds"})"_j), log),
                 "/data/stamps: must give one unit for each column");
  CHECK_CONTAINS(refusal(logged_walk({{"stamps", "ms"}}), plain_walk),
                 R"("ms" is not a unit; choose from nanoseconds)");
}

TEST_CASE("durations, midnight, days of the year and other spellings give the same walk") {
  check_walk(walk_log("t", {"0 days 23:59:59", "0 days 23:59:59.5", "1 days 00:00:00", "1 day 0:00:01",
                            "1 days 00:00:01.5"}));
  check_walk(walk_log("t", {"23:59:59.0", "23:59:59.5", "00:00:00.0", "00:00:01.0", "00:00:01.5"}));
  CHECK_CONTAINS(refusal(logged_walk(), "t,z\n23:59:58,1\n00:00:00,1\n23:59:59,1\n"),
                 "line 4: time goes back");
  check_walk(walk_log("t", {"2024-005T23:59:59", "2024-005T23:59:59.5", "2024-006T00:00", "2024-006T00:00:01",
                            "2024-006T00:00:01.5"}));
  check_walk("#t [s],z\n0,1.2\n0.5,1.4\n0.7,-nan\n1,1.1\n2,1.9\n2.5,2.3\n", {{"time", "#t [s]"}});
  check_walk("# z,t\n\n" + plain_walk);
}

TEST_CASE("a log whose time never advances is refused") {
  CHECK_CONTAINS(refusal(logged_walk(), "t,z\n1.70E+18,1.2\n1.70E+18,1.4\n"), "line 3: time never advances");
  CHECK_CONTAINS(refusal(logged_walk(), "t,z\n2024-01-01,1.2\n2024-01-01,1.4\n"), "time never advances");
  CHECK(refusal(logged_walk(), "t,z\n3,1.2\n").empty());
}

TEST_CASE("a clock without its colons is refused where a minute turns") {
  CHECK_CONTAINS(refusal(logged_walk(), "t,z\n123558,1\n123559,1\n123600,1\n123601,1\n"),
                 "line 4: 123600 after 123559");
  CHECK(refusal(logged_walk(), "t,z\n58,1\n59,1\n60,1\n101,1\n").empty());
}

TEST_CASE("a row whose cells may have shifted is refused") {
  CHECK_CONTAINS(column_y("t,acc,y,battery\n0,9.8,1.2,55\n1,1.1,55\n"),
                 "line 3: has 3 of the header's 4 cells");
  CHECK_CONTAINS(column_y("t,y,u\n0,1.2,\n1,1,5,\n"), "line 3: has 4 cells, but line 2 has 3");
  CHECK(column_y("t,y,\n0,1\n1,2,\n") == "[1.0,2.0]");
  CHECK(column_y("t,y\n0,1,\n1,2,\n") == "[1.0,2.0]");
  CHECK_CONTAINS(refusal(logged_walk(), "t,z\n0s,1m\n1,2\n"), "line 2: '1m'");
  CHECK_CONTAINS(refusal(logged_walk(), "day,t,z\n1,#REF!,#REF!\n1,1,2\n"), "line 2: '#REF!'");
}

TEST_CASE("a row of totals is not a step") {
  CHECK_CONTAINS(column_y("year,y\n1871,1\n1872,2\n\nTotal:,3\n"), "line 5: 'Total' starts a summary");
  CHECK(column_y("kind,y\npart,1\ntotal,2\n") == "[1.0,2.0]");
}

TEST_CASE("a row that starts with # does not vanish, and a remark does") {
  for (const std::string first : {"####", "#SPILL!", "#WERT!", "#N/A Field"}) {
    check_walk(walk_log("note,t", {"a,0", (first + ",0.5").c_str(), "a,1", "a,2", "a,2.5"}));
    CHECK_CONTAINS(column_y("y,t\n1,0\n" + first + ",1\n"), "line 3: '" + first + "' in column 'y'");
    CHECK_CONTAINS(column_y("y\n1\n" + first + "\n"), "line 3: '" + first + "' in column 'y'");
  }
  for (const std::string row : {"#1,2.5", "#1,", "#left,2.5", "#NV,"})
    CHECK_CONTAINS(column_y("run,y\n0,1\n" + row + "\n"), "line 3: starts with '#");
  CHECK(column_y("run,y\n\"#1\",2.5\n") == "[2.5]");
  for (const std::string remark : {"#", "########", "# 1,2.5", "#restarted", "#restarted,",
                                   "#reset, 12 s lost", "#t,y", "## Part 2, 5", "#TODO", "# said,\"stop"}) {
    CAPTURE(remark);
    CHECK(column_y("t,y\n0,1\n" + remark + "\n1,2\n# go\"\n") == "[1.0,2.0]");
  }
}

TEST_CASE("a stray quote joins neither cells nor rows") {
  check_walk(walk_log("t,part", {"0,a", "0.5,12\" wheel", "1,\"big", "2,14\" wheel", R"(2.5,"a" or "b")"}));
  CHECK(column_y("t,part,y,u\n1,12\" wheel,100,7\n") == "[100.0]");
  CHECK_CONTAINS(column_y("t,part,y\n0,\",1\n1,\",2\n"),
                 "line 2: opens a quote that runs on into another row");
  CHECK_CONTAINS(column_y("t,y\n0,1\"5\n"), "line 2: '1\"5'");
  CHECK_CONTAINS(column_y("t,y,note\n0,1,\"two\nlines\"\n1,x,\n"), "line 4: 'x'");
}

TEST_CASE("a last line is refused as cut only on evidence") {
  check_walk(plain_walk.substr(0, plain_walk.size() - 1));
  const std::string fixed = "t,y\n0,1.25\n1,1.40\n2,1.15\n3,";
  CHECK(column_y(fixed + "2.35") == "[1.25,1.4,1.15,2.35]");
  CHECK(column_y(fixed + "2.3\n") == "[1.25,1.4,1.15,2.3]");
  for (const std::string cut : {"2.3", "2.", "2"})
    CHECK_CONTAINS(column_y(fixed + cut),
                   "line 5: '" + cut + "' in column 'y' ends the file with fewer digits");
  CHECK_CONTAINS(column_y("y\n1.2e+01\n1.4e+00\n1.1e+01\n2.3e+0"), "seems to be cut short");
  CHECK_CONTAINS(column_y("y\n0.7576483434941952\n1.250114815778851\n0.91992481858\n0.59"),
                 "seems to be cut short");
  CHECK_CONTAINS(column_y("t,y,u\n0,1.25,7\n1,1.2"),
                 "line 3: has 2 of the header's 3 cells; the file seems to be cut");
  CHECK(column_y("y\n0.7576483434941952\n0.8163256765951848\n0.9350103112929811\n0.59463982029121")
            .ends_with("121]"));
  CHECK(column_y("y,u\n1,1.25\n2,1.40\n3,1.15\n4,2.") == "[1.0,2.0,3.0,4.0]");
  CHECK_CONTAINS(notes_on(logged_walk(), "t,z\n0,1.2\n1,1.4\n2,1.1\n3,2"),
                 "line 5: '2' in column 'z' ends the file and is shorter");
  CHECK_CONTAINS(notes_on(logged_walk(), "t,z\n0,1120\n1,963\n2,11"), "line 4: '11'");
}

TEST_CASE("uneven times need a system that follows them") {
  const auto with = [](const Json& system, const Json& data = Json::object()) {
    return logged_walk(data, system);
  };
  const std::string finding = "line 5: the interval is 1 where 0.5 is usual, but the dynamics and noise of";
  CHECK_CONTAINS(refusal(with({{"Q", 0.1}}), plain_walk), finding);
  CHECK_CONTAINS(refusal(with({{"Q", "0.1 + 0*dt"}}), plain_walk), finding);
  CHECK_CONTAINS(refusal(with({{"Q", 0.1}}), "t,z\n0,1\n1,1\n1,1\n2,1\n"), "line 4: the interval is 0");
  CHECK(refusal(with({{"Q", 0.1}}, {{"time", nullptr}}), plain_walk).empty());
  for (const Json& system : R"j([{"Q": 0.1, "next": "x*exp(-dt)"}, {"Q": 0.1, "R": "0.01/dt"}, {"Q": 0}])j"_j)
    CHECK(notes_on(with(system), plain_walk).find("depend") == std::string::npos);

  Json compiled = logged_walk();
  compiled["systems"] = {"linear-gaussian"};
  CHECK_CONTAINS(refusal(compiled, plain_walk), finding);
  compiled["systems"] = {"pendulum"};
  CHECK(refusal(compiled, plain_walk).empty());

  const std::string jitter = walk_log("t", {"0", "0.51", "1", "1.52", "2"});
  CHECK_NEAR(Run(with({{"Q", 0.05}}), jitter).mean("ekf", "log-likelihood"),
             Run(logged_walk(), walk_log("t", {"0", "0.5", "1", "1.5", "2"})).mean("ekf", "log-likelihood"),
             1e-12);
  CHECK(notes_on(with({{"Q", 0.05}}), jitter).find("depend") == std::string::npos);
  CHECK_CONTAINS(notes_on(with({{"Q", 0.05}}), walk_log("t", {"0", "1", "2.3", "3", "4"})),
                 "so every row is one step");

  const std::string odometry = walk_log("t,u", {"0,0", "0.5,0", "1,0.8", "2,0", "2.5,"});
  const auto driven = [&](const char* next) {
    return with({{"Q", 0.1}, {"controls", "u"}, {"next", next}}, {{"controls", "u"}});
  };
  CHECK_CONTAINS(notes_on(driven("x + u"), odometry), "so every row is one step");
  CHECK(notes_on(driven("x + u*dt"), odometry).find("depend") == std::string::npos);
  CHECK_CONTAINS(refusal(driven("0.9*x + u"), odometry), finding);
}

TEST_CASE("files as other programs write them need no editing") {
  const auto rows = [](const char* form) {
    std::string text;
    for (int row = 0;
         const auto& [t, z] : {std::pair{0.0, 1.2}, {0.5, 1.4}, {1, 1.1}, {2, 1.9}, {2.5, 2.3}}) {
      const std::int64_t stamp = 1700000000000000000 + static_cast<std::int64_t>(t * 1e9);
      text += fmt::format(fmt::runtime(form), t, z, ++row, stamp, stamp / 1000000000, stamp % 1000000000);
    }
    return text;
  };
  check_walk("# a trajectory\n# t z\n" + rows("{} {}\n"));
  check_walk("Log of t and z\nt   z \ns   m\n" + rows(" {}\t {} \r\n# 1 2\n"));
  check_walk("\"t\" \"z\"\n" + rows("\"{2}\" {0} {1}\n"));
  check_walk("t\tz\n" + rows("{2}\t{0}\t{1}\n"));
  check_walk("\"\",\"t\",\"z\"\n" + rows("\"{2}\",{0},{1}\n"));
  check_walk("%time,field.frame,field.z\n" + rows("{3},base,{1}\n"),
             R"({"time": "time", "stamps": "nanoseconds", "observations": "field.z"})"_j);
  check_walk("#timestamp [ns], z [m s^-2]\r\n" + rows("{3}, {1}\r\n"),
             R"({"time": "timestamp [ns]", "stamps": "nanoseconds", "observations": "z [m s^-2]"})"_j);
  check_walk(rows("{4},{5},base,{1}\n"),
             R"({"time": [1, 2], "stamps": ["seconds", "nanoseconds"], "observations": [4]})"_j);
  const Json by_position = R"({"time": 1, "observations": [2]})"_j;
  for (const char* form :
       {"{:.18e},{:.18e}\n", "{:.18e} {:.18e}\n", "   {:.7e}   {:.7e}\n", "{:.7e}\t{:.7e}\t\n"}) {
    for (const char* above : {"", "# made by hand\n", "Run 5, dry\n\nt,z\n"})
      check_walk(above + rows(form), by_position);
  }
  CHECK_CONTAINS(refusal(logged_walk(R"({"time": "1", "observations": ["2"]})"_j), "0,1.2\n1,2\n3,4\n"),
                 "line 1: holds values, so the file has no header");
  CHECK_CONTAINS(refusal(logged_walk(by_position), "0,1.2x\n1,2\n"), "line 1: '1.2x' in column '2'");
  CHECK_CONTAINS(refusal(logged_walk(by_position), "0,1,7\n1,2\n"),
                 "line 2: has 2 of the first row's 3 cells");
  CHECK_CONTAINS(refusal(logged_walk({{"time", 0}}), plain_walk), "/data/time: must give columns");
  CHECK_CONTAINS(refusal(logged_walk(), "t z\n0 1\n1\n"), "line 3: has 1 of the header's 2 cells");
}

TEST_CASE("a log in another encoding is read once that is named") {
  const std::string latin = "t;T [\xB0]\n0;1,2\n0,5;1,4\n1;1,1\n2;1,9\n2,5;2,3\n";
  CHECK_CONTAINS(refusal(logged_walk({{"observations", "T [\u00B0]"}}), latin), R"(name its "encoding")");
  check_walk(latin, {{"observations", "T [\u00B0]"}, {"encoding", "latin1"}});
  std::string wide = "\xFF\xFE";
  for (const char letter : plain_walk) wide += {letter, '\0'};
  CHECK_CONTAINS(refusal(logged_walk(), wide), R"(name its "encoding")");
  check_walk(wide, {{"encoding", "UTF-16"}});
  CHECK_CONTAINS(refusal(logged_walk({{"encoding", "UTF-8"}}), wide), "is not UTF-8 text; correct");
  CHECK_CONTAINS(refusal(logged_walk({{"encoding", "runes"}}), wide), "/data/encoding: is not an encoding");
}

TEST_CASE("a run says once what it read") {
  CHECK(notes_on(logged_walk(Json::object(), R"({"R": {"sweep": [1, 2]}})"_j), plain_walk) ==
        "read 5 rows of log.csv, over a span of 2.5 from t = 0, at a usual interval of 0.5");
  CHECK(notes_on(logged_walk({{"time_unit", "hours"}}), "t,z\n2024-01-01,1\n# a remark\n2024-01-02,2\n") ==
        "read 2 rows of log.csv, over a span of 24 hours from t = 0, at a usual interval of 24 hours; "
        "skipped 1 remark");
  CHECK_CONTAINS(notes_on(logged_walk({{"time", nullptr}}), plain_walk),
                 "read 5 rows of log.csv, without times");
}

}  // namespace
}  // namespace filterbench::testing
