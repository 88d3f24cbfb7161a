#include "controllers.hpp"
#include "filterbench/controller.hpp"
#include "uniform_controls.hpp"

namespace filterbench {
namespace {

class RandomControl : public Controller {
 public:
  static Declaration declare() {
    return {"random", "Controls drawn uniformly within the bound, or among the actions",
            citations::active_estimation};
  }

  explicit RandomControl(const Arguments& arguments) : controls_(arguments.system().description().bound) {}

  void decide(const Step& /*step*/, const Belief& /*belief*/, Random random, Block controls) override {
    controls_.draw(random, controls);
  }

 private:
  UniformControls controls_;
};

}  // namespace

Plugin random_controller() { return plugin<RandomControl>(); }

}  // namespace filterbench
