// What the Lorenz systems share: a flow integrated by Runge-Kutta, with every state observed from step 1.
#pragma once

#include "filterbench/model.hpp"
#include "filterbench/runge_kutta.hpp"
#include "systems.hpp"

namespace filterbench {

/// `Derived::rate(x, out)` is the flow's velocity.
template <class Derived>
class ChaoticFlow : public Model<Derived> {
 public:
  [[nodiscard]] Gaussians process_noise(double dt) const override {
    return white_noise(std::vector(this->description().states.size(), diffusion_ * std::sqrt(dt)));
  }

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    const Size<Derived::sizes.states> n{static_cast<int>(x.size())};
    const int count = substeps_in(at.step.dt, longest_substep_);
    std::ranges::copy(at.x, x.begin());
    runge_kutta(n, x, 0.0, at.step.dt / count, count, [this](double /*time*/, const auto& state, auto& out) {
      static_cast<const Derived*>(this)->rate(state, out);
    });
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    std::ranges::copy(at.x, y.begin());
  }

 protected:
  /// A system's own parameters, followed by the shared ones with these defaults.
  static std::vector<Parameter> with_shared(std::vector<Parameter> own, const char* dt, const char* substeps,
                                            const char* observation_variance) {
    own.insert(own.end(),
               {{"dt", Type::number, dt, "Time between observations", positive()},
                {"substeps", Type::integer, substeps, "Runge-Kutta steps per dt", between(1, 10000)},
                {"observation_variance", Type::number, observation_variance, "Of each state", positive()},
                {"diffusion_sd", Type::number, "0", "Of noise added after each step, per root of time",
                 at_least(0)}});
    return own;
  }

  ChaoticFlow(const Arguments& arguments, const Space& states, Gaussians prior, int burn_in)
      : Model<Derived>({.states = states,
                        .channels = Space::numbered("y", states.size()),
                        .prior = std::move(prior),
                        .observation_noise = zero_mean(
                            Covariance::scalar(states.size(), arguments.number("observation_variance"))),
                        .error_measure = "spatial-rmse",
                        .steps = 1000,
                        .burn_in = burn_in,
                        .dt = arguments.number("dt"),
                        .observed_at_start = false}),
        longest_substep_(arguments.number("dt") / arguments.number("substeps")),
        diffusion_(arguments.number("diffusion_sd")) {}

 private:
  double longest_substep_, diffusion_;
};

}  // namespace filterbench
