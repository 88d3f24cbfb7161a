// Wraps a filter that has its own model. filterbench/episode.hpp lists what `Episode` offers.
#include "filterbench/episode_filter.hpp"

namespace {

/// Stands for the filter that you already have: a Kalman filter for a cart's position and speed.
struct Tracker {
  Eigen::Vector2d state = Eigen::Vector2d::Zero();
  Eigen::Matrix2d covariance = Eigen::Matrix2d::Identity();

  void propagate(double acceleration, double dt) {
    const Eigen::Matrix2d f{{1, dt}, {0, 1}};
    state = f * state + Eigen::Vector2d(0, acceleration * dt);
    covariance = f * covariance * f.transpose() + Eigen::Matrix2d{{0, 0}, {0, 0.01 * dt}};
  }

  void measure(int index, double value, double variance) {
    const Eigen::Vector2d gain = covariance.col(index) / (covariance(index, index) + variance);
    state += gain * (value - state[index]);
    covariance -= (gain * covariance.row(index)).eval();
  }
};

using namespace filterbench;

class MyPlugin {
 public:
  static Declaration declare() { return {"my-plugin", "A tracker for one cart"}; }

  /// On any other system its cells are n/a.
  explicit MyPlugin(const Arguments& arguments) {
    using Names = std::vector<std::string>;
    const Description& system = arguments.system().description();
    arguments.require(system.states.names == Names{"position", "speed"}, "",
                      "needs the states position and speed");
  }

  void start(Episode& /*episode*/) { tracker_ = {}; }

  void predict(Episode& episode) {
    tracker_.propagate(episode.control("push") - 9.81 * episode.known("slope"), episode.step().dt);
  }

  void update(Episode& episode) {
    if (const auto fix = episode.observed("gps")) tracker_.measure(0, *fix, 4);
    if (const auto speed = episode.observed("odometer")) tracker_.measure(1, *speed, 0.04);
  }

  [[nodiscard]] Normal belief() const { return {tracker_.state, tracker_.covariance}; }

 private:
  Tracker tracker_;
};

}  // namespace

FILTERBENCH_LIBRARY(plugin<Batched<MyPlugin>>())
