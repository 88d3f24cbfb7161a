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
        bound_(arguments.system(), arguments.integer("paths")) {
    const System& system = arguments.system();
    const Description& description = system.description();
    arguments.check(description.prior.size() == 1 && !description.uniform_prior &&
                        system.process_noise(description.dt).size() == 1 &&
                        (system.sensor() != nullptr || system.observation_noise(description.dt).size() == 1),
                    "", "needs a Gaussian prior and noises that are not mixtures");
    arguments.check(std::ranges::all_of(description.bound.limits, [](double limit) { return limit == 0; }) &&
                        description.known.empty(),
                    "",
                    "needs a system that nothing steers, since the bound depends on the feedback; set "
                    "max_control to 0 and use no known inputs");
  }

  [[nodiscard]] MeasureTraits traits() const override {
    return {.meaning = Meaning::reference, .of_belief = false, .root = root};
  }

  /// It is the same in every episode, so only the first batch computes it.
  void score(const Scene& scene, Block out) override {
    if (scene.step.index == std::ssize(floors_)) floors_.push_back(floor_of(bound_.advance(scene)));
    fill(out, floors_.at(scene.step.index));
  }

 private:
  [[nodiscard]] double floor_of(const std::vector<double>& covariance) const {
    double trace = 0;
    for (const int i : states_) trace += covariance[lower(i, i)];
    return trace;
  }

  std::vector<int> states_;
  InformationBound bound_;
  std::vector<double> floors_;
};

}  // namespace

Plugin cramer_rao_mse_measure() { return plugin<CramerRao<false>>(); }
Plugin cramer_rao_rmse_measure() { return plugin<CramerRao<true>>(); }

}  // namespace filterbench
