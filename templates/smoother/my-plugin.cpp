// An extended Rauch-Tung-Striebel smoother for one episode. filterbench/episode.hpp lists what `Episode`
// offers.
#include "filterbench/episode_smoother.hpp"

namespace {

using namespace filterbench;

class MyPlugin {
 public:
  static constexpr bool on_rotations = true;  // since it uses only `plus` and `difference` on its means

  static Declaration declare() { return {"my-plugin", "An extended Rauch-Tung-Striebel smoother"}; }
  explicit MyPlugin(const Arguments& /*arguments*/) {}

  void start(Episode& episode) { belief_ = episode.prior(); }

  void predict(Episode& episode) {
    const auto [mean, f] = episode.linearise_f(belief_.mean);
    const Normal predicted{mean, f * belief_.covariance * f.transpose() + episode.process_covariance()};
    const MatrixXd gain = predicted.covariance.ldlt().solve(f * belief_.covariance).transpose();
    steps_.push_back({{belief_.mean, joseph(gain, f, episode.process_covariance())}, gain, mean});
    belief_ = predicted;
  }

  /// Returns log p(y | the past).
  double update(Episode& episode) {
    const auto [predicted, h] = episode.linearise_h(belief_.mean);
    const VectorXd residual = episode.residual(predicted);
    const Eigen::LDLT<MatrixXd> spread(h * belief_.covariance * h.transpose() +
                                       episode.observation_covariance());
    const MatrixXd gain = spread.solve(h * belief_.covariance).transpose();
    belief_ = {episode.plus(belief_.mean, gain * residual),
               joseph(gain, h, episode.observation_covariance())};
    return log_normal_density(residual, spread);
  }

  [[nodiscard]] const Normal& belief() const { return belief_; }

  /// The belief about each step, given all the observations.
  std::vector<Normal> smooth(Episode& episode) const {
    std::vector<Normal> smoothed(steps_.size() + 1, belief_);
    for (std::size_t k = steps_.size(); k-- > 0;) {
      const auto& [given_next, gain, predicted] = steps_[k];
      const Normal& next = smoothed[k + 1];
      smoothed[k] = {episode.plus(given_next.mean, gain * episode.difference(next.mean, predicted)),
                     given_next.covariance + gain * next.covariance * gain.transpose()};
    }
    return smoothed;
  }

 private:
  /// If the next state is `predicted` plus d, this one is `given_next` moved by `gain` times d.
  struct Reversed {
    Normal given_next;
    MatrixXd gain;
    VectorXd predicted;
  };

  /// The covariance once `map` times the state, plus noise, is known. Round-off cannot make this form
  /// indefinite.
  [[nodiscard]] MatrixXd joseph(const MatrixXd& gain, const MatrixXd& map, const MatrixXd& noise) const {
    const MatrixXd kept = MatrixXd::Identity(gain.rows(), gain.rows()) - gain * map;
    return kept * belief_.covariance * kept.transpose() + gain * noise * gain.transpose();
  }

  Normal belief_;
  std::vector<Reversed> steps_;
};

}  // namespace

FILTERBENCH_LIBRARY(plugin<BatchedSmoother<MyPlugin>>())
