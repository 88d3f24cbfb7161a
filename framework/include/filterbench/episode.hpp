// One episode's view of its system, in ordinary Eigen. episode_filter.hpp shows how a filter uses it.
//
// It is x' = f(x) + w and y = h(x) + v at the current step, with its inputs and interval filled in. The
// noises have covariances Q and R, and their means are part of f and h. Channels that are missing are left
// out. Points are columns. Jacobians and covariances are those of deviations, as `difference` gives them and
// `plus` takes them.
#pragma once

#include "filterbench/belief/chart.hpp"
#include "filterbench/episode/noise_moments.hpp"
#include "filterbench/observation_model.hpp"
#include "filterbench/resampling.hpp"
#include "filterbench/transition.hpp"

namespace filterbench {

class Episode {
 public:
  explicit Episode(const System& system, bool assumes_gaussian_noise = true);
  Episode(const Episode&) = delete;
  Episode& operator=(const Episode&) = delete;

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] const Step& step() const { return step_; }
  /// In `update`, the control that led to this step.
  [[nodiscard]] double control(const std::string& name) const;
  [[nodiscard]] double known(const std::string& name) const;

  /// The prior's mean and covariance.
  [[nodiscard]] Normal prior() const;
  MatrixXd draw_prior(int count);

  // In `predict`:

  MatrixXd f(const MatrixXd& points) { return evaluate(transition_.f(), take(points, Stage::predict)); }
  Linearisation linearise_f(const VectorXd& x) { return linearise(transition_.f(), take(x, Stage::predict)); }
  /// If Q depends on the state, at the mean of the belief before the stage. In `update`, that of the latest
  /// prediction.
  [[nodiscard]] const MatrixXd& process_covariance() const { return q_.covariance(memory_->prediction); }
  MatrixXd process_covariance(const VectorXd& x);
  /// The next state of each point, drawn with the system's own noise, whatever its kind.
  MatrixXd draw_transition(const MatrixXd& points);
  /// It has none if its noise is singular at one of these points, or enters inside f.
  bool has_transition_density(const MatrixXd& points);
  /// log p(next | point), column by column.
  VectorXd log_transition_density(const MatrixXd& points, const MatrixXd& next);

  // In `update`:

  /// The channels that report, by their places in the description.
  [[nodiscard]] const std::vector<int>& present() const;
  /// Their values.
  [[nodiscard]] VectorXd observation() const;
  /// The value of a channel, if it is present.
  [[nodiscard]] std::optional<double> observed(const std::string& name) const;
  MatrixXd h(const MatrixXd& points) { return evaluate(sensing_.h(), take(points, Stage::update)); }
  Linearisation linearise_h(const VectorXd& x) { return linearise(sensing_.h(), take(x, Stage::update)); }
  /// y - `predicted`, the short way round for an angle.
  [[nodiscard]] VectorXd residual(const VectorXd& predicted) const;
  /// If R depends on the state, at the mean of the belief before the stage. In `predict`, that of the latest
  /// update.
  [[nodiscard]] const MatrixXd& observation_covariance() const { return r_.covariance(memory_->update); }
  MatrixXd observation_covariance(const VectorXd& x);
  /// An observation of each point, drawn with the system's own noise, whatever its kind.
  MatrixXd draw_observation(const MatrixXd& points);
  /// log p(y | point) for each point.
  VectorXd log_observation_density(const MatrixXd& points);

  // States, on lines, circles and rotations:

  /// The deviation of `a` from `b`, the short way round.
  [[nodiscard]] VectorXd difference(const VectorXd& a, const VectorXd& b) const;
  /// The state at this deviation from `x`.
  [[nodiscard]] VectorXd plus(VectorXd x, const VectorXd& deviation) const;
  VectorXd mean(const Particles& particles);

  // Particles:

  /// Multiplies each weight by the exponential of its entry, without underflow, and makes them sum to 1
  /// again. Returns the log of their sum before that.
  double reweigh(Particles& particles, const VectorXd& log_factors);
  /// Replaces them by as many of equal weight, and returns the old place of each. `Resampler::names` lists
  /// the schemes. Weights that are not finite stay, so that the episode fails.
  std::vector<int> resample(Particles& particles, const std::string& scheme = "systematic");

  // Draw only from the episode, so that a run can be repeated:

  MatrixXd normal(int rows, int columns = 1);
  double uniform() { return random().uniform(); }

 private:
  template <class, class>
  friend class Batched;

  enum class Stage : std::uint8_t { start, predict, update };
  /// What outlasts a stage, for each episode.
  struct Memory {
    NoiseMoments::Latest prediction, update;
  };

  void begin(Stage stage, const Step& step, const Random& random, const Observation& y = {});
  /// Turns to an episode of the batch. False in an update that has nothing for it.
  bool select(int index, Memory& memory, auto mean_of_belief);

  static void require(bool holds, const char* rule) {
    if (!holds) throw std::logic_error(rule);
  }
  static int place_of(const std::string& name, const std::vector<std::string>& names, const char* kind);
  Random& random() { return random_ ? *random_ : random_.emplace(batch_random_.of_episode(index_)); }

  // Of the current stage:
  [[nodiscard]] const NoiseMoments& noise() const { return stage_ == Stage::update ? r_ : q_; }
  [[nodiscard]] NoiseMoments::Latest& latest() const {
    return stage_ == Stage::update ? memory_->update : memory_->prediction;
  }
  [[nodiscard]] const Space& outputs() const {
    return stage_ == Stage::update ? description_.channels : states_;
  }

  void require_call(Stage stage, Eigen::Index states) const;
  ConstBlock take(const MatrixXd& points, Stage stage);
  ConstBlock take(const VectorXd& x, Stage stage);
  [[nodiscard]] MatrixXd rows_in_use(ConstBlock values) const;
  void add_noise_mean(auto& values) const;
  MatrixXd evaluate(const Map& map, ConstBlock points);
  Linearisation linearise(const Map& map, ConstBlock x);

  const System& system_;
  const Description& description_;
  const Space& states_;
  Transition transition_;
  ObservationModel sensing_;
  Noise process_noise_;
  NoiseMoments q_, r_;

  Stage stage_ = Stage::start;
  Step batch_step_, step_;
  Observation y_;
  Random batch_random_{0};
  std::optional<Random> random_;
  int index_ = 0;
  Memory* memory_ = nullptr;

  EpisodeInputs inputs_;
  Sampler sampler_;
  CloudChart chart_;
  std::vector<int> channels_;
  Buffer points_, values_, jacobians_, weights_;
};

}  // namespace filterbench

#include "filterbench/episode/methods.hpp"
