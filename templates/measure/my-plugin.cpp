// The mean absolute error, for any form of belief. filterbench/measure.hpp has the rules.
#include "filterbench/belief/moments.hpp"
#include "filterbench/measure.hpp"
#include "filterbench/noise.hpp"
#include "filterbench/plugin.hpp"

namespace {

using namespace filterbench;

class MyPlugin : public Measure {
 public:
  static Declaration declare() {
    return {"my-plugin", "Absolute error of the mean, averaged over the states"};
  }

  explicit MyPlugin(const Arguments& arguments)
      : states_(arguments.dimension()), periods_(arguments.system().description().states.periods) {}

  [[nodiscard]] MeasureTraits traits() const override {
    return {.meaning = Meaning::loss, .truth = indices(states_)};
  }

  void score(const Scene& scene, Block out) override {
    const Block mean = mean_.shape(states_, scene.belief.episodes);
    means(scene.belief, periods_, mean);
    for (int e = 0; e < scene.belief.episodes; ++e) {
      out(0, e) = 0;
      for (int i = 0; i < states_; ++i)
        out(0, e) += abs(wrap(mean(i, e) - scene.truth(i, e), periods_[i])) / states_;
    }
  }

 private:
  int states_;
  Periods periods_;
  Buffer mean_;
};

}  // namespace

FILTERBENCH_LIBRARY(plugin<MyPlugin>())
