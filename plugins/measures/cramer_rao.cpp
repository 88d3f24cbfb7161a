#include "chosen_states.hpp"
#include "filterbench/belief/moments.hpp"
#include "information_bound.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

/// E sqrt(e' e) for e ~ N(0, P), from sqrt(q) = integral of (1 - exp(-s q)) s^-1.5 ds / (2 sqrt(pi)) and
/// E exp(-s e' e) = det(I + 2 s P)^-0.5. In log s the trapezoid rule is good to 1e-6.
double mean_length(int n, const std::vector<double>& covariance, double trace) {
  constexpr double spacing = 0.75;
  constexpr int nodes = 80;
  auto matrix = small<Pack>(Size<dynamic>{triangle(n)});
  const double integral = sum_columns(nodes, [&](int first) {
    const Pack s = exp((Pack::columns(first) - 0.5 * nodes) * spacing);
    for_each_entry(n, Entries::all, [&](int entry, int i, int j) {
      matrix[entry] = 2 * covariance[entry] / trace * s + (i == j ? 1.0 : 0.0);
    });
    factorise(n, matrix);
    Pack log_determinant = 0.0;
    for (int i = 0; i < n; ++i) log_determinant += log(matrix[lower(i, i)]);
    return select(s < 1e-6, s, 1.0 - exp(-0.5 * log_determinant)) / sqrt(s);
  });
  return std::sqrt(trace / pi) * integral * spacing / 2;
}

/// The mean of `rmse` over episodes lies below the root of the mean of `mse`, even for the Kalman filter. So
/// the root of the bound would be no floor for it, and `root` gives the mean `rmse` of a Gaussian error that
/// attains the bound.
template <bool root>
class CramerRao : public Measure {
 public:
  static Declaration declare() {
    return {
        root ? "cramer-rao-rmse" : "cramer-rao-mse",
        root ? "The mean rmse of a Gaussian error that attains the posterior Cramer-Rao bound"
             : "The posterior Cramer-Rao bound, below which no filter's mean mse can lie",
        "Tichavsky, Muravchik and Nehorai (1998), Posterior Cramer-Rao bounds for discrete-time nonlinear "
        "filtering",
        {states_parameter(),
         {"paths", Type::integer, "1000", "Simulated paths over which the information is averaged",
          between(2, 1e6)}}};
  }

  explicit CramerRao(const Arguments& arguments)
      : states_(chosen_states(arguments)), bound_(arguments.system(), arguments.integer("paths")) {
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
    return {.meaning = Meaning::reference, .of_belief = false};
  }

  /// It is the same in every episode, so only the first batch computes it.
  void score(const Scene& scene, Block out) override {
    if (scene.step.index == std::ssize(floors_)) floors_.push_back(floor_of(bound_.advance(scene)));
    fill(out, floors_.at(scene.step.index));
  }

 private:
  [[nodiscard]] double floor_of(const std::vector<double>& covariance) const {
    const auto n = static_cast<int>(states_.size());
    std::vector<double> chosen(triangle(n));
    double trace = 0;
    for_each_entry(n, Entries::all, [&](int entry, int i, int j) {
      chosen[entry] =
          covariance[lower(std::max(states_[i], states_[j]), std::min(states_[i], states_[j]))] / n;
      if (i == j) trace += chosen[entry];
    });
    return root && trace > 0 ? mean_length(n, chosen, trace) : trace;
  }

  std::vector<int> states_;
  InformationBound bound_;
  std::vector<double> floors_;
};

}  // namespace

Plugin cramer_rao_mse_measure() { return plugin<CramerRao<false>>(); }
Plugin cramer_rao_rmse_measure() { return plugin<CramerRao<true>>(); }

}  // namespace filterbench
