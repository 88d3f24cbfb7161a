#include "filterbench/belief/moments.hpp"
#include "filterbench/belief/weights.hpp"
#include "filterbench/gain.hpp"
#include "filters.hpp"
#include "particles/particle_filter.hpp"

namespace filterbench {
namespace {

/// dX = K(X) o (dZ - (c(X) + mean c) dt / 2), with the Stratonovich product.
///
/// Each step solves for the gain once and then follows that *function* while the particles move. Evaluating
/// it only where they started (Euler), or solving again half way, converges to the wrong posterior.
class Fpf : public ParticleFilter {
 public:
  static Declaration declare() {
    return {"fpf",
            "Feedback particle filter: unweighted particles, steered by a gain function",
            "Yang, Mehta and Meyn (2013), Feedback particle filter",
            {{"particles", Type::integer, "500", "Number of particles", between(2, 1e8)},
             {"gain", Type::gain, R"("kernel")", "How Poisson's equation is solved"},
             {"max_move", Type::number, "0.25", "Longest substep, in standard deviations of the cloud",
              positive()}}};
  }

  explicit Fpf(const Arguments& arguments)
      : ParticleFilter(arguments.system(), arguments.integer("particles")),
        solver_(arguments.gain("gain")),
        max_move_(arguments.number("max_move")) {
    const Description& system = system_.description();
    const auto has_angle = [](const Space& space) {
      return std::ranges::max(space.periods, {}, &Period::length) > 0;
    };
    arguments.require(system.continuously_observed, "", "needs a continuously observed system");
    arguments.require(!has_angle(system.states) && !has_angle(system.channels), "", "cannot follow angles");
    arguments.require(system_.observation_noise(system.dt).size() == 1, "",
                      "needs Gaussian observation noise");
  }

  void update(const Step& step, const Observation& y, Random /*random*/, Block log_likelihood) override {
    for (int e = 0; e < std::ssize(clouds_); ++e) {
      const Block x = clouds_[e].x.block(), log_weights = log_weights_.assign(clouds_[e].log_weights.block());
      likelihood_.add(step, y, e, x, log_weights);
      log_likelihood(0, e) = normalise(log_weights, weights_.shape(1, particles_));
      if (std::isfinite(log_likelihood(0, e)))
        flow({inputs_.select(step, e), y, e}, {x, clouds_[e].weights.block()}, x);
    }
  }

 private:
  static constexpr int most_substeps = 20000;

  struct Reading {
    Step step;
    const Observation& y;
    int episode;
  };

  /// h(x) - y in units of the noise, a row per channel present. The step's innovation is minus its average
  /// with the cloud's mean.
  Block forcing_at(const Reading& reading, ConstBlock x) {
    const Observation& y = reading.y;
    const Block predicted = predicted_.shape(y.values.rows, particles_);
    system_.observation().evaluate(reading.step, x, predicted, {});
    const Term& noise = noises_.observation(reading.step.dt, y.present).front();
    const Size<dynamic> m{static_cast<int>(y.present.size())};
    const Block forcing = forcing_.shape(m, particles_);
    auto gap = small<Pack>(m);
    sweep(particles_, [&](Cursor at) {
      for (int c = 0; c < m; ++c)
        gap[c] = at.load(predicted, y.present[c]) + (noise.mean[c] - y.values(y.present[c], reading.episode));
      decorrelate(m, noise.factors, gap);
      for (int c = 0; c < m; ++c) at.store(forcing, c, gap[c] / std::sqrt(noise.factors[lower(c, c)]));
    });
    return forcing;
  }

  void velocity(const Reading& reading, const GainFunction& function, ConstBlock x, Block out) {
    const ConstBlock forcing = forcing_at(reading, x);
    const Block gain = gain_.shape(forcing.rows * x.rows, particles_);
    function.evaluate(x, gain);
    fill(out, 0);
    for (int c = 0; c < forcing.rows; ++c) {
      for (int i = 0; i < x.rows; ++i) {
        sweep(particles_, [&](Cursor at) {
          at.add(out, i, -0.5 * at.load(gain, c * x.rows + i) * (at.load(forcing, c) + mean_forcing_[c]));
        });
      }
    }
  }

  /// Heun's method over the step, in substeps short enough for the gain's peaks between modes.
  void flow(const Reading& reading, const Points& cloud, Block x) {
    const ConstBlock forcing = forcing_at(reading, x);
    mean_forcing_.resize(forcing.rows);
    for (int c = 0; c < forcing.rows; ++c) mean_forcing_[c] = mean_of({forcing, cloud.weights}, c, 0);
    const auto function = solver_->solve(x, forcing);

    longest_moves_.resize(x.rows);
    for (int i = 0; i < x.rows; ++i) {
      const auto mean = [&](int k) { return mean_of(cloud, k, 0); };
      longest_moves_[i] =
          max_move_ * std::sqrt(covariance_of(cloud, i, i, mean, system_.description().states.periods));
    }

    const Block first = first_.shape(x.rows, particles_), second = second_.shape(x.rows, particles_),
                trial = spare();
    double remaining = 1;
    for (int substep = 0; remaining > 0; ++substep) {
      if (substep == most_substeps) return fill(x, not_a_number);
      velocity(reading, *function, x, first);
      double length = std::min(remaining, longest_substep(first));
      for (int i = 0; i < x.rows; ++i) {
        sweep(particles_, [&](Cursor at) { at.store(trial, i, at.load(x, i) + length * at.load(first, i)); });
      }
      velocity(reading, *function, trial, second);
      for (int i = 0; i < x.rows; ++i) {
        sweep(particles_,
              [&](Cursor at) { at.add(x, i, 0.5 * length * (at.load(first, i) + at.load(second, i))); });
      }
      remaining -= length;
    }
  }

  [[nodiscard]] double longest_substep(ConstBlock velocities) const {
    double length = infinity;
    for (int i = 0; i < velocities.rows; ++i) {
      const auto [slowest, fastest] = std::ranges::minmax(std::span(velocities.row(i), particles_));
      if (longest_moves_[i] > 0)
        length = std::min(length, longest_moves_[i] / std::max(abs(slowest), abs(fastest)));
    }
    return length;
  }

  std::unique_ptr<Gain> solver_;
  double max_move_;
  std::vector<double> mean_forcing_, longest_moves_;
  Buffer log_weights_, weights_, predicted_, forcing_, gain_, first_, second_;
};

}  // namespace

Plugin fpf_filter() { return plugin<Fpf>(); }

}  // namespace filterbench
