#include "chosen_states.hpp"
#include "information_bound.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

template <bool root>
class CramerRao : public Measure {
 public:
  static Declaration declare() {
    return {
        root ? "cramer-rao-rmse" : "cramer-rao-mse",
        root ? "The root of cramer-rao-mse, below which no filter's rmse can lie"
             : "The posterior Cramer-Rao bound, below which no filter's mean mse can lie",
        "Tichavsky, Muravchik and Nehorai (1998), Posterior Cramer-Rao bounds for discrete-time nonlinear "
        "filtering",
        {states_parameter(UsualStates::scored),
         {"paths", Type::integer, "1000", "Simulated paths over which the information is averaged",
          between(2, 1e6)}}};
  }

  explicit CramerRao(const Arguments& arguments)
      : states_(chosen_states(arguments, UsualStates::scored)),
        bound_(with_dense_size(arguments, "leave it out"), arguments.integer("paths"), 0),
        check_(arguments.system(), arguments.integer("paths"), 1) {
    const System& system = arguments.system();
    const Description& description = system.description();
    arguments.check(description.prior.size() == 1 && !description.uniform_prior &&
                        system.process_noise(description.dt).size() == 1 &&
                        (system.sensor() != nullptr || system.observation_noise(description.dt).size() == 1),
                    "", "needs a Gaussian prior and noises that are not mixtures");
    arguments.check(!Noise(system, Noise::linearised_process).depends_on_state() &&
                        system.disturbance() == nullptr &&
                        !Noise(system, Noise::observation).depends_on_state(),
                    "", "needs noises that are added to f and h, and that do not depend on the state");
    arguments.check(!description.states.is_curved() && !system.has_gaps(), "",
                    "needs states that are not rotations, and the same channels in every episode");
    arguments.check(std::ranges::all_of(description.bound.limits, [](double limit) { return limit == 0; }) &&
                        description.known.empty(),
                    "",
                    "needs a system that nothing steers, since the bound depends on the feedback; set "
                    "max_control to 0 and use no known inputs");
  }

  [[nodiscard]] MeasureTraits traits() const override {
    return {.meaning = Meaning::reference,
            .of_belief = false,
            .root = root,
            .doubt = "the bound is off by over 5% for want of paths"};
  }

  /// It is the same in every episode, so only the first batch computes it. Other paths show its
  /// sampling error.
  void score(const Scene& scene, Block out) override {
    if (scene.step.index == std::ssize(floors_))
      floors_.emplace_back(floor_of(bound_.advance(scene)), floor_of(check_.advance(scene)));
    const auto [floor, other] = floors_.at(scene.step.index);
    fill(out, floor);
    fill(scene.doubts, floor > 0 ? abs(other - floor) / (0.05 * std::numbers::sqrt2 * floor) : 0);
  }

 private:
  [[nodiscard]] double floor_of(const std::vector<double>& covariance) const {
    double trace = 0;
    for (const int i : states_) trace += covariance[lower(i, i)];
    return trace;
  }

  std::vector<int> states_;
  InformationBound bound_, check_;
  std::vector<std::pair<double, double>> floors_;
};

}  // namespace

Plugin cramer_rao_mse_measure() { return plugin<CramerRao<false>>(); }
Plugin cramer_rao_rmse_measure() { return plugin<CramerRao<true>>(); }

}  // namespace filterbench
