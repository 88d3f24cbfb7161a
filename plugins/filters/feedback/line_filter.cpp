#include "cloud_frame.hpp"
#include "feedback.hpp"
#include "feedback_filter.hpp"
#include "line_prediction.hpp"
#include "quantile_curve.hpp"

namespace filterbench::feedback {
namespace {

/// With one state, the flow under the exact gain keeps the particles' order, so it is the monotone map from
/// the prior to the posterior. Particles at even quantiles of the one go to even quantiles of the other, in
/// one solve.
class LineFilter final : public FeedbackFilter {
 public:
  using FeedbackFilter::FeedbackFilter;

  void start(int episodes, Random random) override {
    FeedbackFilter::start(episodes, random);
    lines_.assign(episodes, {});
    for (int e = 0; e < episodes; ++e) {
      lines_[e].is_predicted = prediction_.of_prior(lines_[e].density);
      if (!lines_[e].is_predicted) sort(e);
    }
  }

  void predict(const Step& step, Random random) override {
    for (int e = 0; e < std::ssize(clouds_); ++e) {
      Line& line = lines_[e];
      const Step own_step = inputs_.select(step, e);
      const Block x = particles(e);
      line.is_placed = false;
      line.is_predicted = prediction_.has_noise(own_step, x);
      if (line.is_predicted) {
        curve_.density(x, line.margins, line.density);
        line.is_predicted = prediction_.advance(own_step, x, line.density);
      }
      if (line.is_predicted) continue;
      Random own = random.of_episode(e);
      transition_.draw(own_step, x, own, spare());
      adopt_spare(clouds_[e]);
      sort(e);
    }
  }

  [[nodiscard]] Belief belief() override {
    for (int e = 0; e < std::ssize(clouds_); ++e) particles(e);
    return FeedbackFilter::belief();
  }

 private:
  /// What goes with an episode's particles.
  struct Line {
    Margins margins;
    LineDensity density;
    bool is_predicted =
        false;  ///< `density` is the predictive one, which lasts until the next update or prediction
    bool is_placed = false;  ///< the particles are at its quantiles
  };

  double steer(const Reading& reading, Random& /*random*/) override {
    Line& line = lines_[reading.episode];
    const Block x = clouds_[reading.episode].x.block();
    if (!std::exchange(line.is_predicted, false)) {
      const double tail_variance = curve_.density(x, line.margins, line.density);
      if (tail_variance == 0) return log_likelihoods(reading, x)(0, 0);
      line.density.add_tails(tail_variance);
    }
    const auto [log_likelihood, is_resolved] = line.density.condition(
        [&](ConstBlock at) { return log_likelihoods(reading, at); }, std::min(1e-4, 0.01 / particles_));
    ++work_.solves, ++work_.substeps;
    is_unfinished_ = !is_resolved;
    std::isfinite(log_likelihood) ? curve_.place(line.density, x, line.margins) : fill(x, not_a_number);
    return log_likelihood;
  }

  Block particles(int episode) {
    Line& line = lines_[episode];
    const Block x = clouds_[episode].x.block();
    if (line.is_predicted && !std::exchange(line.is_placed, true))
      curve_.place(line.density, x, line.margins);
    return x;
  }

  /// After draws. The margins hold as long as no particle has crossed a gap or turned the line round.
  void sort(int episode) {
    const Block x = clouds_[episode].x.block();
    const std::span places(x.data, particles_);
    if (std::isnan(mean_of({x, equal_weights(particles_)}, 0, 0))) return fill(x, not_a_number);
    if (periods()[0] != 0 && !std::ranges::is_sorted(places)) CloudFrame::cut_open(x, periods()[0]);
    if (std::ranges::is_sorted(places)) return;
    Margins& margins = lines_[episode].margins;
    if (places.back() < places.front()) margins = {};
    std::erase_if(margins.gaps, [&](const Margins::Gap& gap) {
      return std::ranges::max(places.first(gap.below + 1)) > std::ranges::min(places.subspan(gap.below + 1));
    });
    std::ranges::sort(places);
  }

  QuantileCurve curve_{particles_};
  LinePrediction prediction_{system_};
  std::vector<Line> lines_;
};

}  // namespace

std::unique_ptr<Filter> line_filter(const System& system, int particles) {
  return std::make_unique<LineFilter>(system, particles);
}

}  // namespace filterbench::feedback
