// Filters on the plain interface, built as a stranger's would be. Four are the templates.
#include "filterbench/episode_smoother.hpp"
#include "filterbench/model.hpp"

#pragma push_macro("FILTERBENCH_LIBRARY")
#undef FILTERBENCH_LIBRARY
#define FILTERBENCH_LIBRARY(...)
namespace kalman {
#include "../../templates/filter/my-plugin.cpp"
}
namespace auxiliary {
#include "../../templates/particle-filter/my-plugin.cpp"
}
namespace proposal {
#include "../../templates/proposal-filter/my-plugin.cpp"
}
namespace smoother {
#include "../../templates/smoother/my-plugin.cpp"
}
#pragma pop_macro("FILTERBENCH_LIBRARY")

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

/// Believes that the state is the sum of the observations that it has foreseen, and shows in its variance how
/// often it foresaw none. Its likelihood is the mean square of the observations that it draws at 0.
struct PlainSeer {
  static Declaration declare() { return {"plain-seer", ""}; }
  explicit PlainSeer(const Arguments& /*arguments*/) {}

  void start(Episode& /*episode*/) { normal = {VectorXd::Zero(1), MatrixXd::Ones(1, 1)}; }
  void predict(Episode& /*episode*/, Episode* coming) {
    coming != nullptr ? normal.mean[0] += coming->observation().sum() : ++normal.covariance(0, 0);
  }
  static double update(Episode& episode) {
    return episode.draw_observation(MatrixXd::Zero(1, 10000)).squaredNorm() / 10000;
  }
  [[nodiscard]] const Normal& belief() const { return normal; }

  Normal normal;
};

/// A walk whose noises grow with the state, and which each episode sees only now and then.
struct Restless : Model<Restless> {
  static constexpr Sizes sizes{.states = 1, .channels = 1, .controls = 0};

  static Declaration declare() {
    return {"restless", "", "", {{"flaw", Type::text, R"("none")", "", one_of({"none", "slope", "sign"})}}};
  }
  explicit Restless(const Arguments& arguments)
      : Model({.states = {{"x"}},
               .channels = {{"y"}},
               .prior = white_noise({1}),
               .process_noise = white_noise({0.3}),
               .observation_noise = white_noise({0.5}),
               .steps = 20,
               .detection_probability = 0.7}),
        flaw(arguments.text("flaw")) {}

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    x[0] = 0.5 * at.x[0] + 1.0;
  }
  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    y[0] = at.x[0];
  }
  template <class T>
  void process_variances(const Point<T>& at, std::span<T> q) const {
    q[0] = (flaw == "sign" ? -0.2 : 0.2) * square(at.x[0]);
  }
  template <class T>
  void observation_variances(const Point<T>& at, std::span<T> r) const {
    r[0] = 0.1 * at.x[0] * (flaw == "slope" ? T(plain(at.x[0])) : at.x[0]);
  }

  std::string flaw;
};

/// Returns its last belief for every step.
struct Unsmoothed : smoother::MyPlugin {
  using MyPlugin::MyPlugin;
  std::vector<Normal> smooth(Episode& episode) const { return {MyPlugin::smooth(episode).size(), belief()}; }
};

template <class One, class Adapter = Batched<One>>
Plugin batched(const char* name = nullptr) {
  Plugin made = plugin<Adapter>();
  if (name != nullptr) made.declaration.name = name;
  return made;
}

}  // namespace
}  // namespace filterbench

using namespace filterbench;

FILTERBENCH_LIBRARY(plugin<Restless>(), batched<PlainParticles>(), batched<PlainProbe>(),
                    batched<PlainSeer>(), batched<kalman::MyPlugin>("plain-kalman"),
                    batched<auxiliary::MyPlugin>("plain-auxiliary"),
                    batched<proposal::MyPlugin>("plain-proposal"),
                    batched<void, BatchedSmoother<smoother::MyPlugin>>("plain-smoother"),
                    batched<void, BatchedSmoother<Unsmoothed>>("unsmoothed"))
