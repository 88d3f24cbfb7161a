
#include "bases/informed_gain.hpp"
#include "gains.hpp"

namespace filterbench {
namespace {

/// Galerkin's equations, with time averages along dX = grad log rho dt + sqrt(2) dW in place of means over
/// the particles. A diffusion starts from each particle.
class DifferentialTd : public InformedGain {
 public:
  static Declaration declare() {
    Declaration declared{
        "differential-td", "Differential TD learning along a Langevin diffusion; uses the true density",
        "Radhakrishnan, Devraj and Meyn (2016), Learning techniques for feedback particle filter design",
        BasisChoice::parameters("polynomial-gaussian")};
    declared.parameters.push_back({"time", Type::number, "10", "Length of each diffusion", between(0, 1e6)});
    declared.parameters.push_back({"dt", Type::number, "0.01",
                                   "Its time step; keep it well below the narrowest mode's variance",
                                   between(1e-6, 1e6)});
    return declared;
  }

  explicit DifferentialTd(const Arguments& arguments)
      : InformedGain(arguments),
        dt_(arguments.number("dt")),
        steps_(std::lround(arguments.number("time") / dt_)) {}

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock /*forcing*/) override {
    const int count = particles.columns;
    const auto snapshots = static_cast<int>(std::clamp<long>(most_samples / count, 1, steps_ / 10 + 1));
    Buffer position, score(particles.rows, count), noise(particles.rows, count),
        previous_noise(particles.rows, count);
    Buffer visited(particles.rows, snapshots * count), forcing(1, snapshots * count);
    auto x = as_matrix(position.assign(particles));
    random().normal(noise.block());
    for (long snapshot = 0, step = 0; snapshot < snapshots; ++snapshot) {
      for (; step < steps_ * (snapshot + 1) / snapshots; ++step) {
        // Averaging successive noises makes the invariant density right to second order (Leimkuhler and
        // Matthews 2013).
        std::swap(noise, previous_noise);
        random().normal(noise.block());
        density_.score(position.block(), score.block());
        x += dt_ * as_matrix(score.block()) +
             std::sqrt(dt_ / 2) * (as_matrix(noise.block()) + as_matrix(previous_noise.block()));
      }
      as_matrix(visited.block()).middleCols(snapshot * count, count) = x;
    }
    density_.forcing(visited.block(), forcing.block());
    return Basis(choice_, visited.block()).project(visited.block(), forcing.block());
  }

 private:
  static constexpr int most_samples = 1 << 20;
  double dt_;
  long steps_;
};

}  // namespace

Plugin differential_td_gain() { return plugin<DifferentialTd>(); }

}  // namespace filterbench
