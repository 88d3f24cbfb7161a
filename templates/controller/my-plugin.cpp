// Steers each state's estimate towards 0 with the control of the same number. filterbench/controller.hpp has
// the rules.
#include "filterbench/belief/moments.hpp"
#include "filterbench/controller.hpp"
#include "filterbench/plugin.hpp"

namespace {

using namespace filterbench;

class MyPlugin : public Controller {
 public:
  static Declaration declare() {
    return {"my-plugin",
            "Proportional feedback on the belief's mean",
            "",
            {{"gain", Type::number, "1", "Control per unit of the mean"}}};
  }

  explicit MyPlugin(const Arguments& arguments)
      : gain_(arguments.number("gain")), states_(arguments.system().description().states) {}

  /// The host enforces the bound on the controls.
  void decide(const Step& /*step*/, const Belief& belief, Random /*random*/, Block controls) override {
    const Block mean = mean_.shape(states_.size(), belief.episodes);
    means(belief, states_.periods, mean);
    for (int i = 0; i < controls.rows; ++i) {
      for (int e = 0; e < belief.episodes; ++e) controls(i, e) = i < mean.rows ? -gain_ * mean(i, e) : 0;
    }
  }

 private:
  double gain_;
  const Space& states_;
  Buffer mean_;
};

}  // namespace

FILTERBENCH_LIBRARY(plugin<MyPlugin>())
