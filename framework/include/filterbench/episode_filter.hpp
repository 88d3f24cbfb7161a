// The plain way to write a filter: for one episode, in ordinary Eigen. `Batched` makes it a `Filter`.
//
//   struct Mine {
//     static Declaration declare();
//     explicit Mine(const Arguments&);  // each episode gets a copy of this object
//     void start(Episode&);
//     void predict(Episode&);
//     double update(Episode&);          // returns log p(y | the past); or void
//     const Normal& belief() const;     // or a std::vector<Normal>, or Particles
//   };
//
//   FILTERBENCH_LIBRARY(plugin<Batched<Mine>>())
//
// A filter of `Particles` takes its noises from `draw_transition` and `log_observation_density`, which are
// right for a mixture too. If it means to use only their covariances, as an ensemble Kalman filter does, it
// says so with `static constexpr bool assumes_gaussian_noise = true`.
#pragma once

#include <Eigen/Cholesky>

#include "filterbench/episode.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {

/// The log density at `residual` of a normal of mean 0, given the factors of its covariance.
inline double log_normal_density(const VectorXd& residual, const Eigen::LDLT<MatrixXd>& covariance) {
  return -0.5 *
         (residual.dot(covariance.solve(residual)) + (covariance.vectorD().array().log() + log_two_pi).sum());
}

template <class One>
class Batched final : public Filter {
 public:
  static Declaration declare() { return One::declare(); }

  explicit Batched(const Arguments& arguments) : prototype_(arguments), episode_(arguments.system()) {
    arguments.require(arguments.system().sensor() == nullptr, "",
                      "needs observations of the form h(x) plus noise");
    episode_.offers_moments_ = !of_particles || requires { requires One::assumes_gaussian_noise; };
  }

  [[nodiscard]] FilterTraits traits() const override {
    return {.form = of_particles ? Form::particles : Form::mixture,
            .batch = of_particles ? 4 : 64,
            .gives_likelihood = gives_likelihood,
            .plain = true};
  }

  void start(int episodes, Random random) override {
    filters_.clear();
    for (int e = 0; e < episodes; ++e) filters_.push_back(prototype_);
    episode_.begin();
    for_each_episode(random, [&](One& filter, int /*e*/) { filter.start(episode_); });
  }

  void predict(const Step& step, Random random) override {
    episode_.begin_stage(step, nullptr);
    for_each_episode(random, [&](One& filter, int /*e*/) { filter.predict(episode_); });
  }

  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override {
    episode_.begin_stage(step, &y);
    for_each_episode(random, [&](One& filter, [[maybe_unused]] int e) {
      if constexpr (gives_likelihood) {
        log_likelihood(0, e) = filter.update(episode_);
      } else {
        filter.update(episode_);
      }
    });
  }

  [[nodiscard]] Belief belief() override {
    if (!std::exchange(gathered_, true)) gather();
    return belief_;
  }

 private:
  using OwnBelief = std::remove_cvref_t<decltype(std::declval<One&>().belief())>;
  static constexpr bool of_particles = std::same_as<OwnBelief, Particles>;
  static constexpr bool gives_likelihood =
      !std::is_void_v<decltype(std::declval<One&>().update(std::declval<Episode&>()))>;

  void for_each_episode(const Random& random, auto stage) {
    gathered_ = false;
    for (int e = 0; e < std::ssize(filters_); ++e) {
      episode_.select(e, random);
      stage(filters_[e], e);
    }
  }

  static std::span<const Normal> components_of(const Normal& normal) { return {&normal, 1}; }
  static std::span<const Normal> components_of(const std::vector<Normal>& mixture) { return mixture; }

  static void require_shape(bool holds) {
    if (!holds) throw std::logic_error("its belief does not have the size of the state");
  }

  void gather()
    requires of_particles
  {
    const int n = episode_.description().states.size();
    clouds_.resize(filters_.size());
    points_.clear();
    for (One& filter : filters_) {
      const Particles& own = filter.belief();
      require_shape(own.x.rows() == n && own.x.cols() == own.weights.size() && own.x.cols() > 0);
      const Block cloud = clouds_[points_.size()].shape(n + 1, static_cast<int>(own.x.cols()));
      as_matrix(cloud) << own.x, own.weights.transpose();
      points_.push_back({.x = cloud.row_range(0, n),
                         .weights = cloud.row_range(n, 1),
                         .is_ensemble = episode_.offers_moments_});
    }
    belief_ = {Form::particles, static_cast<int>(filters_.size()), {}, points_};
  }

  void gather()
    requires(!of_particles)
  {
    const int n = episode_.description().states.size(), episodes = static_cast<int>(filters_.size());
    std::size_t most = 1;
    if constexpr (!std::same_as<OwnBelief, Normal>) {
      for (One& filter : filters_) most = std::max(most, filter.belief().size());
    }
    const Mixture mixture = Mixture::in(storage_, n, static_cast<int>(most), padded(episodes));
    fill(mixture.data, 1);
    fill(mixture.log_weights(), -infinity);
    for (int e = 0; e < episodes; ++e) {
      const auto& own = filters_[e].belief();
      for (int column = e; const Normal& normal : components_of(own)) {
        require_shape(normal.mean.size() == n && normal.covariance.rows() == n &&
                      normal.covariance.cols() == n);
        mixture.log_weights()(0, column) = normal.weight == 1 ? 0 : std::log(normal.weight);
        for (int i = 0; i < n; ++i) {
          mixture.means()(i, column) = normal.mean[i];
          for (int j = 0; j <= i; ++j) mixture.factors()(lower(i, j), column) = normal.covariance(i, j);
        }
        column += mixture.width;
      }
    }
    const Size<dynamic> size{n};
    sweep(n > 1 ? mixture.data.columns : 0, [&](Cursor at) {
      auto factors = load_rows(at, mixture.factors(), triangle(size));
      factorise(size, factors);
      store_rows(at, mixture.factors(), triangle(size), factors);
    });
    belief_ = {Form::mixture, episodes, mixture};
  }

  One prototype_;
  std::vector<One> filters_;
  Episode episode_;
  bool gathered_ = false;
  Belief belief_;
  Buffer storage_;
  std::vector<Buffer> clouds_;
  std::vector<Points> points_;
};

}  // namespace filterbench
