// One-episode filters: an EKF with a choice of mistakes for `verify` to find, and a sound particle filter.
#include "filterbench/episode_filter.hpp"

namespace filterbench {
namespace {

class Flawed {
 public:
  static Declaration declare() {
    return {
        "flawed",
        "",
        "",
        {{"flaw", Type::text, R"("none")", "", one_of({"none", "no-noise", "unwrapped", "shared", "nan"})}}};
  }

  explicit Flawed(const Arguments& arguments) : flaw_(arguments.text("flaw")) {}

  void start(Episode& episode) { belief_ = {episode.prior()}; }

  void predict(Episode& episode) {
    Normal& own = belief_[0];
    const auto [mean, f] = episode.linearise_f(own.mean);
    own = {mean,
           f * own.covariance * f.transpose() + (flaw_ == "no-noise" ? 0 : 1) * episode.process_covariance()};
    static thread_local double latest = 0;  // too little for the Kalman checks to see
    if (flaw_ == "shared")
      own.mean[0] += 1e-9 * std::exchange(latest, std::isfinite(own.mean[0]) ? own.mean[0] : 0);
    if (flaw_ == "nan" && episode.step().index == 2) own.mean[0] = not_a_number;
  }

  double update(Episode& episode) {
    Normal& own = belief_[0];
    const auto [predicted, h] = episode.linearise_h(own.mean);
    const MatrixXd& r = episode.observation_covariance();
    const VectorXd residual =
        flaw_ == "unwrapped" ? episode.residual(0 * predicted) - predicted : episode.residual(predicted);
    const Eigen::LDLT<MatrixXd> spread(h * own.covariance * h.transpose() + r);
    const MatrixXd gain = spread.solve(h * own.covariance).transpose(),
                   kept = MatrixXd::Identity(h.cols(), h.cols()) - gain * h;
    own = {own.mean + gain * residual,
           kept * own.covariance * kept.transpose() + gain * r * gain.transpose()};
    return log_normal_density(residual, spread);
  }

  [[nodiscard]] const std::vector<Normal>& belief() const { return belief_; }

 private:
  std::string flaw_;
  std::vector<Normal> belief_;
};

/// Importance sampling without resampling.
class Weighted {
 public:
  static Declaration declare() { return {"weighted", ""}; }
  explicit Weighted(const Arguments& /*arguments*/) {}

  void start(Episode& episode) {
    belief_ = {episode.draw_prior(count), VectorXd::Constant(count, 1.0 / count)};
    log_weights_ = VectorXd::Zero(count);
  }

  void predict(Episode& episode) {
    const Eigen::LDLT<MatrixXd> q(episode.process_covariance());
    const MatrixXd scaled =
        q.vectorD().cwiseMax(0).cwiseSqrt().asDiagonal() * episode.normal(static_cast<int>(q.rows()), count);
    belief_.x = episode.f(belief_.x) + q.transpositionsP().transpose() * (MatrixXd(q.matrixL()) * scaled);
  }

  void update(Episode& episode) {
    const MatrixXd predicted = episode.h(belief_.x);
    const Eigen::LDLT<MatrixXd> r(episode.observation_covariance());
    for (int i = 0; i < count; ++i)
      log_weights_[i] += log_normal_density(episode.residual(predicted.col(i)), r);
    belief_.weights = (log_weights_.array() - log_weights_.maxCoeff()).exp();
    belief_.weights /= belief_.weights.sum();
  }

  [[nodiscard]] const Particles& belief() const { return belief_; }

 private:
  static constexpr int count = 2000;
  Particles belief_;
  VectorXd log_weights_;
};

}  // namespace
}  // namespace filterbench

FILTERBENCH_LIBRARY(filterbench::plugin<filterbench::Batched<filterbench::Flawed>>(),
                    filterbench::plugin<filterbench::Batched<filterbench::Weighted>>())
