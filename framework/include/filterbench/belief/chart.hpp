// Beliefs on rotations, seen in the chart about their own mean (space.hpp). There a rotation's three
// coordinates are lines, and the distance of the mean from another rotation is the angle between them. So
// moments, densities and measures need to know nothing of rotations. Without rotations, both classes return
// what they are given.
//
// The mean of rotations is the one from which the deviations average to 0 (Karcher 1977).
#pragma once

#include "filterbench/belief/moments.hpp"
#include "filterbench/measure.hpp"

namespace filterbench {

/// The chart of one episode's particles.
class CloudChart {
 public:
  explicit CloudChart(const Space& space) : space_(space) {}

  /// Centres the chart on the cloud, and returns the cloud's places in it, until the next call.
  ConstBlock fit(const Points& cloud) {
    constexpr int most_rounds = 20;
    if (!space_.is_curved()) return cloud.x;
    const Block origin = origin_.shape(cloud.x.rows, max_lanes), mean = mean_.shape(cloud.x.rows, max_lanes),
                charted = charted_.shape(cloud.x.rows, cloud.x.columns);
    const std::span weights(cloud.weights.data, cloud.x.columns);
    broadcast(cloud.x, static_cast<int>(std::ranges::max_element(weights) - weights.begin()), origin);
    for (int round = 1;; ++round) {
      space_.to_chart(origin, cloud.x, charted);
      double shift = 0;
      for (const int first : space_.rotations) {
        for (int i = first; i < first + 3; ++i) {
          fill(mean.row_range(i, 1), mean_of({charted, cloud.weights}, i, 0));
          shift = std::max(shift, abs(mean(i, 0) - origin(i, 0)));
        }
      }
      if (!(shift > 1e-4) || round == most_rounds) return charted;  // what is left counts only by its square
      space_.from_chart(origin, mean, origin);
    }
  }

  /// `fit`, in place.
  void enter(Block x, ConstBlock weights) {
    if (space_.is_curved()) copy(fit({x, weights}), x);
  }
  void leave(Block x) const {
    if (space_.is_curved()) space_.from_chart(origin(), x, x);
  }
  /// The states at these places of the chart, until the next call.
  ConstBlock states_at(ConstBlock places) {
    if (!space_.is_curved()) return places;
    space_.from_chart(origin(), places, states_.shape(places.rows, places.columns));
    return states_.block();
  }

  /// Only its rotations count.
  [[nodiscard]] ConstBlock origin() const { return origin_.block(); }

 private:
  const Space& space_;
  Buffer origin_, mean_, charted_, states_;
};

/// The charts of a batch of episodes. Each result lasts until the next call.
class BeliefChart {
 public:
  explicit BeliefChart(const Space& space) : space_(space), cloud_(space) {}

  /// Centres each episode's chart on its belief.
  Belief of(const Belief& belief) {
    if (!space_.is_curved()) return belief;
    const Block origins = origins_.shape(space_.size(), belief.episodes);
    if (belief.form == Form::mixture) {
      find_means<forward>(belief.mixture, origins);
      return in_chart(belief.mixture, belief.episodes, belief.mixture.components() == 1, own_);
    }
    own_.points.assign(belief.points.begin(), belief.points.end());
    own_.clouds.resize(belief.episodes);
    for (int e = 0; e < belief.episodes; ++e) {
      own_.points[e].x = own_.clouds[e].assign(cloud_.fit(belief.points[e]));
      for (int i = 0; i < origins.rows; ++i) origins(i, e) = cloud_.origin()(i, 0);
    }
    return {belief.form, belief.episodes, {}, own_.points};
  }

  /// With the truth and the referee in the belief's chart.
  Scene of(Scene scene) {
    if (!space_.is_curved()) return scene;
    scene.belief = of(scene.belief);
    space_.to_chart(origins_.block(), scene.truth, truth_.shape(scene.truth.rows, scene.truth.columns));
    scene.truth = truth_.block();
    if (scene.referee.episodes > 0) scene.referee = in_chart(scene.referee, referee_);
    return scene;
  }

  /// Takes a mixture that was fitted in the latest charts back to the states. Its covariances stay as they
  /// are.
  [[nodiscard]] Belief restore(const Belief& fitted) {
    if (!space_.is_curved()) return fitted;
    Mixture mixture = fitted.mixture;
    mixture.data = restored_.assign(mixture.data);
    space_.from_chart(origins_.block(), mixture.means(), mixture.means());
    return {Form::mixture, fitted.episodes, mixture};
  }

  /// Whether a measure compares a belief with something, and so needs the chart. Others take the truth as it
  /// is.
  static bool is_for(const MeasureTraits& measure) { return measure.of_belief || measure.needs_referee; }

  /// For mixtures: calls `pull_back(charted scene)`, and passes the adjoints on to those of `scene`.
  void pull_back(const Scene& scene, auto pull_back) {
    if (!space_.is_curved()) return pull_back(scene);
    Scene charted = of(scene);
    const Block origins = origins_.tracked(), truth = truth_.tracked();
    charted.truth = truth;
    charted.belief.mixture.data = own_.mixture.tracked();
    pull_back(charted);
    space_.to_chart<backward>(origins, scene.truth, truth);
    move_components<backward>(origins, scene.belief.mixture, scene.belief.mixture.components() == 1,
                              charted.belief.mixture);
    find_means<backward>(scene.belief.mixture, origins);
  }

 private:
  struct Storage {
    Buffer mixture;
    std::vector<Buffer> clouds;
    std::vector<Points> points;
  };

  Belief in_chart(const Mixture& from, int episodes, bool is_centred, Storage& storage) const {
    const Mixture to = Mixture::in(storage.mixture, from.dimension, from.components(), from.width);
    move_components<forward>(origins_.block(), from, is_centred, to);
    return {Form::mixture, episodes, to};
  }

  Belief in_chart(const Belief& belief, Storage& storage) {
    if (belief.form == Form::mixture) return in_chart(belief.mixture, belief.episodes, false, storage);
    storage.points.assign(belief.points.begin(), belief.points.end());
    storage.clouds.resize(belief.episodes);
    for (int e = 0; e < belief.episodes; ++e) {
      const Block x = storage.clouds[e].assign(belief.points[e].x), origin = origin_.shape(x.rows, max_lanes);
      broadcast(origins_.block(), e, origin);
      space_.to_chart(origin, x, x);
      storage.points[e].x = x;
    }
    return {belief.form, belief.episodes, {}, storage.points};
  }

  /// A fixed number of rounds from the heaviest component, so that no episode depends on its neighbours.
  template <Pass pass>
  void find_means(const Mixture& mixture, Block origins) const {
    const int components = mixture.components(), rounds = components > 1 ? 4 : 0;
    sweep<pass>(mixture.width, [&](auto at) {
      using T = NumberOf<decltype(at)>;
      const auto log_weight = [&](int c) { return at.load(mixture.component(c).log_weights(), 0); };
      for (const int first : space_.rotations) {
        const auto mean = [&](int c) { return load_three(at, mixture.component(c).means(), first); };
        Vector3<T> origin = mean(0);
        Pack heaviest = plain(log_weight(0));
        for (int c = 1; c < components; ++c) {
          const Vector3<T> other = mean(c);
          const Pack own = plain(log_weight(c));
          for (int i = 0; i < 3; ++i) origin[i] = select(own > heaviest, other[i], origin[i]);
          heaviest = max(heaviest, own);
        }
        for (int round = 0; round < rounds; ++round) {
          Vector3<T> shift = zeros<T>(Size<3>{});
          for (int c = 0; c < components; ++c)
            shift = add_scaled(shift, exp(log_weight(c)), rotation_minus(mean(c), origin));
          origin = rotation_plus(origin, shift);
        }
        store_rows(at, origins.row_range(first, 3), Size<3>{}, origin);
      }
    });
  }

  /// The chart stretches the covariance of a component at the deviation d by Jr^-1(d).
  template <Pass pass>
  void move_components(ConstBlock origins, const Mixture& from, bool is_centred, const Mixture& to) const {
    const Size<dynamic> n{from.dimension};
    sweep<pass>(from.components(), from.width, [&](auto at, auto episode) {
      auto mean = load_rows(at, from.means(), n), factors = load_rows(at, from.factors(), triangle(n));
      if (!is_centred) {
        auto covariance = small<NumberOf<decltype(at)>>(product(n, n));
        multiply_out(n, factors);
        for_each_entry(n, Entries::all, [&](int row, int i, int j) {
          covariance[i * n + j] = covariance[j * n + i] = factors[row];
        });
        for (const int first : space_.rotations) {
          const auto origin = load_three(episode, origins, first),
                     deviation = rotation_minus(three_of(mean, first), origin);
          std::ranges::copy(add_scaled(origin, 1.0, deviation), &mean[first]);
          const auto stretch = inverse_right_jacobian(deviation);
          for (int i = 0; i < n; ++i) stretch.apply(&covariance[i * n + first], 1);
          for (int j = 0; j < n; ++j) stretch.apply(&covariance[first * n + j], n);
        }
        for_each_entry(n, Entries::all, [&](int row, int i, int j) { factors[row] = covariance[i * n + j]; });
        factorise(n, factors);
      }
      at.store(to.log_weights(), 0, at.load(from.log_weights(), 0));
      store_rows(at, to.means(), n, mean);
      store_rows(at, to.factors(), triangle(n), factors);
    });
  }

  const Space& space_;
  CloudChart cloud_;
  Storage own_, referee_;
  Buffer origins_, origin_, truth_, restored_;
};

}  // namespace filterbench
