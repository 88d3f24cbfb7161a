#include "candidate_search.hpp"

#include <numeric>
#include <stdexcept>

namespace filterbench {
namespace {

using Controls = std::vector<std::vector<double>>;

/// No move, and evenly spaced directions at the bound of a disc.
Controls on_circle(const ControlBound& bound, int directions) {
  Controls all{{0, 0}};
  for (int k = 0; k < directions; ++k) {
    const double angle = 2 * pi * k / directions;
    all.push_back({bound.limits[0] * std::cos(angle), bound.limits[1] * std::sin(angle)});
  }
  return all;
}

/// Every combination of evenly spaced levels, pulled in to the bound where that is a ball.
Controls on_lattice(const ControlBound& bound, int levels) {
  Controls all{{}};
  for (std::size_t axis = 0; axis < bound.limits.size(); ++axis) {
    Controls longer;
    for (const auto& start : all) {
      for (int k = 0; k < levels; ++k) longer.emplace_back(start).push_back(2.0 * k / (levels - 1) - 1);
    }
    all = std::move(longer);
  }
  for (auto& control : all) {
    const double length = std::sqrt(std::inner_product(control.begin(), control.end(), control.begin(), 0.0));
    const double scale = bound.shape == ControlBound::ball ? 1 / std::max(1.0, length) : 1;
    for (std::size_t axis = 0; axis < control.size(); ++axis) control[axis] *= scale * bound.limits[axis];
  }
  return all;
}

/// Whether the squares of one episode's numbers are finite, as its variances must be.
bool is_finite(const Belief& belief, int episode) {
  double total = 0;
  if (belief.form == Form::mixture) {
    const Mixture& mixture = belief.mixture;
    for (int column = episode; column < mixture.data.columns; column += mixture.width) {
      total += std::exp(mixture.log_weights()(0, column));
      for (int row = 1; row < mixture.data.rows; ++row) total += square(mixture.data(row, column));
    }
  } else {
    for (const ConstBlock& block : {belief.points[episode].x, belief.points[episode].weights}) {
      for (int row = 0; row < block.rows; ++row)
        total += std::inner_product(block.row(row), block.row(row) + block.columns, block.row(row), 0.0);
    }
  }
  return std::isfinite(total);
}

}  // namespace

Parameter CandidateSearch::candidates_parameter() {
  return {"candidates", Type::integer, optional,
          "Levels tried per control (5 if left out); for a bound that is a disc, directions tried beside no "
          "move (16)",
          between(2, 1000)};
}

CandidateSearch::CandidateSearch(const Arguments& arguments) {
  const ControlBound& bound = arguments.system().description().bound;
  if (!bound.actions.empty()) {
    arguments.check(!arguments.has("candidates"), "candidates",
                    "does not apply to a system with actions, all of which are tried; remove it");
    candidates_ = bound.actions;
    return;
  }
  const bool disc = bound.shape == ControlBound::ball && bound.limits.size() == 2;
  const int usual = disc ? 16 : 5,
            count = arguments.has("candidates") ? arguments.integer("candidates") : usual;
  arguments.require(std::pow(count, bound.limits.size()) <= 1e6, "candidates",
                    "gives over a million combinations of controls; use fewer levels");
  candidates_ = disc ? on_circle(bound, count) : on_lattice(bound, count);
}

void CandidateSearch::decide(const Step& step, const Belief& belief, Random random, Block controls) {
  if (controls.empty()) return;
  const Block trial = trial_.shape(controls.rows, controls.columns);
  const Block cost = cost_.shape(1, controls.columns), lowest = lowest_.shape(1, controls.columns);
  fill(controls, 0);
  fill(lowest, infinity);
  prepare(belief, random);
  Step tried = step;
  tried.controls = trial;
  for (const auto& candidate : candidates_) {
    for (int i = 0; i < trial.rows; ++i) fill(trial.row_range(i, 1), candidate[i]);
    assess(tried, belief, random, cost);
    sweep(controls.columns, [&](Cursor at) {
      // The margin keeps round-off from deciding between equal candidates.
      const Pack own = at.load(cost, 0);
      const Mask better = own + 1e-12 * abs(own) < at.load(lowest, 0) || own == -infinity;
      at.store(lowest, 0, select(better, own, at.load(lowest, 0)));
      for (int i = 0; i < trial.rows; ++i)
        at.store(controls, i, select(better, candidate[i], at.load(controls, i)));
    });
  }
  require_finite_costs(step, belief);
}

/// An episode whose belief is not finite has failed already, and must not take the others with it.
void CandidateSearch::require_finite_costs(const Step& step, const Belief& belief) const {
  for (int e = 0; e < belief.episodes; ++e) {
    if (!std::isfinite(lowest_.block()(0, e)) && is_finite(belief, e))
      throw std::domain_error("no control can be chosen at step " + std::to_string(step.index) + ": " +
                              why_not_finite());
  }
}

}  // namespace filterbench
