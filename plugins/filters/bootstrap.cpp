#include "filterbench/belief/moments.hpp"
#include "filterbench/belief/selection.hpp"
#include "filterbench/belief/weights.hpp"
#include "filterbench/resampling.hpp"
#include "filters.hpp"
#include "particles/particle_filter.hpp"
#include "particles/regularisation.hpp"
#include "particles/singular_noise.hpp"

namespace filterbench {
namespace {

class Bootstrap : public ParticleFilter {
 public:
  static Declaration declare() {
    return {
        "bootstrap",
        "Bootstrap particle filter, regularised where the process noise is singular",
        "Gordon, Salmond and Smith (1993), Novel approach to nonlinear/non-Gaussian Bayesian state "
        "estimation",
        {{"particles", Type::integer, "1000", "Number of particles", between(2, 1e8)},
         {"threshold", Type::number, "0.5", "Resample when the effective fraction of particles falls to this",
          between(0, 1)},
         {"resampling", Type::text, R"("systematic")", "The scheme", one_of(Resampler::names())},
         {"jitter", Type::number, optional,
          "After resampling, copies are scattered by this times N^(-1/(n + 4)) times the root of the cloud's "
          "covariance; if left out, they are scattered only where the process noise is singular, in a way "
          "that keeps the cloud's modes and their covariances",
          at_least(0)}}};
  }

  explicit Bootstrap(const Arguments& arguments)
      : ParticleFilter(arguments.system(), arguments.integer("particles")),
        threshold_(arguments.number("threshold")),
        bandwidth_(arguments.given("jitter").value_or(0) * std::pow(particles_, -1.0 / (dimension() + 4))),
        resampler_(arguments.text("resampling")) {
    if (arguments.given("jitter") != 0)
      require_dense_size(arguments, dimension(), "states", R"(turn off its regularisation with "jitter": 0)");
    if (!arguments.has("jitter") && has_singular_noise(system_)) regularisation_.emplace(system_, chart_);
  }

  void start(int episodes, Random random) override {
    ParticleFilter::start(episodes, random);
    if (regularisation_) regularisation_->start(episodes);
  }

  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override {
    if (regularisation_) regularisation_->remember(step, y);
    ParticleFilter::update(step, y, random, log_likelihood);
  }

 private:
  double update_cloud(const Reading& reading, const Random& /*random*/) override {
    Cloud& cloud = clouds_[reading.episode];
    observation_.add_log_density(reading.step, reading.y, reading.episode, cloud.x.block(),
                                 cloud.log_weights.block());
    return normalise(cloud.log_weights.block(), cloud.weights.block());
  }

  /// Resampling waits until the belief has been scored, because it only adds noise.
  void before_moving(int episode, Random& random) override {
    Cloud& cloud = clouds_[episode];
    const ConstBlock weights = cloud.weights.block();
    const double effective = effective_count(weights);
    if (!(effective <= threshold_ * particles_)) return;
    resampler_.resample({weights.data, weights.data + particles_}, random, parents_.sources);
    const bool scatters = bandwidth_ > 0 || regularisation_;
    if (scatters) chart_.enter(cloud.x.block(), weights);
    parents_.gather(cloud.x.block(), spare());
    if (bandwidth_ > 0) scatter_copies({cloud.x.block(), weights}, effective, random, spare());
    if (regularisation_)
      regularisation_->apply({cloud.x.block(), weights}, episode, parents_.sources, random, spare());
    if (scatters) chart_.leave(spare());
    adopt_spare(cloud);
    equalise(cloud);
  }

  /// Each parent's first child stays where it is. The covariance is the weighted cloud's, without its bias.
  void scatter_copies(const Points& cloud, double effective, Random& random, Block children) {
    const int n = dimension();
    const Periods periods = system_.description().states.periods;
    const double scale = square(bandwidth_) * effective / std::max(effective - 1, 1e-6);
    means_.resize(n);
    kernel_.mean.resize(n);
    for (int i = 0; i < n; ++i) means_[i] = mean_of(cloud, i, periods[i]);
    kernel_.set_covariance(n, Entries::all, [&](int i, int j) {
      return scale * covariance_of(cloud, i, j, [&](int k) { return means_[k]; }, periods);
    });

    const Block jitter = jitter_.shape(n, particles_);
    fill(jitter, 0);
    sampler_.add({&kernel_, 1}, random, jitter);
    for (int child = 1; child < particles_; ++child) {
      if (parents_.sources[child] != parents_.sources[child - 1]) continue;
      for (int i = 0; i < n; ++i) children(i, child) += jitter(i, child);
    }
  }

  double threshold_, bandwidth_;
  Resampler resampler_;
  std::optional<Regularisation> regularisation_;
  Term kernel_;
  std::vector<double> means_;
  Buffer jitter_;
  Selection parents_;
};

}  // namespace

Plugin bootstrap_filter() { return plugin<Bootstrap>(); }

}  // namespace filterbench
