// A system: x[k+1] = f(x[k], u[k]) and y[k+1] = h(x[k+1], u[k]), each with its noise.
//
// This is what a system states. To write one, derive from `Model` (model.hpp), which needs only f and h. To
// use one, ask a `Transition` (transition.hpp) or an `ObservationModel` (observation_model.hpp) to draw, to
// linearise or for a density: they know how each kind of noise enters.
#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "filterbench/block.hpp"
#include "filterbench/gaussians.hpp"
#include "filterbench/space.hpp"

namespace filterbench {

/// The controls allowed: those within `limits` on each axis, or within the ellipsoid of those half-axes.
struct ControlBound {
  enum Shape : bool { box, ball };
  std::vector<double> limits;
  Shape shape = box;
  /// If there are any, the only controls allowed.
  std::vector<std::vector<double>> actions{};
};

struct Description {
  Space states{}, channels{}, controls{};
  ControlBound bound{};
  /// Inputs that vary by episode and step and that the filter and the controller are told.
  std::vector<std::string> known{};
  /// The outputs of `System::feature_map`.
  std::vector<std::string> features{};

  Gaussians prior{};
  /// The only state is an angle, uniform over its period. `prior` then holds its mean and variance.
  bool uniform_prior = false;
  Gaussians process_noise{}, observation_noise{};

  /// What the system's field scores by: the states of the measures of error, and a measure to add to the
  /// default ones. If empty, all states and `rmse`.
  std::vector<std::string> scored_states{};
  std::string error_measure{};

  int steps = 100;
  int burn_in = 0;
  double dt = 1;
  bool observed_at_start = true;
  /// The observation is dZ = h dt + sigma dW, given as y = dZ / dt with covariance sigma^2 / dt.
  bool continuously_observed = false;
  /// In a simulation, the chance that an episode gets a step's observation.
  double detection_probability = 1;
};

/// When a map is evaluated, and with which inputs. Their columns repeat: point c uses column c modulo their
/// padded width, which suits several components per episode as well as one episode's particles.
struct Step {
  int index = 0;
  double time = 0;
  double dt = 1;          ///< to the next step in a transition, from the previous one in an observation
  ConstBlock controls{};  ///< in an observation, those that led to it; 0 at step 0
  ConstBlock known{};

  /// The observation that this transition leads to, as well as it can be foreseen.
  [[nodiscard]] Step arrival() const { return {index + 1, time + dt, dt, controls, known}; }
};

/// f or h, on a block of points, as a plain function of their coordinates. Thread-safe.
class Map {
 public:
  virtual ~Map() = default;

  /// `value` must not overlap `x`. Unless `jacobian` is empty, its row i * states + j receives d value_i / d
  /// x_j.
  virtual void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const = 0;

  /// Reads the adjoints of `value` and `jacobian`, and adds to those of `x` and of the controls. The
  /// Jacobian's part is a contraction of second derivatives.
  virtual void pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const = 0;

  /// An output's formula as the user typed it, for messages; empty if there is none.
  [[nodiscard]] virtual std::string formula(int /*output*/) const { return {}; }
};

class Random;
class Sensor;

/// The part of a noise's covariance that depends on the state, the controls or the known inputs. It is added
/// to the covariance of each of the noise's terms, in the tangent space. No Jacobian is asked of it.
struct CovarianceMap {
  const Map* map = nullptr;
  Entries entries = Entries::variances;
  bool depends_on_state = true;
};

/// A part of a transition, in a form that can be integrated over: `move` takes each column of `x`, with the
/// same standard normal numbers for all, to one of `next`. Then `noise`, if there is any, is added.
struct Substep {
  std::function<void(ConstBlock x, std::span<const double> normals, Block next)> move;
  int normals = 0;
  Gaussians noise{};
};

/// Noise that enters inside f, as along the path of a diffusion. Any additive noise follows it. Thread-safe.
class Disturbance {
 public:
  virtual ~Disturbance() = default;

  /// In place of f. `next` must not overlap `x`.
  virtual void draw(const Step& step, ConstBlock x, Random& random, Block next) const = 0;
  /// As `Map::pull_back`, for the draw that this `random` gives.
  virtual void pull_back(const Step& step, ConstBlock x, Random& random, Block next) const = 0;
  /// Of the draws, to first order, in the tangent space at f(x).
  [[nodiscard]] virtual CovarianceMap covariance() const = 0;
  /// As `Map::formula`, for a state of a draw that fails where f does not.
  [[nodiscard]] virtual std::string formula(int /*state*/) const { return {}; }

  /// For `grid`, which refuses a system that gives none: parts that in turn have the law of a draw, for
  /// states like the columns of `typical`. `step` holds the inputs of one episode, and they outlive the
  /// parts.
  [[nodiscard]] virtual std::vector<Substep> substeps(const Step& /*step*/, ConstBlock /*typical*/) const {
    return {};
  }
};

/// When each channel reports in a simulation: where its output of `map` is not 0.
struct Availability {
  const Map* map = nullptr;
  bool differs_by_episode = true;  ///< false if it depends on the time alone
};

/// A curve in the plane, one point per step, for figures.
struct Path {
  std::string name;
  std::vector<double> x{}, y{};
};

/// Constant once built, and shared by all threads.
class System {
 public:
  explicit System(Description description) : description_(std::move(description)) {}
  virtual ~System() = default;

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] virtual const Map& transition() const = 0;
  [[nodiscard]] virtual const Map& observation() const = 0;

  /// Override these where the noise depends on the interval.
  [[nodiscard]] virtual Gaussians process_noise(double /*dt*/) const { return description_.process_noise; }
  [[nodiscard]] virtual Gaussians observation_noise(double /*dt*/) const {
    if (sensor() != nullptr)
      throw std::logic_error("the system's observation is not h(x) plus Gaussian noise");
    return description_.observation_noise;
  }

  [[nodiscard]] virtual CovarianceMap process_covariance() const { return {}; }
  [[nodiscard]] virtual CovarianceMap observation_covariance() const { return {}; }
  [[nodiscard]] virtual const Disturbance* disturbance() const { return nullptr; }
  [[nodiscard]] virtual Availability availability() const { return {}; }

  /// Whether the simulated episodes of a batch may differ in which channels report.
  [[nodiscard]] bool has_gaps() const {
    return description_.detection_probability < 1 ||
           (availability().map != nullptr && availability().differs_by_episode);
  }

  /// In place of `observation_noise`, for an observation of any other law (sensor.hpp).
  [[nodiscard]] virtual const Sensor* sensor() const { return nullptr; }

  /// For learning controllers. Both take a belief's mean followed by its packed covariance. The first gives
  /// features of order 1 that free a policy from the problem's symmetries. The second turns controls chosen
  /// in the same frame into the system's own. Neither gives a Jacobian, and either may be null.
  [[nodiscard]] virtual const Map* feature_map() const { return nullptr; }
  [[nodiscard]] virtual const Map* control_frame() const { return nullptr; }

  /// The known inputs of one step, a column per episode. `random` gives the same draws at every step.
  virtual void known_inputs(int /*step*/, Random& /*random*/, Block /*out*/) const {}

  /// Paths in the world's frame, from one episode's states and known inputs (a column per step).
  [[nodiscard]] virtual std::vector<Path> paths(ConstBlock /*states*/, ConstBlock /*known*/) const {
    return {};
  }

 private:
  Description description_;
};

/// One episode's inputs, repeated so that they apply to every point of that episode.
class EpisodeInputs {
 public:
  Step select(Step step, int episode) {
    step.controls = repeat(step.controls, episode, controls_);
    step.known = repeat(step.known, episode, known_);
    return step;
  }

 private:
  static ConstBlock repeat(ConstBlock from, int episode, Buffer& to) {
    broadcast(from, episode, to.shape(from.rows, max_lanes));
    return to.block();
  }

  Buffer controls_, known_;
};

}  // namespace filterbench
