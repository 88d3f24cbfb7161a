#include "feedback.hpp"
#include "feedback_filter.hpp"
#include "transport.hpp"

namespace filterbench::feedback {
namespace {

/// With several states. The predictive density is sampled more finely than by the particles alone, the
/// likelihood weighs those candidates, and the particles are transported to the result.
class TransportFilter final : public FeedbackFilter {
 public:
  using FeedbackFilter::FeedbackFilter;

  void start(int episodes, Random random) override {
    FeedbackFilter::start(episodes, random);
    pending_.resize(episodes);
    const int draws_per_particle = std::clamp((1 << 16) / particles_, 2, 16);
    for (int e = 0; e < episodes; ++e) {
      Pending& pending = pending_[e];
      pending.random = random.of_episode(e);
      pending.modes = static_cast<int>(system_.description().prior.size());
      pending.stage = transports_ ? Pending::drawn : Pending::none;
      if (transports_)
        sampler_.draw_prior(system_.description(), pending.random,
                            pending.candidates.shape(dimension(), draws_per_particle * particles_));
    }
  }

  void predict(const Step& step, Random random) override {
    if (!transports_) return FeedbackFilter::predict(step, random);
    for (int e = 0; e < std::ssize(clouds_); ++e) {
      settle(e);
      Pending& pending = pending_[e];
      pending.random = random.of_episode(e);
      pending.stage =
          draw_candidates(inputs_.select(step, e), clouds_[e], pending) ? Pending::drawn : Pending::none;
    }
  }

  [[nodiscard]] Belief belief() override {
    for (int e = 0; e < std::ssize(clouds_); ++e) settle(e);
    return FeedbackFilter::belief();
  }

 private:
  /// A finer sample of the predictive density, whose first columns are the particles' own draws. It lasts
  /// until the next update or prediction.
  struct Pending {
    enum Stage : std::uint8_t { none, drawn, placed };  ///< the last: the particles stand for it
    Buffer candidates;
    Random random = Random(0);
    Stage stage = none;
    int modes = 1;  ///< that the latest transport found
  };

  /// False if the transition has no noise, and so has moved the particles themselves.
  bool draw_candidates(const Step& step, Cloud& cloud, Pending& pending) {
    const Block x = cloud.x.block(), next = spare();
    const std::span terms = noise_.terms(step.dt);
    const bool is_additive = system_.disturbance() == nullptr;
    if (is_additive && !noise_.varies() && terms.size() == 1 && are_zero(terms[0].pivots)) {
      transition_.draw(step, x, pending.random, next);
      adopt_spare(cloud);
      return false;
    }
    const Block candidates = pending.candidates.shape(x.rows, 2 * particles_);
    const auto keep = [&](int child) {
      for (int i = 0; i < x.rows; ++i)
        std::copy_n(next.row(i), particles_, candidates.row(i) + child * particles_);
    };
    if (!is_additive || terms.size() > 1) {
      for (const int child : {0, 1}) {
        transition_.draw(step, x, pending.random, next);
        keep(child);
      }
      return true;
    }
    // A Gaussian draw and its mirror image have no error in the mean, nor in any covariance with the state.
    const Space& states = system_.description().states;
    const Block centres = centres_.shape(x.rows, particles_), draws = draws_.shape(x.rows, particles_);
    transition_.f().evaluate(step, x, centres, {});
    fill(draws, 0);
    noise_.add(step, x, pending.random, draws);
    states.plus(centres, draws, next);
    keep(0);
    for (int i = 0; i < x.rows; ++i) {
      const double mean = noise_.terms(step.dt)[0].mean[i];
      sweep(particles_, [&](Cursor at) { at.store(draws, i, 2 * mean - at.load(draws, i)); });
    }
    states.plus(centres, draws, next);
    keep(1);
    return true;
  }

  /// Completes a prediction, in case no observation follows.
  void settle(int episode) {
    Pending& pending = pending_[episode];
    if (pending.stage != Pending::drawn) return;
    pending.stage = Pending::placed;
    const Block candidates = moved_.assign(pending.candidates.block()), x = clouds_[episode].x.block();
    const ConstBlock weights = equal_weights(candidates.columns);
    chart_.enter(candidates, weights);
    if (pending.modes == 1 && transport_.is_normal(candidates, weights, particles_))
      transport_.match_moments(candidates, weights, x);
    else
      transport_.move(candidates, weights, x, pending.random);
    chart_.leave(x);
  }

  double steer(const Reading& reading, Random& random) override {
    Pending& pending = pending_[reading.episode];
    const Block x = clouds_[reading.episode].x.block();
    if (transports_ && std::exchange(pending.stage, Pending::none) == Pending::none)
      pending.candidates.assign(x);
    const Block start = transports_ ? pending.candidates.block() : x;
    chart_.enter(start, equal_weights(start.columns));
    recover_if_lost(reading, start);
    const double log_likelihood =
        transports_ ? temper(reading, pending, x, random) : follow_constant_gain(reading, x, 1, &random);
    chart_.leave(x);
    return log_likelihood;
  }

  /// All the candidates are moved, until the last stage moves only the particles.
  double temper(const Reading& reading, Pending& pending, Block x, Random& random) {
    const int count = pending.candidates.block().columns;
    // Each stage has an error of its own, so more particles take fewer.
    const double share = effective_share * std::sqrt(std::min(particles_, 500) / static_cast<double>(count));
    double log_likelihood = 0, power = 1;
    for (int stages = 0; power > 0; ++stages) {
      const Block cloud = pending.candidates.block();
      const Curvature curved = observation_.is_additive() ? curvature(reading, cloud) : Curvature();
      if (is_affine(curved, pending, stages)) {
        log_likelihood += follow_constant_gain(reading, cloud, power, stages == 0 ? &random : nullptr);
        transport_.match_moments(cloud, equal_weights(count), x);
        return log_likelihood;
      }
      const Stage stage =
          next_stage(log_likelihoods(reading, cloud), power, stages == most_stages ? 0 : share);
      is_unfinished_ = stages == most_stages;
      log_likelihood += stage.log_likelihood;
      if (!std::isfinite(log_likelihood)) return fill(x, not_a_number), log_likelihood;
      power -= stage.power;
      // Noise as wide as a ring would undo the stage that made the ring.
      const Shaping::Renewal renewal{.is_last = power == 0,
                                     .most_blend = 0.1 / ((1 - power) * curved.not_affine)};
      const auto [modes, maps] =
          transport_.move(cloud, stage.weights, power > 0 ? moved_.shape(x.rows, count) : x, random, renewal);
      if (power > 0) std::swap(pending.candidates, moved_);
      pending.modes = modes;
      ++work_.solves, work_.substeps += maps;
    }
    return log_likelihood;
  }

  /// Whether the constant gain takes in the rest of the observation. It is exact for a Gaussian cloud and an
  /// affine h, where weights would only add noise. After some stages that noise outweighs a little of either.
  bool is_affine(const Curvature& curved, Pending& pending, int stages) {
    if (!has_gaussian_noise()) return false;
    const Block cloud = pending.candidates.block();
    const auto [not_affine, whole] = curved;
    if (!(not_affine <= (stages > 0 ? 0.03 : std::min(0.03, 2.0 / particles_)) * whole)) return false;
    return stages >= 3 + (pending.modes > 1 ? 2 : 0) ||
           (pending.modes == 1 && transport_.is_normal(cloud, equal_weights(cloud.columns), particles_));
  }

  bool transports_ = can_weigh() || !observation_.is_additive();
  Noise noise_{system_, Noise::process};
  Transport transport_{periods()};
  std::vector<Pending> pending_;
  Buffer centres_, draws_, moved_;
};

}  // namespace

std::unique_ptr<Filter> transport_filter(const System& system, int particles) {
  return std::make_unique<TransportFilter>(system, particles);
}

}  // namespace filterbench::feedback
