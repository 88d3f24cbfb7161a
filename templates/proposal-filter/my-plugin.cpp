// The optimal proposal, linearised for each particle (Doucet, Godsill and Andrieu 2000).
#include "filterbench/episode_filter.hpp"

using namespace filterbench;

class MyPlugin {
 public:
  static constexpr bool on_rotations = true;  // since it moves its particles with `plus`

  static Declaration declare() {
    return {"my-plugin",
            "A particle filter with the optimal proposal",
            "",
            {{"particles", Type::integer, "300", "Number of particles", at_least(2)}}};
  }

  explicit MyPlugin(const Arguments& arguments) : count_(arguments.integer("particles")) {}

  void start(Episode& episode) {
    cloud_ = {episode.draw_prior(count_), VectorXd::Constant(count_, 1.0 / count_)};
    log_ratios_.setZero(count_);
  }

  void predict(Episode& episode, Episode* coming) {
    if (cloud_.effective_count() < 0.5 * count_) episode.resample(cloud_);
    const MatrixXd from = cloud_.x;
    const bool is_guided = coming != nullptr && episode.has_transition_density(from);
    cloud_.x = is_guided ? episode.f(from) : episode.draw_transition(from);
    log_ratios_.setZero();
    if (!is_guided) return;
    const int n = episode.description().states.size();
    const MatrixXd z = episode.normal(n, count_), one = MatrixXd::Identity(n, n);
    for (int i = 0; i < count_; ++i) {  // a Kalman update of N(f(x), Q), in information form
      const VectorXd x = cloud_.x.col(i);
      const auto [predicted, h] = coming->linearise_h(x);
      const MatrixXd q = episode.process_covariance(from.col(i)), r = coming->observation_covariance(x);
      const MatrixXd weighted = r.ldlt().solve(h).transpose();
      const Eigen::LLT<MatrixXd> precision(q.ldlt().solve(one) + weighted * h);
      const VectorXd shift = precision.solve(weighted * coming->residual(predicted));
      cloud_.x.col(i) = episode.plus(x, shift + precision.matrixU().solve(z.col(i)));
      const double log_root = precision.matrixLLT().diagonal().array().log().sum();
      log_ratios_[i] = 0.5 * (z.col(i).array().square() + log_two_pi).sum() - log_root;
    }
    log_ratios_ += episode.log_transition_density(from, cloud_.x);
  }

  double update(Episode& episode) {  // returns log p(y | the past)
    return episode.reweigh(cloud_, episode.log_observation_density(cloud_.x) + log_ratios_);
  }

  [[nodiscard]] const Particles& belief() const { return cloud_; }

 private:
  int count_;
  Particles cloud_;
  VectorXd log_ratios_;  ///< of the transition's density to the proposal's
};

FILTERBENCH_LIBRARY(plugin<Batched<MyPlugin>>())
