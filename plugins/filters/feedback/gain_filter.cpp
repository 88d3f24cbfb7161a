#include "feedback.hpp"
#include "feedback_filter.hpp"
#include "filterbench/gain.hpp"
#include "flow.hpp"
#include "modes.hpp"
#include "shaping.hpp"

namespace filterbench::feedback {
namespace {

/// For a continuous observation, dX = K(X) o (dZ - (c(X) + mean c) dt / 2), with the Stratonovich product.
/// Each step solves for the gain once and then follows that *function* while the particles move. Evaluating
/// it only where they started (Euler), or solving again half way, converges to the wrong posterior.
///
/// For a discrete one, the likelihood is raised to a power that goes from 0 to 1, and the particles follow
/// the gain whose forcing is its logarithm.
class GainFilter final : public FeedbackFilter {
 public:
  explicit GainFilter(const Arguments& arguments)
      : FeedbackFilter(arguments.system(), arguments.integer("particles")),
        solver_(arguments.gain("gain")),
        stage_(arguments.number("stage")),
        matches_moments_(arguments.flag("match_moments")),
        frame_(periods(), !solver_->traits().has_units),
        flow_(arguments.number("max_move")) {}

 private:
  double steer(const Reading& reading, Random& random) override {
    const Block x = clouds_[reading.episode].x.block();
    chart_.enter(x, equal_weights(particles_));
    solver_->draw_from(random.split());
    if (matches_moments_) recover_if_lost(reading, x);
    const bool is_continuous =
        system_.description().continuously_observed && has_gaussian_noise() && is_gentle(reading, x);
    const double log_likelihood = solver_->traits().constant && observation_.is_additive()
                                      ? follow_constant_gain(reading, x, 1, is_continuous ? nullptr : &random)
                                  : is_continuous ? follow_innovation(reading, x, random)
                                                  : temper(reading, x, random);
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
      if (!(most - least <= 2.5)) return false;
    }
    return true;
  }

  double follow_innovation(const Reading& reading, Block x, Random& random) {
    const Stage stage = next_stage(log_likelihoods(reading, x), 1, 0);
    const ConstBlock forcing = residuals(reading, x);
    std::vector<double> means(forcing.rows);
    for (int c = 0; c < forcing.rows; ++c) means[c] = mean_of({forcing, equal_weights(particles_)}, c, 0);
    const auto gain = solve(x, forcing);
    before_.assign(x);
    follow(gain.get(), x, 1, [&](ConstBlock at) {
      const Block drive = residuals(reading, at);
      for (int c = 0; c < drive.rows; ++c)
        sweep(at.columns,
              [&](Cursor lanes) { lanes.store(drive, c, -0.5 * (lanes.load(drive, c) + means[c])); });
      return drive;
    });
    if (is_unfinished_) match_moments(reading, stage, x, random, true);
    return stage.log_likelihood;
  }

  double temper(const Reading& reading, Block x, Random& random) {
    double log_likelihood = 0;
    int stages = 0;
    for (double power = 1; power > 0; ++stages) {
      const bool is_last = stages == most_stages;
      is_unfinished_ = is_unfinished_ || is_last;
      if (is_last && has_gaussian_noise())
        return log_likelihood + follow_constant_gain(reading, x, power, &random);
      const Stage stage = next_stage(log_likelihoods(reading, x), power, is_last ? 0 : effective_share);
      if (!std::isfinite(stage.log_likelihood)) return fill(x, not_a_number), stage.log_likelihood;
      before_.assign(x);
      follow_likelihood(reading, x, stage.power);
      // One affine map would tear separate modes from their places. Without noise the cloud needs it anyway.
      const bool is_due =
          is_unfinished_ ||
          (matches_moments_ && (lacks_noise_ || modes_.of({before_.block(), stage.weights}).size() == 1));
      log_likelihood +=
          is_due ? match_moments(reading, stage, x, random, stage.power == power) : stage.log_likelihood;
      power -= stage.power;
    }
    return log_likelihood;
  }

  /// The midpoint rule over the power of the likelihood.
  void follow_likelihood(const Reading& reading, Block x, double power) {
    const auto unit_drive = [&](ConstBlock at) { return fill(ones_.shape(1, at.columns), 1), ones_.block(); };
    for (double left = power; left > 0;) {
      const Points values{forcing_at(reading, x, power), equal_weights(particles_)};
      const double mean = mean_of(values, 0, 0),
                   spread = std::sqrt(
                       covariance_of(values, 0, 0, [&](int) { return mean; }, std::array{Period()}));
      const double length = std::min(left, std::max(0.1 * stage_ * power, stage_ / spread));
      const auto first = solve(x, values.x);
      const Block midway = midway_.assign(x);
      follow(first.get(), midway, length / 2, unit_drive);
      const Block shift = shift_.assign(midway);
      const auto second = solve(midway, forcing_at(reading, midway, power));
      sweep(particles_, [&](Cursor at) {  // that solve may have cut the angles elsewhere
        for (int i = 0; i < x.rows; ++i) at.add(x, i, at.load(midway, i) - at.load(shift, i));
      });
      follow(second.get(), x, length, unit_drive);
      left -= length;
    }
  }

  /// The log likelihood. It has a floor, at which this power of it all but empties a place.
  ConstBlock forcing_at(const Reading& reading, ConstBlock x, double power) {
    const Block values = forcing_.assign(log_likelihoods(reading, x));
    const double floor = largest(values) - 15 / power;
    sweep(values.columns, [&](Cursor at) { at.store(values, 0, max(floor, at.load(values, 0))); });
    return values;
  }

  /// Fits the frame to `x`. Null if the cloud is a single point.
  std::unique_ptr<GainFunction> solve(Block x, ConstBlock forcing) {
    frame_.fit(x, equal_weights(particles_));
    if (frame_.dimension() == 0) return nullptr;
    frame_.to_frame(x, z_.shape(frame_.dimension(), particles_));
    ++work_.solves;
    return solver_->solve(z_.block(), forcing);
  }

  /// The velocity is the sum over the channels of the gain times `drive(x)`.
  void follow(const GainFunction* function, Block x, double duration, auto drive) {
    if (function == nullptr) return;
    const int d = frame_.dimension();
    const Flow::Result result = flow_.advance(x, duration, frame_, [&](ConstBlock at, Block velocity) {
      const ConstBlock amounts = drive(at);
      const Block gain = gain_.shape(amounts.rows * d, at.columns);
      frame_.to_frame(at, z_.shape(d, at.columns));
      function->evaluate(z_.block(), gain);
      fill(velocity, 0);
      for (int c = 0; c < amounts.rows; ++c)
        frame_.add_from_frame(gain.row_range(c * d, d), amounts.row_range(c, 1), velocity);
    });
    work_.substeps += result.substeps;
    is_unfinished_ = is_unfinished_ || result.stranded > 0;
  }

  /// Gives `x` the mean and covariance that the stage gives the cloud `before_`: by its weights, or where the
  /// particles are too few for that, by the constant gain. Returns the stage's log likelihood, found
  /// likewise.
  double match_moments(const Reading& reading, const Stage& stage, Block x, Random& random, bool is_last) {
    const Block before = before_.block();
    const bool weighs = can_weigh() || !observation_.is_additive();
    const double log_likelihood =
        weighs ? stage.log_likelihood : follow_constant_gain(reading, before, stage.power, nullptr);
    const Block shift = shift_.assign(before);
    wanted_.fit(before, weighs ? stage.weights : equal_weights(particles_));
    sweep(particles_, [&](Cursor at) {
      for (int i = 0; i < x.rows; ++i)
        at.store(x, i, at.load(before, i) + wrap(at.load(x, i) - at.load(shift, i), periods()[i]));
    });
    const Block z = z_.shape(wanted_.dimension(), particles_);
    wanted_.to_frame(x, z);
    shaping_.match_moments(z);
    const Block cloud = gain_.shape(z.rows, particles_);
    wanted_.to_frame(before, cloud);
    shaping_.renew(z, cloud, stage.effective, {.is_last = is_last, .widens = weighs}, random);
    wanted_.from_frame(z, x);
    return log_likelihood;
  }

  std::unique_ptr<Gain> solver_;
  double stage_;
  bool matches_moments_, lacks_noise_ = dimension() > 1 && has_singular_noise(system_);
  CloudFrame frame_, wanted_{periods(), true};
  Flow flow_;
  Modes modes_;
  Shaping shaping_;
  Buffer forcing_, gain_, ones_, z_, before_, midway_, shift_;
};

}  // namespace

std::unique_ptr<Filter> gain_filter(const Arguments& arguments) {
  return std::make_unique<GainFilter>(arguments);
}

}  // namespace filterbench::feedback
