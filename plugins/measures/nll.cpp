#include "filterbench/belief/density.hpp"
#include "filterbench/measure.hpp"
#include "filterbench/noise.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

class Nll : public Measure {
 public:
  static Declaration declare() {
    return {"nll", "Minus the log of the belief's density at the truth, in bits; it punishes overconfidence"};
  }

  explicit Nll(const Arguments& arguments) : periods_(arguments.system().description().states.periods) {}

  [[nodiscard]] MeasureTraits traits() const override {
    return {.unit = "bits",
            .meaning = Meaning::log_loss,
            .truth = indices(static_cast<int>(periods_.size())),
            .needs_density = true,
            .differentiable = true};
  }

  void score(const Scene& scene, Block out) override {
    const Block log_density = log_density_.shape(1, out.columns);
    if (scene.belief.form == Form::grid) {
      for (int e = 0; e < scene.belief.episodes; ++e)
        log_density(0, e) = on_grid(scene.belief.points[e], scene.truth, e);
    } else {
      density_.of(scene.belief.mixture, periods_);
      density_.log_at(scene.truth, log_density);
    }
    sweep(out.columns, [&](Cursor at) { at.store(out, 0, -bits_per_nat * at.load(log_density, 0)); });
  }

  void pull_back(const Scene& scene, Block out) override {
    log_density_.shape(1, out.columns);
    const Block log_density = log_density_.tracked();
    sweep(out.columns, [&](Cursor at) {
      at.store(log_density.adjoints(), 0, -bits_per_nat * at.load(out.adjoints(), 0));
    });
    density_.of(scene.belief.mixture, periods_);
    density_.log_at<backward>(scene.truth, log_density);
  }

 private:
  static double on_grid(const Points& grid, ConstBlock truth, int episode) {
    return log_weight_at(grid, truth, episode) - std::log(grid.lattice.cell_volume());
  }

  Periods periods_;
  Density density_;
  Buffer log_density_;
};

}  // namespace

Plugin nll_measure() { return plugin<Nll>(); }

}  // namespace filterbench
