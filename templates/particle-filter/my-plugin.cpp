// An auxiliary particle filter (Pitt and Shephard 1999). filterbench/episode.hpp lists what `Episode` offers.
#include "filterbench/episode_filter.hpp"

namespace {

using namespace filterbench;

class MyPlugin {
 public:
  static constexpr bool on_rotations = true;  // since only the episode moves its particles

  static Declaration declare() {
    return {"my-plugin",
            "An auxiliary particle filter",
            "",
            {{"particles", Type::integer, "1000", "Number of particles", at_least(2)},
             {"foresight", Type::number, "0.5", "Power of the foreseen likelihood; 0 is the bootstrap filter",
              between(0, 1)}}};
  }

  explicit MyPlugin(const Arguments& arguments)
      : count_(arguments.integer("particles")), foresight_(arguments.number("foresight")) {}

  void start(Episode& episode) {
    cloud_ = {episode.draw_prior(count_), VectorXd::Constant(count_, 1.0 / count_)};
    log_favour_.setZero(count_);
  }

  /// Favours the particles that head for the coming observation, but none by a factor over e^20.
  void predict(Episode& episode, Episode* coming) {
    log_favour_.setZero();
    if (coming != nullptr && foresight_ > 0) {
      const VectorXd foreseen = foresight_ * coming->log_observation_density(episode.f(cloud_.x));
      if (std::isfinite(foreseen.maxCoeff())) log_favour_ = foreseen.cwiseMax(foreseen.maxCoeff() - 20);
      log_favour_.array() -= episode.reweigh(cloud_, log_favour_);
    }
    if (cloud_.effective_count() < 0.5 * count_) log_favour_ = log_favour_(episode.resample(cloud_)).eval();
    cloud_.x = episode.draw_transition(cloud_.x);
  }

  /// Takes the favour back. Returns log p(y | the past).
  double update(Episode& episode) {
    return episode.reweigh(cloud_, episode.log_observation_density(cloud_.x) - log_favour_);
  }

  [[nodiscard]] const Particles& belief() const { return cloud_; }

 private:
  int count_;
  double foresight_;
  Particles cloud_;
  VectorXd log_favour_;
};

}  // namespace

FILTERBENCH_LIBRARY(plugin<Batched<MyPlugin>>())
