// Filters on the plain interface, built as a stranger's would be.
#include "filterbench/episode_filter.hpp"

namespace filterbench {
namespace {

/// Importance sampling, with a choice of the mistakes that are easy to make.
class PlainParticles {
 public:
  static Declaration declare() {
    return {"plain-particles",
            "",
            "",
            {{"mistake", Type::text, R"("none")", "", one_of({"none", "covariance", "residual"})}}};
  }

  explicit PlainParticles(const Arguments& arguments) : mistake_(arguments.text("mistake")) {}

  void start(Episode& episode) {
    cloud_ = {episode.draw_prior(count), VectorXd::Constant(count, 1.0 / count)};
  }

  void predict(Episode& episode) {
    cloud_.x = mistake_ == "covariance"
                   ? episode.f(cloud_.x) + episode.process_covariance().cwiseSqrt() * episode.normal(1, count)
                   : episode.draw_transition(cloud_.x);
  }

  double update(Episode& episode) {
    if (mistake_ == "residual") return episode.residual(VectorXd::Zero(5))[0];
    cloud_.weights.array() *= episode.log_observation_density(cloud_.x).array().exp();
    const double total = cloud_.weights.sum();
    cloud_.weights /= total;
    return std::log(total);
  }

  [[nodiscard]] const Particles& belief() const { return cloud_; }

 private:
  static constexpr int count = 20000;
  std::string mistake_;
  Particles cloud_;
};

/// Believes in a draw, with the process noise that it is told of during the update.
struct PlainProbe {
  static Declaration declare() { return {"plain-probe", ""}; }
  explicit PlainProbe(const Arguments& /*arguments*/) {}

  void start(Episode& episode) { normal = episode.prior(); }
  void predict(Episode& episode) { normal.mean = episode.normal(1); }
  void update(Episode& episode) { normal.covariance = episode.process_covariance(); }
  [[nodiscard]] const Normal& belief() const { return normal; }

  Normal normal;
};

}  // namespace
}  // namespace filterbench

FILTERBENCH_LIBRARY(filterbench::plugin<filterbench::Batched<filterbench::PlainParticles>>(),
                    filterbench::plugin<filterbench::Batched<filterbench::PlainProbe>>())
