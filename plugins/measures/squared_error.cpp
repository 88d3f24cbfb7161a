#include "measures.hpp"
#include "moment_measure.hpp"

namespace filterbench {
namespace {

template <bool root>
class SquaredError : public MomentMeasure<SquaredError<root>> {
 public:
  static Declaration declare() {
    return {root ? "rmse" : "mse",
            root ? "Root of mse, taken at each step"
                 : "Squared error of the belief's mean, averaged over the states",
            "",
            {{"states", Type::texts, optional, "The states to score; if left out, all that have a truth"}}};
  }

  explicit SquaredError(const Arguments& arguments)
      : MomentMeasure<SquaredError>(arguments, std::nullopt), states_(chosen_states(arguments)) {}

  [[nodiscard]] MeasureTraits traits() const override { return {.truth = states_, .differentiable = true}; }

  [[nodiscard]] auto formula(auto at, ConstBlock truth, ConstBlock mean, ConstBlock /*covariance*/) const {
    NumberOf<decltype(at)> total = 0.0;
    for (const int i : states_)
      total += square(wrap(at.load(mean, i) - at.load(truth, i), this->periods_[i]));
    total *= 1.0 / static_cast<double>(states_.size());
    return root ? sqrt(total) : total;
  }

 private:
  static std::vector<int> chosen_states(const Arguments& arguments) {
    if (!arguments.has("states")) {
      arguments.require(!arguments.states_with_truth().empty(), "",
                        "needs the truth; name its columns in /data/truth");
      return arguments.states_with_truth();
    }
    const auto& names = arguments.system().description().states.names;
    std::string known;
    for (const std::string& name : names) known += (known.empty() ? "'; its states are " : ", ") + name;
    std::vector<int> states;
    for (const std::string& name : arguments.texts("states")) {
      states.push_back(static_cast<int>(std::ranges::find(names, name) - names.begin()));
      arguments.check(states.back() < std::ssize(names), "states",
                      ("the system has no state '" + name).append(known));
    }
    arguments.stop_at_faults();
    return states;
  }

  std::vector<int> states_;
};

}  // namespace

Plugin mse_measure() { return plugin<SquaredError<false>>(); }
Plugin rmse_measure() { return plugin<SquaredError<true>>(); }

}  // namespace filterbench
