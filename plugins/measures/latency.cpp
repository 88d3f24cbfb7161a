#include "filterbench/measure.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

class Latency : public Measure {
 public:
  static Declaration declare() {
    return {"latency",
            "Seconds of filtering per step, by the wall clock, for one episode at a time",
            "",
            {{"quantile", Type::number, optional,
              "Over an episode's steps, in place of the mean; 1 is the slowest step", between(0, 1)}}};
  }

  explicit Latency(const Arguments& arguments) {
    if (arguments.has("quantile")) quantile_ = arguments.number("quantile");
  }

  [[nodiscard]] MeasureTraits traits() const override {
    return {.unit = "s", .of_belief = false, .timed = true, .quantile = quantile_};
  }

  void score(const Scene& scene, Block out) override { copy(scene.seconds, out); }

 private:
  std::optional<double> quantile_;
};

}  // namespace

Plugin latency_measure() { return plugin<Latency>(); }

}  // namespace filterbench
