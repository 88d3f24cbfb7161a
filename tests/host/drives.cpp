// Logs of several files, and several of those as episodes.
#include "filterbench/algebra/rotation.hpp"
#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

/// A cart with a speed and a push as controls, a position fix of known accuracy, and a second sensor.
Json cart(const Json& data) {
  Json scenario = R"({"filters": ["ekf"], "measures": ["log-likelihood"],
      "systems": [{"type": "equations", "states": ["x"], "controls": ["v", "w"], "channels": ["fix", "other"],
                   "known": {"accuracy": 1}, "next": ["x + (v + 10*w)*dt"], "observe": ["x", "2*x"], "Q": "0.1*dt",
                   "R": {"diagonal": ["accuracy^2", 0.25]}, "prior": {"mean": [0], "covariance": [[4]]}}]})"_j;
  scenario["data"] = data;
  return scenario;
}

/// Files in a folder, in which scenarios run.
class Drives : public Scratch {
 public:
  [[nodiscard]] Json located(Json scenario) const {
    Json& data = scenario["data"];
    if (data.contains("episodes")) {
      data["episodes"] = path(data["episodes"]);
    } else {
      for (Json& file : data["files"]) file["file"] = path(file["file"]);
    }
    return scenario;
  }
  [[nodiscard]] Run run(const Json& scenario) const { return Run(located(scenario)); }
  [[nodiscard]] std::string refusal_of(const Json& scenario) const { return refusal(located(scenario)); }
  [[nodiscard]] std::string notes_of(const Json& scenario) const {
    write("s.json", scenario.dump());
    return execute(*this, "run s.json --dry-run").errors;
  }
};

std::vector<double> traced(const Run& run, Buffer host::Trace::* table, int row = 0) {
  const auto values = row_of((run.outcome("ekf").traces.at(0).*table).block(), row);
  return {values.begin(), values.end()};
}

const Json cart_files = R"({"time": "t", "stamps": "nanoseconds", "files": [
    {"file": "odometry.csv", "controls": {"w": "push", "v": "speed"}},
    {"file": "fix.csv", "observations": {"fix": "east"}, "known": {"accuracy": "hacc"}},
    {"file": "other.csv", "time": "clock", "stamps": "seconds", "observations": {"other": "z"}}]})"_j;

void write_cart(const Scratch& folder) {
  folder.write("odometry.csv", "t,speed,push\n1700000000500000000,1,0\n1700000001500000000,2,0.1\n");
  folder.write("fix.csv",
               "t,east,hacc\n1700000001000000001,0.7,0.5\n1700000001700000000,,\n1700000002100000000,3,2\n");
  folder.write("other.csv", "clock,z\n1700000000,0.2\n1700000002.1,6.5\n1700000002.1,6.1\n");
}

TEST_CASE("files at their own rates give what a Kalman filter does at their joint times") {
  const Drives folder;
  write_cart(folder);
  const Run run = folder.run(cart(cart_files));
  CHECK(run.outcome("ekf").traces.at(0).times == std::vector{0.0, 0.5, 1.000000001, 1.5, 1.7, 2.1, 2.1});
  double mean = 0, variance = 4, likelihood = 0;
  const auto move = [&](double speed, double dt) { mean += speed * dt, variance += 0.1 * dt; };
  const auto see = [&](double y, double slope, double noise) {
    const double spread = slope * slope * variance + noise, gap = y - slope * mean;
    likelihood -= 0.5 * (gap * gap / spread + std::log(2 * pi * spread));
    mean += slope * variance / spread * gap;
    variance *= noise / spread;
  };
  see(0.2, 2, 0.25), move(0, 0.5), move(1, 0.500000001), see(0.7, 1, 0.25), move(1, 0.499999999),
      move(3, 0.6);
  see(3, 1, 4), see(6.5, 2, 0.25), see(6.1, 2, 0.25);
  CHECK_NEAR(run.mean("ekf", "log-likelihood"), likelihood, 1e-12);
  CHECK_NEAR(traced(run, &host::Trace::mean).back(), mean, 1e-12);

  Json at_end = cart_files;
  at_end["controls_stamped"] = "end";
  const std::vector<double> speeds = traced(folder.run(cart(at_end)), &host::Trace::controls);
  CHECK(largest_gap(std::span(speeds).first(5), std::vector{0.0, 2.0, 2.0, 2.0, 2.0}) == 0);
}

TEST_CASE("files that do not fit together or fit the system are refused") {
  const Drives folder;
  write_cart(folder);
  const auto with = [&](const char* pointer, const Json& value) {
    Json scenario = cart(cart_files);
    scenario[Json::json_pointer(pointer)] = value;
    return folder.refusal_of(scenario);
  };
  CHECK_CONTAINS(with("/data/files/2/stamps", "milliseconds"), "put all files on one clock");
  CHECK_CONTAINS(with("/data/files/2/observations", {{"fix", "z"}}),
                 "/data/files/2/observations/fix: gives fix twice");
  CHECK_CONTAINS(with("/data/files/2/observations", {{"othr", "z"}}),
                 "no such channel; did you mean 'other'?");
  CHECK_CONTAINS(with("/data/files/2/observations", {"z"}), "must say which column is which");
  CHECK_CONTAINS(with("/data/files/1/known", nullptr), "names no column for [accuracy]");
  CHECK_CONTAINS(with("/data/files/1/file", "none.csv"), "/data/files/1/file: ");
  CHECK_CONTAINS(with("/systems/0/next", {"x + v + w*dt"}), "odometry.csv, line 2: holds for 2 steps");
  CHECK_CONTAINS(with("/systems/0/Q", "accuracy*dt"),
                 "fix.csv, line 2: column 'hacc' starts here, but the next step");
  CHECK_CONTAINS(with("/systems/0/R/diagonal/1", "accuracy"), "but the observation 'z' needs it at t = 0");
  folder.write("fix.csv", "t,east,hacc\n1700000001000000000,0.7,0.5\n1700000002000000000,3,\n");
  CHECK_CONTAINS(with("/seed", 1), "fix.csv, line 3: column 'hacc' is empty, but the observation 'east'");
}

TEST_CASE("columns in the wrong order are refused, and missing controls are noted") {
  const Drives folder;
  folder.write("a.csv", "t,v,w,y,z,acc\n0,1,0,0,0,1\n1,1,0,1,2,1\n2,1,0,2,4,1\n4,1,0,4,8,1\n");
  Json scenario =
      cart(R"({"time": "t", "observations": ["y", "z"], "known": "acc", "files": [{"file": "a.csv"}]})"_j);
  scenario["systems"][0]["Q"] = 0.1;
  const std::string notes = folder.notes_of(scenario);
  CHECK_CONTAINS(notes, "/data/controls names no column for [v, w] of equations, so those controls are 0");
  CHECK(notes.find("depend") == std::string::npos);
  folder.write("a.csv", "t,v,w,y,z,acc\n0,1,0,0,,1\n1,1,0,1,,1\n");
  CHECK_CONTAINS(folder.notes_of(scenario), "column 'z' has no values");
  scenario["data"]["controls"] = {"w", "v"};
  CHECK_CONTAINS(folder.refusal_of(scenario), "would take the column 'w' for the control 'v'");
}

TEST_CASE("a file of truth is interpolated to the steps, by the shorter way and not across a dropout") {
  const Drives folder;
  folder.write("y.csv", "t,y\n-1,0\n0,0\n0.25,0\n1.5,0\n10,0\n30,0\n31,0\n");
  folder.write("truth.txt",
               fmt::format("# t x a qx qy qz qw\n0 0 3 0 0 0 1\n1 4 -3 0 0 {0} -{1}\n2 6 -3 0 0 -{0} {1}\n"
                           "30 7 0 0 0 0 1\n",
                           std::sin(0.4), std::cos(0.4)));
  Json scenario =
      R"({"filters": ["ekf"], "systems": [{"type": "equations", "states": ["x", "a", "q"], "angles": ["a"],
      "rotations": ["q"], "next": {"x": "x", "a": "a", "q": "q"}, "observe": ["x"], "Q": {"diagonal": "dt"}, "R": 1,
      "prior": {"mean": {"x": 0, "a": 0, "q": [1, 0, 0, 0]}, "covariance": {"diagonal": 1}}}],
      "data": {"time": "t", "files": [{"file": "y.csv", "observations": "y"},
               {"file": "truth.txt", "truth": {"x": "x", "a": "a", "q": ["qw", "qx", "qy", "qz"]}}]}})"_j;
  const Run run = folder.run(scenario);
  CHECK(Json(traced(run, &host::Trace::truth)).dump() == "[null,0.0,1.0,5.0,null,7.0,null]");
  CHECK_NEAR(traced(run, &host::Trace::truth, 1)[2], 3 + 0.25 * (2 * pi - 6), 1e-12);
  CHECK_NEAR(traced(run, &host::Trace::truth, 4)[2], -0.2, 1e-12);
  CHECK_NEAR(traced(run, &host::Trace::truth, 4)[3], -0.8, 1e-12);
  CHECK(run.row("ekf", "rmse", "time").count == 1);

  Json& file = scenario["data"]["files"][1];
  file["truth"]["q"] = {"qx", "qy", "qz", "qw"};
  CHECK_CONTAINS(folder.refusal_of(scenario), R"(write ["qw","qx","qy","qz"])");
  file["truth"]["q"] = {4, 5, 6, 7};
  CHECK_CONTAINS(folder.notes_of(scenario), "near it if its columns are x, y, z, w");
}

Json walks(const Json& filters) {
  Json scenario =
      R"({"measures": ["log-likelihood"], "data": {"episodes": "d[[]1]/*.csv", "time": "t", "observations": "z"},
      "systems": [{"type": "equations", "states": ["x"], "next": ["x"], "observe": ["x"], "Q": "1e-12*dt", "R": 1,
                   "prior": {"mean": [0], "covariance": [[1e-12]]}}]})"_j;
  scenario["filters"] = filters;
  return scenario;
}

/// Of observations that are nothing but noise of this variance.
double noise_likelihood(int count, double size, double variance) {
  return -0.5 * count * (size * size / variance + std::log(2 * pi * variance));
}

TEST_CASE("drives of any length are episodes, and each is scored with the value tuned on the others") {
  const Drives folder;
  folder.write("d[1]/a.csv", "t,z\n5,1\n6,-1\n");
  folder.write("d[1]/b.csv", "t,z\n0,1\n0.5,1\n1,-1\n");
  folder.write("d[1]/c.csv", "t,z\n100,-4\n");
  const Json scenario =
      walks(R"(["ekf", "bootstrap", {"type": "ekf", "label": "tuned", "model": {"R": {"tune": [1, 4]}}}])"_j);
  const Run run = folder.run(scenario);
  const std::vector plain{noise_likelihood(2, 1, 1), noise_likelihood(3, 1, 1), noise_likelihood(1, 4, 1)};
  CHECK(largest_gap(run.scores(0, 0, "final"), plain) < 1e-9);
  CHECK(largest_gap(run.scores(1, 0, "final"), plain) < 1e-4);
  CHECK(largest_gap(run.scores(2, 0, "final"),
                    std::vector{noise_likelihood(2, 1, 4), noise_likelihood(3, 1, 4), plain[2]}) < 1e-9);
  CHECK_CONTAINS(run.cells[2].tuned, "R=4");

  folder.write("s.json", scenario.dump());
  const Execution written = execute(folder, "run s.json --out out --no-report");
  CHECK_CONTAINS(written.errors, "episode 1: read 3 rows of d[1]/b.csv");
  CHECK_CONTAINS(written.out, "standard error of 3 episodes");
  CHECK_CONTAINS(bytes_of(folder.path("out/estimates.csv")), "ekf,recorded,2,0,100,x,");
  CHECK(execute(folder, "check out out --only accuracy").status == 0);
  CHECK_CONTAINS(execute(folder, "run s.json --dry-run --set /data/episodes=d*").errors, "matches no file");
  CHECK_CONTAINS(
      execute(folder, R"(run s.json --dry-run --set '/data/episodes=["d*/*", "d*/a.csv"]')").errors, "twice");
  CHECK_CONTAINS(execute(folder, "run s.json --dry-run --set /data/episodes=d*/a.csv").errors,
                 "cannot be tuned on a single log");
}

}  // namespace
}  // namespace filterbench::testing
