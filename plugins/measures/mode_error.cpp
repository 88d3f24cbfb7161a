#include "filterbench/belief/density.hpp"
#include "marginal_measure.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

class ModeError : public MarginalMeasure {
 public:
  static Declaration declare() {
    return {"mode-rmse",
            "As rmse, for the belief's most likely value in place of its mean",
            citations::feedback_particle_filter,
            {states_parameter(UsualStates::scored)}};
  }

  explicit ModeError(const Arguments& arguments)
      : MarginalMeasure(arguments, few_chosen_states(arguments, UsualStates::scored)) {}

 private:
  [[nodiscard]] MeasureTraits own_traits() const override {
    return {.truth = states(), .needs_density = true, .root = true};
  }

  void score_chosen(const Scene& scene, Block out) override {
    const Block mode = mode_.shape(n_, out.columns);
    if (scene.belief.form == Form::grid) {
      for (int e = 0; e < out.columns; ++e) {
        const Points& grid = scene.belief.points[e];
        const auto top = static_cast<int>(
            std::max_element(grid.weights.data, grid.weights.data + grid.x.columns) - grid.weights.data);
        for (int i = 0; i < n_; ++i) mode(i, e) = grid.x(i, top);
      }
    } else {
      find_mode(scene.belief.mixture, mode);
    }
    sweep(out.columns, [&](Cursor at) {
      Pack total = 0.0;
      for (int i = 0; i < n_; ++i)
        total += square(wrap(at.load(mode, i) - at.load(scene.truth, i), periods()[i]));
      at.store(out, 0, total);
    });
  }

  /// Starts at the most likely of the components' means, and climbs by a pattern search in steps of that
  /// component's size.
  void find_mode(const Mixture& mixture, Block mode) {
    density_.of(mixture, periods());
    const Block height = height_.shape(1, mixture.width), steps = steps_.shape(n_, mixture.width);
    fill(height, -infinity);
    for (int c = 0; c < mixture.components(); ++c) {
      const Mixture term = mixture.component(c);
      try_point(
          term.means(), mode,
          [&](Cursor at, Mask better) {
            for (int i = 0; i < n_; ++i)
              at.store(steps, i,
                       select(better, sqrt(at.load(term.factors(), lower(i, i))), at.load(steps, i)));
          },
          mixture.component(c).log_weights());
    }
    for (int round = 0; round < 20 && mixture.components() > 1; ++round) {
      for (int move = 0; move < 2 * n_; ++move) {
        const Block trial = trial_.assign(mode);
        const double length = (move % 2 == 0 ? 1 : -1) * std::pow(0.7, round + 1);
        sweep(mixture.width, [&](Cursor at) { at.add(trial, move / 2, length * at.load(steps, move / 2)); });
        try_point(trial, mode, [](Cursor, Mask) {}, height);
      }
    }
  }

  /// Moves the mode to `x` wherever the density is higher there and `allowed` is not -infinity.
  void try_point(ConstBlock x, Block mode, auto on_move, ConstBlock allowed) {
    const Block height = height_.block(), found = found_.shape(1, height.columns);
    density_.log_at(x, found);
    sweep(height.columns, [&](Cursor at) {
      const Mask better = at.load(found, 0) > at.load(height, 0) && at.load(allowed, 0) > -infinity;
      at.store(height, 0, select(better, at.load(found, 0), at.load(height, 0)));
      const Mask none_yet = at.load(height, 0) == -infinity;
      for (int i = 0; i < n_; ++i)
        at.store(mode, i, select(better, at.load(x, i), select(none_yet, not_a_number, at.load(mode, i))));
      on_move(at, better);
    });
  }

  int n_ = dimension();
  Density density_;
  Buffer mode_, trial_, steps_, height_, found_;
};

}  // namespace

Plugin mode_rmse_measure() { return plugin<ModeError>(); }

}  // namespace filterbench
