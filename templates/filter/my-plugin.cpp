// An extended Kalman filter for one episode. filterbench/episode.hpp lists what `Episode` offers.
#include "filterbench/episode_filter.hpp"

namespace {

using namespace filterbench;

class MyPlugin {
 public:
  static constexpr bool on_rotations = true;  // since it moves its mean with `plus`

  static Declaration declare() {
    return {"my-plugin",
            "An extended Kalman filter",
            "",
            {{"inflation", Type::number, "1", "Multiplies the predicted covariance", positive()}}};
  }

  explicit MyPlugin(const Arguments& arguments) : inflation_(arguments.number("inflation")) {}

  void start(Episode& episode) { belief_ = episode.prior(); }

  void predict(Episode& episode) {
    const auto [mean, f] = episode.linearise_f(belief_.mean);
    belief_.mean = mean;
    belief_.covariance = inflation_ * (f * belief_.covariance * f.transpose() + episode.process_covariance());
  }

  /// Returns log p(y | the past).
  double update(Episode& episode) {
    const MatrixXd &p = belief_.covariance, &r = episode.observation_covariance();
    const auto [predicted, h] = episode.linearise_h(belief_.mean);
    const VectorXd residual = episode.residual(predicted);
    const Eigen::LDLT<MatrixXd> spread(h * p * h.transpose() + r);
    const MatrixXd gain = spread.solve(h * p).transpose();
    belief_.mean = episode.plus(std::move(belief_.mean), gain * residual);

    // Joseph's form, which round-off cannot make indefinite.
    const MatrixXd kept = MatrixXd::Identity(p.rows(), p.cols()) - gain * h;
    belief_.covariance = (kept * p * kept.transpose() + gain * r * gain.transpose()).eval();
    return log_normal_density(residual, spread);
  }

  [[nodiscard]] const Normal& belief() const { return belief_; }

 private:
  double inflation_;
  Normal belief_;
};

}  // namespace

FILTERBENCH_LIBRARY(plugin<Batched<MyPlugin>>())
