#include "filters.hpp"
#include "gaussian_sum/gaussian_sum.hpp"
#include "gaussian_sum/priors.hpp"

namespace filterbench {
namespace {

class Gsf : public GaussianSum {
 public:
  static Declaration declare() {
    return {"gsf", "Gaussian sum filter: a weighted bank of Kalman filters",
            "Alspach and Sorenson (1972), Nonlinear Bayesian estimation using Gaussian sum approximations",
            with_shared_parameters(
                {{"components", Type::integer, optional,
                  "Components fitted to the prior; if left out, the prior stays as it is, or a uniform angle "
                  "gets 24",
                  between(1, 100000)},
                 {"budget", Type::integer, optional,
                  "Most components kept after an update; if left out, as many as at the start, and at least "
                  "16 where "
                  "they multiply unless components is given",
                  between(1, 100000)},
                 {"split_sd", Type::numbers, optional,
                  "Split a component whose standard deviation exceeds this; one limit, or one per state",
                  positive()},
                 {"prune", Type::number, optional,
                  "Drop components lighter than this fraction of the heaviest; if left out, 1e-12 and only "
                  "when over "
                  "the budget",
                  between(1e-300, 1)},
                 {"filter", Type::filter, R"("ekf")",
                  "What each component runs: ekf, ukf, ckf or gauss-hermite"}})};
  }

  explicit Gsf(const Arguments& arguments) : GaussianSum(arguments, options_from(arguments)) {}

 private:
  static Options options_from(const Arguments& arguments) {
    const System& system = with_additive_noise(arguments);
    const Description& description = with_few_states(arguments).description();
    const int n = description.states.size();
    const int usual = description.uniform_prior ? 24 : static_cast<int>(description.prior.size());
    const int components = arguments.has("components") ? arguments.integer("components") : usual;
    Options options{.prior = fit_prior(description, components),
                    .budget = components,
                    .always_prune = arguments.has("prune")};
    options.prune = arguments.given("prune").value_or(options.prune);

    if (arguments.has("split_sd")) options.split_sd = arguments.numbers("split_sd");
    if (options.split_sd.size() == 1) options.split_sd.resize(n, options.split_sd[0]);
    arguments.require(options.split_sd.empty() || std::ssize(options.split_sd) == n, "split_sd",
                      "must be one limit, or one for each of the " + std::to_string(n) + " states");

    const bool multiplies = !options.split_sd.empty() || system.process_noise(description.dt).size() > 1 ||
                            system.observation_noise(description.dt).size() > 1;
    if (multiplies && !arguments.has("components")) options.budget = std::max(components, 16);
    if (arguments.has("budget")) options.budget = arguments.integer("budget");
    const Options each = options_of_components(arguments);
    options.rule = each.rule;
    options.inflation = arguments.number("inflation") * each.inflation;
    options.gate = arguments.has("gate") ? arguments.given("gate") : each.gate;
    return options;
  }

  static Options options_of_components(const Arguments& arguments) {
    const auto filter = arguments.filter("filter");
    const auto* gaussian = dynamic_cast<const GaussianSum*>(filter.get());
    arguments.require(gaussian != nullptr && dynamic_cast<const Gsf*>(gaussian) == nullptr, "filter",
                      "must be ekf, ukf, ckf or gauss-hermite");
    return gaussian->options();
  }
};

}  // namespace

Plugin gsf_filter() { return plugin<Gsf>(); }

}  // namespace filterbench
