#include <fmt/format.h>

#include "support/checks.hpp"
#include "support/rotations.hpp"

namespace filterbench::testing {
namespace {

using Eigen::Quaterniond, Eigen::Vector3d;

Json attitude_scenario() { return Json::parse(host::read_text(SOURCE_DIR "/tests/support/imu.json")); }

/// The multiplicative EKF for that scenario's model, as the textbooks have it.
struct MultiplicativeEkf {
  using Square = Eigen::Matrix<double, 6, 6>;
  using Column = Eigen::Matrix<double, 6, 1>;

  static Eigen::Matrix3d cross_matrix(const Vector3d& v) {
    return -Eigen::Matrix3d::Identity().colwise().cross(v);
  }

  static Column readings_at(const Quaterniond& attitude) {
    return (Column() << attitude.inverse() * Vector3d(0, 0, 9.81),
            attitude.inverse() * Vector3d(0, 15.5, -40.9))
        .finished();
  }

  void predict(const Vector3d& gyro, double dt) {
    const Vector3d turn = (gyro - bias) * dt;
    const Eigen::Matrix3d across = cross_matrix(turn);
    Square f = Square::Identity();
    f.topLeftCorner<3, 3>() = turn_by(turn).inverse().matrix();
    f.topRightCorner<3, 3>() = -dt * (Eigen::Matrix3d::Identity() - across / 2 + across * across / 6 -
                                      across * across * across / 24);
    attitude *= turn_by(turn);
    covariance = f * covariance * f.transpose() +
                 dt * Square(Column(1e-6, 1e-6, 1e-6, 1e-10, 1e-10, 1e-10).asDiagonal());
  }

  void update(const Column& y) {
    const Column expected = readings_at(attitude);
    Square h = Square::Zero();
    h.leftCols<3>() << cross_matrix(expected.head<3>()), cross_matrix(expected.tail<3>());
    const Square spread =
        h * covariance * h.transpose() + Square(Column(0.25, 0.25, 0.25, 25, 25, 25).asDiagonal());
    const Square gain = covariance * h.transpose() * spread.inverse();
    const Column shift = gain * (y - expected);
    attitude *= turn_by(shift.head<3>());
    bias += shift.tail<3>();
    covariance -= gain * spread * gain.transpose();
  }

  Quaterniond attitude = Quaterniond::Identity();
  Vector3d bias = Vector3d::Zero();
  Square covariance = Column(0.01, 0.01, 0.01, 1e-4, 1e-4, 1e-4).asDiagonal();
};

TEST_CASE(
    "on a log that tumbles through many turns, ekf is the multiplicative EKF, whichever sign the truth has") {
  constexpr int rows = 600;
  constexpr double dt = 0.02;
  std::string log = "time,gyro_x,gyro_y,gyro_z,acc_x,acc_y,acc_z,mag_x,mag_y,mag_z,qw,qx,qy,qz\n";
  MultiplicativeEkf reference;
  Quaterniond truth = turn_by({0.1, -0.05, 0.08});
  double squares = 0;
  for (int k = 0; k < rows; ++k) {
    const Vector3d rate(2, std::sin(0.01 * k), 0.5), gyro = rate + Vector3d(0.01, -0.005, 0);
    MultiplicativeEkf::Column y = MultiplicativeEkf::readings_at(truth);
    for (int c = 0; c < 6; ++c) y[c] += (c < 3 ? 0.5 : 5) * std::sin(k * k + 7.0 * c);
    const double sign = k % 2 == 0 ? 1 : -1;
    log += fmt::format("{},{},{},{},{},{},{}\n", k * dt, fmt::join(gyro, ","), fmt::join(y, ","),
                       sign * truth.w(), sign * truth.x(), sign * truth.y(), sign * truth.z());
    reference.update(y);
    squares += square(reference.attitude.angularDistance(truth)) / rows;
    reference.predict(gyro, dt);
    truth *= turn_by(rate * dt);
  }
  const Run run(attitude_scenario(), log);
  CHECK_NEAR(run.mean("ekf", "rmse", "time"), std::sqrt(squares), 1e-8);
  CHECK_NEAR(run.mean("ukf", "rmse", "time"), std::sqrt(squares), 0.01 * std::sqrt(squares));

  CHECK_CONTAINS(refusal(attitude_scenario(), log + "13,0,0,0,0,0,0,0,0,0,0,0,0,0\n"),
                 "the quaternion has length 0");
  Json three_columns = attitude_scenario();
  three_columns["data"]["truth"]["q"].erase(0);
  CHECK_CONTAINS(refusal(three_columns, log), "the four columns of its quaternion");
}

/// A body that starts near `start`, and sees two directions that are fixed to that.
Json tumbling_body(const std::string& label, const std::string& start) {
  Json system =
      R"json({"type": "equations", "states": ["q"], "rotations": ["q"], "channels": ["up[3]", "north[3]"],
      "next": {"q": "q*rotation([0.2, 0.1*sin(k), 0])"},
      "observe": {"up": "rotate(inverse(q)*start, [0, 0, 1])", "north": "rotate(inverse(q)*start, [0, 1, 0])"},
      "Q": {"diagonal": [0.004, 0.001, 0.002]}, "R": {"diagonal": 0.1},
      "prior": {"mean": {"q": "start"}, "covariance": {"diagonal": [0.1, 0.05, 0.02]}}})json"_j;
  system.update({{"label", label}, {"constants", {{"start", start}}}});
  return system;
}

TEST_CASE("every filter is consistent on a rotation, and none depends on where the chart has its seam") {
  Json scenario = R"({"episodes": 48, "steps": 12, "measures": ["rmse", "nees", "nll", "log-likelihood"],
      "filters": ["ekf", "ukf", "ckf", "gauss-hermite", {"type": "gsf", "components": 4, "budget": 6, "split_sd": 0.25},
                  "bootstrap", {"type": "bootstrap", "label": "jittered", "jitter": 0.3}, "enkf", "etkf",
                  {"type": "fpf", "gain": "constant", "particles": 100}]})"_j;
  scenario["systems"] = {tumbling_body("upright", "rotation([0, 0, 0])"),
                         tumbling_body("upturned", "rotation([2, -2, 1.2])")};
  const Run run(scenario);
  const std::size_t filters = run.outcomes.size() / 2;
  for (std::size_t f = 0; f < filters; ++f) {
    const std::string label = run.cells[f].labels[1];
    INFO(label);
    CHECK_NEAR(run.mean(label, "nees", "time"), 1, 0.2);
    CHECK_NEAR(run.mean(label, "rmse", "time") / run.mean("bootstrap", "rmse", "time"), 1, 0.04);
    CHECK_NEAR(run.mean(label, "log-likelihood"), run.mean("bootstrap", "log-likelihood"), 0.3);
    for (std::size_t m = 0; m < 4; ++m)
      CHECK(largest_gap(run.outcomes[f].measures[m].time, run.outcomes[filters + f].measures[m].time) < 1e-6);
  }
}

TEST_CASE("sigma points that lie over half a turn out keep a wide attitude wide") {
  Json scenario =
      R"({"episodes": 1, "steps": 2, "measures": ["covariance-trace"], "filters": ["ekf", "ukf", "ckf"]})"_j;
  scenario["systems"] = {tumbling_body("wide", "rotation([1, 0, 0])")};
  scenario["systems"][0].update(R"({"R": {"diagonal": 1e12}})"_j);
  scenario["systems"][0]["prior"]["covariance"]["diagonal"] = {4, 0.1, 16};
  const Run run(scenario);
  for (const char* filter : {"ekf", "ukf", "ckf"})
    CHECK_NEAR(run.mean(filter, "covariance-trace"), 20.114, 1e-6);
}

TEST_CASE("the published attitude error on a real IMU is reproduced") {
  const std::string path = SOURCE_DIR "/../shared/data/imu.csv";
  if (!std::filesystem::exists(path)) {
    MESSAGE("left out: there is no ../shared/data");
    return;
  }
  Json scenario = attitude_scenario();
  scenario["data"]["controls_stamped"] = "end";
  scenario["burn_in"] = 477;  // the rows at rest
  const Run run(scenario, host::read_text(path));
  CHECK_NEAR(run.mean("ekf", "rmse", "time") * 180 / pi, 1.08873, 1e-3);
  CHECK(run.mean("ukf", "rmse", "time") < 1.05 * run.mean("ekf", "rmse", "time"));
}

}  // namespace
}  // namespace filterbench::testing
