#include "cloud_history.hpp"
#include "filter_smoother.hpp"
#include "filterbench/history.hpp"
#include "filterbench/resampling.hpp"
#include "filters/filters.hpp"
#include "filters/particles/singular_noise.hpp"
#include "rows.hpp"

namespace filterbench {
namespace {

/// A path at x' steps back to particle i with a probability in proportion to w[i] p(x' | x[i]). The smoothed
/// weights are those probabilities, averaged over the paths, which is less noisy than counting the paths.
class ParticleSmoother final : public FilterSmoother {
 public:
  static Declaration declare() {
    std::vector<Parameter> parameters = bootstrap_filter().declaration.parameters;
    parameters.push_back({"paths", Type::integer, "100",
                          "Paths simulated backward; each costs about as much as a pass over the particles",
                          between(1, 1e7)});
    return {"particle-smoother", "Bootstrap particle filter, and then backward simulation",
            "Godsill, Doucet and West (2004), Monte Carlo smoothing for nonlinear time series", parameters};
  }

  explicit ParticleSmoother(const Arguments& arguments)
      : FilterSmoother(build(bootstrap_filter(), arguments)),
        system_(arguments.system()),
        states_(system_.description().states),
        particles_(arguments.integer("particles")),
        paths_(arguments.integer("paths")),
        noise_(system_, Noise::process) {
    arguments.require(
        system_.disturbance() == nullptr && !has_singular_noise(system_), "",
        "needs the density of the transition, and there is none, since the noise is singular or "
        "enters inside f; use rts or enks");
  }

  void start(int episodes, Random random) override {
    clouds_.clear();
    filter_->start(episodes, random);
  }

  void predict(const Step& step, Random random) override {
    clouds_.push_back(filter_->belief());
    steps_.resize(std::max<std::size_t>(steps_.size(), clouds_.steps()));
    steps_[clouds_.steps() - 1].assign(step);
    filter_->predict(step, random);
  }

  void smooth(Random random) override {
    clouds_.push_back(filter_->belief());
    for (int e = 0; e < clouds_.episodes(); ++e) {
      Random own = random.of_episode(e);
      earlier_.clear();
      draw(clouds_.at(clouds_.steps() - 1, e).weights, paths_, own);
      for (int k = clouds_.steps() - 2; k >= 0; --k) step_back(k, e, own);
    }
  }

  [[nodiscard]] Belief smoothed(int step) override { return clouds_.belief(step); }

 private:
  [[nodiscard]] double stored_per_step() const override {
    return (states_.size() + 1.0) * padded(particles_);
  }

  /// Adds a systematic sample to `earlier_`.
  void draw(ConstBlock weights, int count, Random& random) {
    const double offset = random.uniform();
    marks_.clear();
    for (int i = 0; i < count; ++i) marks_.push_back((i + offset) / count);
    resample_at({weights.data, weights.data + particles_}, marks_, earlier_);
  }

  /// Paths that are at one particle share their weights.
  void step_back(int step, int episode, Random& random) {
    const auto [x, smoothed] = clouds_.at(step, episode);
    const ConstBlock next = clouds_.at(step + 1, episode).x;
    const Block logs = logs_.shape(1, particles_), weights = weights_.shape(1, particles_);
    prepare_densities(inputs_.select(steps_[step].get(), episode), x, smoothed);
    fill(smoothed, 0);
    std::swap(earlier_, later_);
    earlier_.clear();
    std::ranges::sort(later_);
    for (auto path = later_.begin(); path != later_.end();) {
      const auto count = static_cast<int>(std::upper_bound(path, later_.end(), *path) - path);
      with_size<2>(x.rows, [&](auto n) { weigh(n, next, *path, logs); });
      normalise(logs, weights);
      rows::add_multiple(count / static_cast<double>(paths_), weights, 0, smoothed, 0);
      draw(weights, count, random);
      path += count;
    }
  }

  /// Where a step happens to have no noise, one of the size of round-off picks each path's own ancestor.
  void prepare_densities(const Step& step, ConstBlock x, ConstBlock weights) {
    const Block centres = centres_.shape(x.rows, particles_);
    system_.transition().evaluate(step, x, centres, {});
    terms_ = noise_.varying_terms(step, x, noise_.all_coordinates());
    scales_.resize(terms_.size());
    for (std::size_t t = 0; t < terms_.size(); ++t) {
      const Block scales = scales_[t].shape(x.rows + 1, particles_);
      sweep(particles_, [&](Cursor at) {
        Pack log_peak = log(at.load(weights, 0)) + terms_[t].log_weight;
        for (int i = 0; i < x.rows; ++i) {
          const Pack variance = terms_[t].pivot(at, i) + 1e-28 * square(at.load(centres, i)) + 1e-100;
          at.store(scales, i, 0.5 / variance);
          log_peak -= 0.5 * log(variance);
        }
        at.store(scales, x.rows, log_peak);
      });
    }
  }

  /// log w[i] p(next | x[i]), but for a constant, for one column of `next`.
  void weigh(auto n, ConstBlock next, int column, Block logs) const {
    auto residual = small<Pack>(n);
    for (std::size_t t = 0; t < terms_.size(); ++t) {
      const ConstBlock scales = scales_[t].block(), centres = centres_.block();
      const VaryingTerm term = terms_[t];
      sweep(particles_, [&](Cursor at) {
        repeat(n, [&](int i) { residual[i] = next(i, column); });
        states_.subtract(n, residual, load_rows(at, centres, n));
        repeat(n, [&](int i) { residual[i] = wrap(residual[i] - term.mean[i], states_.periods[i]); });
        decorrelate(n, at, term, residual);
        Pack total = at.load(scales, n);
        repeat(n, [&](int i) { total -= at.load(scales, i) * square(residual[i]); });
        at.store(logs, 0, t == 0 ? total : log_sum(total, at.load(logs, 0)));
      });
    }
  }

  const System& system_;
  const Space& states_;
  int particles_, paths_;
  Noise noise_;
  EpisodeInputs inputs_;
  CloudHistory clouds_;  ///< the backward pass replaces their weights
  std::vector<StoredStep> steps_;
  std::vector<int> earlier_, later_;  ///< the particle of each path, at two steps
  std::vector<double> marks_;
  std::span<const VaryingTerm> terms_;
  std::vector<Buffer> scales_;  ///< for each term: half of each precision, and the log of the weighted peak
  Buffer centres_, logs_, weights_;
};

}  // namespace

Plugin particle_smoother() { return plugin<ParticleSmoother>(); }

}  // namespace filterbench
