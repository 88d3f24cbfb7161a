#include "controllers.hpp"
#include "filterbench/controller.hpp"

namespace filterbench {
namespace {

struct Zero : Controller {
  static Declaration declare() { return {"zero", "Applies no control, or the action nearest to none"}; }

  explicit Zero(const Arguments& /*arguments*/) {}

  void decide(const Step& /*step*/, const Belief& /*belief*/, Random /*random*/, Block controls) override {
    fill(controls, 0);
  }
};

}  // namespace

Plugin zero_controller() { return plugin<Zero>(); }

}  // namespace filterbench
