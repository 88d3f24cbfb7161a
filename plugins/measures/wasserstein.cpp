#include <numeric>

#include "filterbench/belief/moments.hpp"
#include "filterbench/random.hpp"
#include "marginal_measure.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

/// On a line the distance of order 1 is the area between the two distribution functions. Both beliefs are
/// laid on one fine grid, so the cost is linear in their sizes.
class Wasserstein : public MarginalMeasure {
 public:
  static Declaration declare() {
    return {"wasserstein",
            "Wasserstein distance of order 1 from the belief to the referee's; sliced above one dimension",
            "",
            {states_parameter(UsualStates::all),
             {"slices", Type::integer, "16", "Directions averaged over, above one dimension",
              between(1, 10000)}}};
  }

  explicit Wasserstein(const Arguments& arguments)
      : MarginalMeasure(arguments, chosen_states(arguments, UsualStates::all)) {
    const int slices = n_ == 1 ? 1 : arguments.integer("slices");
    const Block directions = directions_.shape(slices, n_);
    Random(0).of_episode(0).normal(directions);
    for (int s = 0; s < slices; ++s) {
      if (n_ == 2) directions(s, 0) = std::cos(pi * s / slices), directions(s, 1) = std::sin(pi * s / slices);
      const std::span direction(directions.row(s), n_);
      const double length =
          std::sqrt(std::inner_product(direction.begin(), direction.end(), direction.begin(), 0.0));
      for (double& entry : direction) entry /= length;
    }
  }

 private:
  [[nodiscard]] MeasureTraits own_traits() const override {
    return {.of_belief = false, .needs_referee = true, .proper = true};
  }

  void score_chosen(const Scene& scene, Block out) override {
    means(scene.referee, periods(), centres_.shape(n_, out.columns));
    const ConstBlock directions = directions_.block();
    for (int e = 0; e < out.columns; ++e) {
      out(0, e) = 0;
      for (int s = 0; s < directions.rows; ++s) {
        project(scene.belief, e, directions.row(s), own_);
        project(scene.referee, e, directions.row(s), other_);
        out(0, e) += distance() / directions.rows;
      }
    }
  }

  static constexpr double reach = 6;  // standard deviations

  struct Atom {
    double weight, place, deviation;
  };

  /// Angles are unwrapped about the referee's mean.
  void project(const Belief& belief, int episode, const double* direction, std::vector<Atom>& atoms) const {
    atoms.clear();
    const auto add = [&](double weight, ConstBlock x, int column, double variance) {
      if (weight < 1e-12) return;
      double place = 0;
      for (int i = 0; i < n_; ++i)
        place += direction[i] * wrap(x(i, column) - centres_.block()(i, episode), periods()[i]);
      atoms.push_back({weight, place, std::sqrt(variance)});
    };
    if (belief.form != Form::mixture) {
      const Points& points = belief.points[episode];
      for (int column = 0; column < points.x.columns; ++column)
        add(points.weights(0, column), points.x, column, 0);
      return;
    }
    const Mixture& mixture = belief.mixture;
    std::vector<double> factors(triangle(n_));
    for (int column = episode; column < mixture.data.columns; column += mixture.width) {
      for (int k = 0; k < triangle(n_); ++k) factors[k] = mixture.factors()(k, column);
      add(std::exp(mixture.log_weights()(0, column)), mixture.means(), column,
          variance_along(n_, factors, direction));
    }
  }

  double distance() {
    const int nodes = n_ == 1 ? 2048 : 256;  // the errors of the slices average out
    double low = infinity, high = -infinity, check = 0;
    for (const auto* atoms : {&own_, &other_}) {
      for (const Atom& atom : *atoms) {
        low = std::min(low, atom.place - reach * atom.deviation);
        high = std::max(high, atom.place + reach * atom.deviation);
        check += atom.weight + atom.place + atom.deviation;
      }
    }
    if (!std::isfinite(check) || own_.empty() || other_.empty()) return not_a_number;
    if (high == low) return 0;

    // On a circle, a whole number of cells fills the period, and the grid is folded onto it.
    const bool circle = n_ == 1 && periods()[0] != 0 && high - low > 0.5 * periods()[0];
    const double per_turn = circle ? std::ceil(periods()[0] / (high - low) * (nodes / 2.0)) : nodes;
    const double spacing = circle ? periods()[0] / per_turn : (high - low) / (nodes - 2);
    const Block excess = excess_.shape(1, std::max(nodes, static_cast<int>((high - low) / spacing) + 2));
    fill(excess, 0);
    for (const Atom& atom : own_)
      deposit({atom.weight, (atom.place - low) / spacing, atom.deviation / spacing}, excess);
    for (const Atom& atom : other_)
      deposit({-atom.weight, (atom.place - low) / spacing, atom.deviation / spacing}, excess);

    const std::span gaps(excess.data, static_cast<std::size_t>(std::min<double>(per_turn, excess.columns)));
    for (std::size_t node = gaps.size(); std::cmp_less(node, excess.columns); ++node)
      gaps[node % gaps.size()] += excess.data[node];
    std::partial_sum(gaps.begin(), gaps.end(), gaps.begin());
    double level = 0;  // mass may also go round the other way, which shifts every gap alike
    if (circle)
      std::ranges::nth_element(gaps, gaps.begin() + std::ssize(gaps) / 2), level = gaps[gaps.size() / 2];
    return spacing * std::transform_reduce(gaps.begin(), gaps.end(), 0.0, std::plus(),
                                           [&](double gap) { return abs(gap - level); });
  }

  /// The atom is in units of the grid.
  static void deposit(const Atom& atom, Block grid) {
    if (atom.deviation < 1) {
      const auto node = static_cast<int>(atom.place);
      grid(0, node) += atom.weight * (node + 1 - atom.place);
      grid(0, node + 1) += atom.weight * (atom.place - node);
      return;
    }
    const double height = atom.weight / (atom.deviation * std::sqrt(2 * pi)),
                 curvature = -0.5 / square(atom.deviation);
    const int first =
        static_cast<int>(std::max(0.0, atom.place - reach * atom.deviation)) / max_lanes * max_lanes;
    const int end = std::min(grid.columns, static_cast<int>(atom.place + reach * atom.deviation) + 1);
    for (Cursor at{first}; at.column < padded(end); at.column += Pack::lanes)
      at.add(grid, 0, height * exp(curvature * square(Pack::columns(at.column) - atom.place)));
  }

  int n_ = dimension();
  std::vector<Atom> own_, other_;
  Buffer directions_, centres_, excess_;
};

}  // namespace

Plugin wasserstein_measure() { return plugin<Wasserstein>(); }

}  // namespace filterbench
