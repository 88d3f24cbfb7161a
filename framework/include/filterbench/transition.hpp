// The law of the next state given this one: its draws, its linearisation and its density. One instance per
// thread.
//
//   Transition transition(system);
//   transition.draw(step, particles, random, moved);  // right for every kind of noise and space
#pragma once

#include "filterbench/noise.hpp"
#include "filterbench/tangent_map.hpp"

namespace filterbench {

class Transition {
 public:
  /// `shape` is that of `linearised_noise`.
  explicit Transition(const System& system, Noise::Shape shape = Noise::as_given)
      : states_(system.description().states),
        f_(system.transition(), states_, states_),
        disturbance_(system.disturbance()),
        additive_(system, Noise::process),
        linearised_(system, Noise::linearised_process, shape) {}

  /// To first order, the next state is `f` plus `linearised_noise`.
  [[nodiscard]] const Map& f() const { return f_; }
  Noise& linearised_noise() { return linearised_; }

  /// `next` must not overlap `x`.
  void draw(const Step& step, ConstBlock x, Random& random, Block next) {
    move(step, x, random, next);
    if (states_.is_curved()) moved_.assign(next);
    additive_.add(step, x, random, next);
    if (states_.is_curved()) states_.from_chart(moved_.block(), next, next);
  }

  /// Reads the adjoints of `next`, which this `random` drew, and adds to those of `x` and of the controls.
  void pull_back_draw(const Step& step, ConstBlock x, Random random, Block next) {
    Random of_disturbance = random;
    if (additive_.varies() || states_.is_curved()) move(step, x, random, moved_.shape(x.rows, x.columns));
    if (states_.is_curved()) {
      Random again = random;
      additive_.add(step, x, again, charted_.assign(moved_.block()));
      const Block moved = moved_.tracked(), charted = charted_.tracked();
      states_.from_chart<backward>(moved, charted, next);
      additive_.pull_back_add(step, x, random, charted);
      add_to_adjoints(charted.adjoints(), moved);
      next = moved;
    } else {
      additive_.pull_back_add(step, x, random, next);
    }
    disturbance_ != nullptr ? disturbance_->pull_back(step, x, of_disturbance, next)
                            : f_.pull_back(step, x, next, {});
  }

  /// Adds log p(next | x) to `out` for every column, all of one episode. Throws if there is no such density.
  void add_log_density(const Step& step, ConstBlock x, ConstBlock next, Block out) {
    if (disturbance_ != nullptr)
      throw std::domain_error(
          "the transition has no density in closed form, since its noise enters inside f");
    for (const Term& term : additive_.terms(step.dt)) {
      if (!additive_.varies() && term.log_peak() == infinity)
        throw std::domain_error("the transition has no density, since its noise is singular");
    }
    const Block overshoot = moved_.shape(x.rows, x.columns);
    f_.evaluate(step, x, overshoot, {});
    states_.minus(overshoot, next, overshoot);
    additive_.add_log_density(step, x, additive_.all_coordinates(), [](int) { return 0.0; }, overshoot, out);
  }

 private:
  void move(const Step& step, ConstBlock x, Random& random, Block out) const {
    disturbance_ != nullptr ? disturbance_->draw(step, x, random, out) : f_.evaluate(step, x, out, {});
  }

  const Space& states_;
  TangentMap f_;
  const Disturbance* disturbance_;
  Noise additive_, linearised_;
  Buffer moved_, charted_;
};

}  // namespace filterbench
