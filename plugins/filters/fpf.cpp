#include "filterbench/belief/weights.hpp"
#include "filterbench/gain.hpp"
#include "filters.hpp"
#include "particles/flow.hpp"
#include "particles/particle_filter.hpp"

namespace filterbench {
namespace {

/// For a continuous observation, dX = K(X) o (dZ - (c(X) + mean c) dt / 2), with the Stratonovich product.
/// Each step solves for the gain once and then follows that *function* while the particles move. Evaluating
/// it only where they started (Euler), or solving again half way, converges to the wrong posterior.
///
/// For a discrete one, the likelihood is raised to a power that goes from 0 to 1, and the particles follow
/// the gain whose forcing is its logarithm.
class Fpf : public ParticleFilter {
 public:
  static Declaration declare() {
    return {"fpf",
            "Feedback particle filter: unweighted particles, steered by a gain function",
            "Yang, Mehta and Meyn (2013), Feedback particle filter",
            {{"particles", Type::integer, "500", "Number of particles", between(2, 1e8)},
             {"gain", Type::gain, R"("auto")", "How Poisson's equation is solved"},
             {"max_move", Type::number, "0.25",
              "A particle's longest substep, in standard deviations of the cloud", positive()},
             {"stage", Type::number, "0.4",
              "For a discrete observation: the spread of log likelihood taken in between two solves",
              between(0.001, 100)}}};
  }

  explicit Fpf(const Arguments& arguments)
      : ParticleFilter(with_few_states(arguments), arguments.integer("particles")),
        solver_(arguments.gain("gain")),
        stage_(arguments.number("stage")),
        frame_(system_.description().states.periods, !solver_->traits().has_units),
        flow_(arguments.number("max_move")) {
    const Description& system = system_.description();
    continuous_ =
        system.continuously_observed && is_additive() && system_.observation_noise(system.dt).size() == 1;
  }

 private:
  double update_cloud(const Reading& reading, const Random& random) override {
    Cloud& cloud = clouds_[reading.episode];
    const Block x = cloud.x.block();
    chart_.enter(x, equal_weights());
    const double log_likelihood =
        normalise(log_likelihoods(reading, x), weights_.shape(1, particles_)) - std::log(particles_);
    cloud.likelihood_samples = effective_count(weights_.block());
    if (std::isfinite(log_likelihood)) {
      solver_->draw_from(random.of_episode(reading.episode));
      const bool in_one_stage = continuous_ && is_gentle(reading, x);
      by_innovation_ = in_one_stage || (solver_->traits().constant && is_additive());
      in_one_stage ? follow(reading, solve(reading, x), x, 1) : temper(reading, x);
    }
    chart_.leave(x);
    return log_likelihood;
  }

  /// Whether one step barely tells any two particles apart, as the continuous form assumes. If it does, a
  /// gain that is slightly wrong throws a straggler further out at every step, so the step is taken as a
  /// discrete observation.
  bool is_gentle(const Reading& reading, ConstBlock x) {
    const ConstBlock gaps = residuals(reading, x);
    for (int c = 0; c < gaps.rows; ++c) {
      const auto [least, most] = std::ranges::minmax(std::span(gaps.row(c), gaps.columns));
      if (most - least > 2.5) return false;
    }
    return true;
  }

  /// The midpoint rule over the power of the likelihood.
  void temper(const Reading& reading, Block x) {
    for (double power = 0; power < 1;) {
      const Points values{log_likelihoods(reading, x), equal_weights()};
      const double mean = mean_of(values, 0, 0),
                   spread = std::sqrt(
                       covariance_of(values, 0, 0, [&](int) { return mean; }, std::array{Period()}));
      if (!std::isfinite(spread)) return fill(x, not_a_number);
      // The spread falls as the power grows, unless a few stragglers hold it up.
      const double length = std::min(1 - power, std::max(stage_ / spread, 0.5 * stage_ * power));
      const auto first = solve(reading, x);
      const Block midway = midway_.assign(x);
      follow(reading, first, midway, length / 2);
      const Block shift = shift_.assign(midway);
      const auto second = solve(reading, midway);
      sweep(particles_, [&](Cursor at) {  // that solve may have cut the angles elsewhere
        for (int i = 0; i < x.rows; ++i) at.add(x, i, at.load(midway, i) - at.load(shift, i));
      });
      follow(reading, second, x, length);
      power = length == 1 - power ? 1 : power + length;
    }
  }

  /// Fits the frame to `x`. Null if the cloud is a single point.
  std::unique_ptr<GainFunction> solve(const Reading& reading, Block x) {
    frame_.fit(x, equal_weights());
    if (frame_.dimension() == 0) return nullptr;
    const ConstBlock forcing = by_innovation_ ? residuals(reading, x) : log_likelihoods(reading, x);
    mean_forcing_.resize(forcing.rows);
    for (int c = 0; c < forcing.rows; ++c) mean_forcing_[c] = mean_of({forcing, equal_weights()}, c, 0);
    frame_.to_frame(x, z_.shape(frame_.dimension(), particles_));
    return solver_->solve(z_.block(), forcing);
  }

  void follow(const Reading& reading, const std::unique_ptr<GainFunction>& function, Block x,
              double duration) {
    if (!function) return;
    const int d = frame_.dimension(), channels = static_cast<int>(mean_forcing_.size());
    flow_.advance(x, duration, frame_, [&](ConstBlock at, Block velocity) {
      const Block gain = gain_.shape(channels * d, at.columns),
                  drive = by_innovation_ ? residuals(reading, at) : forcing_.shape(1, at.columns);
      frame_.to_frame(at, z_.shape(d, at.columns));
      function->evaluate(z_.block(), gain);
      fill(velocity, 0);
      for (int c = 0; c < channels; ++c) {
        sweep(at.columns, [&](Cursor lanes) {
          lanes.store(drive, c, by_innovation_ ? -0.5 * (lanes.load(drive, c) + mean_forcing_[c]) : 1.0);
        });
        frame_.add_from_frame(gain.row_range(c * d, d), drive.row_range(c, 1), velocity);
      }
    });
  }

  Block log_likelihoods(const Reading& reading, ConstBlock x) {
    fill(forcing_.shape(1, x.columns), 0);
    observation_.add_log_density(reading.step, reading.y, reading.episode, chart_.states_at(x),
                                 forcing_.block());
    return forcing_.block();
  }

  /// h(x) - y in units of the noise, a row per channel present.
  Block residuals(const Reading& reading, ConstBlock x) {
    const Observation& y = reading.y;
    const Block predicted = predicted_.shape(y.values.rows, x.columns);
    const Step step = inputs_.select(reading.step, reading.episode);
    observation_.h().evaluate(step, chart_.states_at(x), predicted, {});
    const Term& noise = observation_.linearised_noise().terms_at(step, x, y.present).front();
    const Size<dynamic> m{static_cast<int>(y.present.size())};
    const Block out = forcing_.shape(m, x.columns);
    auto gap = small<Pack>(m);
    sweep(x.columns, [&](Cursor at) {
      for (int c = 0; c < m; ++c) {
        const int channel = y.present[c];
        gap[c] = wrap(at.load(predicted, channel) + (noise.mean[c] - y.values(channel, reading.episode)),
                      system_.description().channels.periods[channel]);
      }
      decorrelate(m, at, noise, gap);
      for (int c = 0; c < m; ++c) at.store(out, c, gap[c] / std::sqrt(noise.pivots[c]));
    });
    return out;
  }

  /// Whether y - h(x) has one law for every particle.
  [[nodiscard]] bool is_additive() {
    return observation_.is_additive() && !observation_.linearised_noise().depends_on_state();
  }
  [[nodiscard]] ConstBlock equal_weights() const { return clouds_[0].weights.block(); }

  std::unique_ptr<Gain> solver_;
  double stage_;
  bool continuous_, by_innovation_ = false;
  CloudFrame frame_;
  Flow flow_;
  std::vector<double> mean_forcing_;
  Buffer weights_, predicted_, forcing_, gain_, z_, midway_, shift_;
};

}  // namespace

Plugin fpf_filter() { return plugin<Fpf>(); }

}  // namespace filterbench
