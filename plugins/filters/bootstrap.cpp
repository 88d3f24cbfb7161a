#include "filterbench/belief/selection.hpp"
#include "filterbench/belief/weights.hpp"
#include "filters.hpp"
#include "particles/particle_filter.hpp"
#include "particles/resampling.hpp"

namespace filterbench {
namespace {

class Bootstrap : public ParticleFilter {
 public:
  static Declaration declare() {
    return {"bootstrap",
            "Bootstrap particle filter with systematic resampling",
            "Gordon, Salmond and Smith (1993), Novel approach to nonlinear/non-Gaussian Bayesian state "
            "estimation",
            {{"particles", Type::integer, "1000", "Number of particles", between(2, 1e8)},
             {"threshold", Type::number, "0.5",
              "Resample when the effective fraction of particles falls to this", between(0, 1)}}};
  }

  explicit Bootstrap(const Arguments& arguments)
      : ParticleFilter(arguments.system(), arguments.integer("particles")),
        threshold_(arguments.number("threshold")) {}

  void update(const Step& step, const Observation& y, Random /*random*/, Block log_likelihood) override {
    for (int e = 0; e < std::ssize(clouds_); ++e) {
      Cloud& cloud = clouds_[e];
      likelihood_.add(step, y, e, cloud.x.block(), cloud.log_weights.block());
      log_likelihood(0, e) = normalise(cloud.log_weights.block(), cloud.weights.block());
    }
  }

 private:
  /// Resampling waits until the belief has been scored, because it only adds noise.
  void before_moving(Cloud& cloud, Random& random) override {
    const ConstBlock weights = cloud.weights.block();
    const double effective =
        1 / sum_columns(particles_, [&](int c) { return square(Cursor{c}.load(weights, 0)); });
    if (!(effective <= threshold_ * particles_)) return;
    resample_systematically({weights.data, weights.data + particles_}, random.uniform(), parents_.sources);
    parents_.gather(cloud.x.block(), spare());
    adopt_spare(cloud);
    equalise(cloud);
  }

  double threshold_;
  Selection parents_;
};

}  // namespace

Plugin bootstrap_filter() { return plugin<Bootstrap>(); }

}  // namespace filterbench
