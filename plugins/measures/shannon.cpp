#include "filterbench/belief/density.hpp"
#include "filterbench/measure.hpp"
#include "filterbench/quadrature.hpp"
#include "live_components.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

/// A mixture's entropy has no closed form, so the mean log density is integrated under each component in
/// turn. The rule is exact for components that do not overlap.
class Shannon : public Measure {
 public:
  static Declaration declare() {
    return {"shannon", "Differential entropy of the belief, in bits",
            "Cover and Thomas (1991), Elements of Information Theory"};
  }

  explicit Shannon(const Arguments& arguments) : periods_(arguments.system().description().states.periods) {
    const int n = arguments.dimension();
    rule_ = n > 3 ? cubature(n) : gauss_hermite(n, std::array{15, 5, 3}[n - 1]);
  }

  [[nodiscard]] MeasureTraits traits() const override { return {.unit = "bits", .needs_density = true}; }

  void score(const Scene& scene, Block out) override {
    const Belief& belief = scene.belief;
    if (belief.form != Form::grid) {
      live_.score<forward>(belief.mixture, belief.episodes, out,
                           [&](const Mixture& group, Block scores) { of_mixture(group, scores); });
      return;
    }
    for (int e = 0; e < belief.episodes; ++e) {
      const Points& grid = belief.points[e];
      const double nats = sum_columns(grid.x.columns, [&](int c) {
        const Pack weight = Cursor{c}.load(grid.weights, 0);
        return -weight * log(max(weight, 1e-300));
      });
      out(0, e) = bits_per_nat * nats + std::log2(grid.lattice.cell_volume());
    }
  }

 private:
  void of_mixture(const Mixture& mixture, Block out) {
    density_.of(mixture, periods_);
    const Size<dynamic> n{mixture.dimension};
    const Block x = x_.shape(n, mixture.width), log_density = log_density_.shape(1, mixture.width);
    auto offset = small<Pack>(n);
    for (int c = 0; c < mixture.components(); ++c) {
      const Mixture term = mixture.component(c);
      for (const QuadratureNode& node : rule_) {
        sweep(mixture.width, [&](Cursor at) {
          for (int i = 0; i < n; ++i) offset[i] = node.x[i] * sqrt(at.load(term.factors(), lower(i, i)));
          for (int i = 0; i < n; ++i) {
            Pack place = at.load(term.means(), i) + offset[i];
            for (int j = 0; j < i; ++j) place += at.load(term.factors(), lower(i, j)) * offset[j];
            at.store(x, i, place);
          }
        });
        density_.log_at(x, log_density);
        sweep(mixture.width, [&](Cursor at) {
          const Pack weight = node.weight * exp(at.load(term.log_weights(), 0));
          at.add(out, 0, select(weight > 0.0, -bits_per_nat * weight * at.load(log_density, 0), 0.0));
        });
      }
    }
  }

  Periods periods_;
  Quadrature rule_;
  LiveComponents live_;
  Density density_;
  Buffer x_, log_density_;
};

}  // namespace

Plugin shannon_measure() { return plugin<Shannon>(); }

}  // namespace filterbench
