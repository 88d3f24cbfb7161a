#include "checks.hpp"
#include "filterbench/noise.hpp"

namespace filterbench::host {
namespace {

void demand_distribution(const Gaussians& mixture, int size, const char* name) {
  demand(!mixture.empty(), "the {} is missing", name);
  double total = 0;
  for (const Gaussian& term : mixture) {
    demand(std::ssize(term.mean) == size && term.covariance.rows == size, "the {} must have {} coordinates",
           name, size);
    demand(are_finite(term.mean) && are_finite(term.covariance.values), "the {} is not finite", name);
    for (int i = 0; i < size; ++i) {
      for (int j = term.covariance.is_diagonal() ? i : 0; j <= i; ++j) {
        const auto& c = term.covariance;
        const double most = std::sqrt(c(i, i) * c(j, j));
        demand(c(i, i) >= 0 && abs(c(i, j) - c(j, i)) <= 1e-9 * most && abs(c(i, j)) <= (1 + 1e-9) * most,
               "the {} is not a covariance at ({}, {})", name, i, j);
      }
    }
    total += term.weight;
  }
  demand(abs(total - 1) < 1e-9, "the weights of the {} sum to {}", name, total);
}

void demand_description(const System& system) {
  const Description& described = system.description();
  demand(described.states.size() > 0 && described.channels.size() > 0, "it needs a state and a channel");
  demand(std::ssize(described.bound.limits) == described.controls.size(),
         "the bound needs a limit for each control");
  demand_distribution(described.prior, described.states.size(), "prior");
  demand_distribution(system.process_noise(described.dt), described.states.size(), "process noise");
  if (system.sensor() != nullptr) return;
  demand_distribution(system.observation_noise(described.dt), described.channels.size(), "observation noise");
  demand(
      system.observation_covariance().map != nullptr || is_definite(system.observation_noise(described.dt)),
      "the observation noise is singular");
}

/// A disturbance's draws from one stream, which are a plain function of the state.
class FixedDraws final : public Map {
 public:
  explicit FixedDraws(const Disturbance* disturbance) : disturbance_(disturbance) {}

  void evaluate(const Step& step, ConstBlock x, Block value, Block /*jacobian*/) const override {
    Random random(2);
    disturbance_->draw(step, x, random, value);
  }

  void pull_back(const Step& step, ConstBlock x, Block value, Block /*jacobian*/) const override {
    Random random(2);
    disturbance_->pull_back(step, x, random, value);
  }

 private:
  const Disturbance* disturbance_;
};

struct NamedMap {
  std::string name;
  std::shared_ptr<const Map> map;
  Space outputs;
  bool has_jacobian = false;
  CovarianceMap covariance{};  ///< if it is one
};

std::vector<NamedMap> maps_of(const std::shared_ptr<const System>& system) {
  demand_description(*system);
  const Space &states = system->description().states, &channels = system->description().channels;
  std::vector<NamedMap> maps{{"f", {system, &system->transition()}, states, true},
                             {"h", {system, &system->observation()}, channels, true}};
  const auto add_covariance = [&](const char* name, CovarianceMap covariance, const Space& space) {
    if (covariance.map == nullptr) return;
    maps.push_back({name,
                    {system, covariance.map},
                    Space::numbered("entry ", count_of(covariance.entries, space.size())),
                    false,
                    covariance});
  };
  add_covariance("Q", system->process_covariance(), states);
  add_covariance("R", system->observation_covariance(), channels);
  if (const Disturbance* disturbance = system->disturbance()) {
    maps.push_back({"the disturbance", std::make_shared<FixedDraws>(disturbance), states});
    add_covariance("the disturbance's covariance", disturbance->covariance(), states);
  }
  return maps;
}

/// One of a system's maps, at points drawn from the prior.
class Probe {
 public:
  static constexpr int points = 21;

  Probe(const System& system, const NamedMap& probed)
      : name(probed.name),
        probed_(probed),
        map_(*probed.map),
        system_(system.description()),
        outputs_(probed.outputs) {
    Random random(1);
    Sampler().draw_prior(system_, random, x.shape(system_.states.size(), points));
    // A sharp prior at a half turn would put every difference across the jump of the rotation vector.
    for (const int first : system_.states.rotations) {
      sweep(points, [&](Cursor at) {
        store_rows(at, x.block().row_range(first, 3), Size<3>{},
                   rotation_plus<Pack>(load_three(at, x.block(), first), {0.05, -0.03, 0.02}));
      });
    }
    system.known_inputs(1, random, known_.shape(static_cast<int>(system_.known.size()), points));
    random.uniform(controls_.shape(system_.controls.size(), points));
    const Block u = controls_.block();
    for (int i = 0; i < u.rows; ++i) {
      const double limit = std::min(system_.bound.limits[i], 1.0) / u.rows;
      sweep(points, [&](Cursor at) { at.store(u, i, (2.0 * at.load(u, i) - 1.0) * limit); });
    }
    step_ = {1, system_.dt, system_.dt, controls_.tracked(), known_.block()};
  }

  Numbers values(int column = 0) {
    map_.evaluate(step_, x.block(), value_.shape(outputs_.size(), points), {});
    return numbers_of(value_.block(), column);
  }

  /// Empty if the map has none. It renews the values too.
  Numbers jacobian(int column = 0) {
    map_.evaluate(step_, x.block(), value_.shape(outputs_.size(), points),
                  jacobian_.shape(probed_.has_jacobian ? outputs_.size() * x.block().rows : 0, points));
    return numbers_of(jacobian_.block(), column);
  }

  /// The values with one coordinate moved, as near as can be to `near` where they are angles or rotations.
  Numbers values_at(int state, double position, const Numbers& near) {
    const double original = std::exchange(x.block()(state, 0), position);
    Numbers moved = values();
    x.block()(state, 0) = original;
    for (int i = 0; i < outputs_.size(); ++i)
      moved[i] = near[i] + wrap(moved[i] - near[i], outputs_.periods[i]);
    for (const int first : outputs_.rotations) {
      const Vector3<double> turn = three_of(moved, first);
      const double angle = std::sqrt(dot(turn, turn));
      if (angle > pi / 2 && dot(turn, three_of(near, first)) < 0)
        std::ranges::copy(scaled(1 - 2 * pi / angle, turn), &moved[first]);
    }
    return moved;
  }

  void demand_finite() {
    for (int column = 0; column < points; ++column)
      demand(are_finite(values(column)) && are_finite(jacobian(column)),
             "{} or its Jacobian is not finite at {}", name, fmt::join(numbers_of(x.block(), column), ", "));
  }

  void demand_jacobian() {
    const int n = system_.states.size();
    const Numbers slopes = jacobian(), centre = numbers_of(value_.block(), 0);
    Buffer input(1, 1);
    for (int j = 0; j < n && probed_.has_jacobian; ++j) {
      input.block()(0, 0) = x.block()(j, 0);
      for (int i = 0; i < outputs_.size(); ++i) {
        const Block tracked = input.tracked();
        tracked.adjoints()(0, 0) = slopes[i * n + j];
        demand_gradient(fmt::format("{}, in the {} of {},", system_.states.names[j], outputs_.names[i], name),
                        tracked, 0, [&] { return values_at(j, tracked(0, 0), centre)[i]; });
      }
    }
  }

  void demand_pull_back() {
    const auto cost = [&] {
      return jacobian(), weighted_sum(value_.block()) + weighted_sum(jacobian_.block());
    };
    cost();
    const Block value = value_.tracked(), slopes = jacobian_.tracked(), input = x.tracked();
    seed_adjoints(value), seed_adjoints(slopes);
    map_.pull_back(step_, input, value, slopes);
    demand_gradient("the state in " + name, input, 0, cost);
    Block controls = controls_.block();
    controls.adjoint = step_.controls.adjoint;
    demand_gradient("the control in " + name, controls, 0, cost);
  }

  void demand_covariance() {
    if (probed_.covariance.map == nullptr) return;
    const Numbers first = values();
    for (int column = 0; column < points; ++column) {
      const Numbers entries = values(column);
      const bool is_dense = probed_.covariance.entries == Entries::all;
      const int n = is_dense ? static_cast<int>(std::sqrt(2 * outputs_.size())) : outputs_.size();
      Covariance covariance = Covariance::scalar(n, 0);
      for_each_entry(n, probed_.covariance.entries,
                     [&](int row, int i, int j) { covariance(i, j) = covariance(j, i) = entries[row]; });
      demand_distribution(zero_mean(covariance), n, ("varying part of " + name).c_str());
    }
    for (int j = 0; j < x.block().rows && !probed_.covariance.depends_on_state; ++j) {
      demand(same_bits(first, values_at(j, x.block()(j, 1) + 0.1, first)),
             "{} depends on {}, though depends_on_state is false", name, system_.states.names[j]);
    }
  }

  void demand_periods() {
    const Numbers centre = values();
    for (int j = 0; j < system_.states.size(); ++j) {
      const Numbers turned = values_at(j, x.block()(j, 0) + system_.states.periods[j], centre);
      for (int i = 0; i < outputs_.size(); ++i)
        demand(abs(turned[i] - centre[i]) <= 1e-8 * (1 + abs(centre[i])),
               "a whole turn of {} changes {} in {}", system_.states.names[j], outputs_.names[i], name);
    }
  }

  void demand_limits() {
    for (int j = 0; j < system_.states.size(); ++j) {
      const Numbers any = values(), above = values_at(j, 1e-7, any), below = values_at(j, -1e-7, above);
      const auto is_near = [](double a, double b) { return abs(a - b) <= 1e-3 * (1 + abs(a)); };
      if (!std::ranges::equal(above, below, is_near) ||
          !std::ranges::equal(above, values_at(j, 1e-6, above), is_near))
        continue;
      const double original = std::exchange(x.block()(j, 0), 0);
      demand(std::ranges::equal(above, values_at(j, 0, above), is_near) && are_finite(jacobian()),
             "with {} exactly 0, {} or its Jacobian misses its limit", system_.states.names[j], name);
      x.block()(j, 0) = original;
    }
  }

  void demand_independence() {
    const Numbers among_others = jacobian(2), value = values(2);
    for (int j = 0; j < x.block().rows; ++j) x.block()(j, 0) = not_a_number, x.block()(j, 3) += 100;
    demand(same_bits(among_others, jacobian(2)) && same_bits(value, values(2)),
           "{} at one point depends on the other points", name);
  }

  std::string name;
  Buffer x;

 private:
  const NamedMap& probed_;
  const Map& map_;
  const Description& system_;
  const Space& outputs_;
  Step step_;
  Buffer controls_, known_, value_, jacobian_;
};

}  // namespace

std::vector<Check> system_checks(const PluginSpec& spec) {
  const auto each_map = [&](void (Probe::*check)()) {
    return [=, &spec] {
      const std::shared_ptr system = build_or_skip<System>(spec, {});
      for (const NamedMap& map : maps_of(system)) (Probe(*system, map).*check)();
    };
  };
  const auto threads = [&] {
    const std::shared_ptr system = build_or_skip<System>(spec, {});
    const std::vector<NamedMap> maps = maps_of(system);
    demand_thread_safety([&] {
      Numbers all;
      for (int round = 0; round < 200; ++round) {
        Probe probe(*system, maps[round % maps.size()]);
        for (const Numbers& part :
             {probe.jacobian(round % Probe::points), probe.values(round % Probe::points)})
          all.insert(all.end(), part.begin(), part.end());
      }
      return all;
    });
  };
  return {
      {"the description", "sizes or distributions do not match the states and channels",
       [&] { demand_description(*build_or_skip<System>(spec, {})); }},
      {"finite values", "a division by zero, or the log or root of a negative number",
       each_map(&Probe::demand_finite)},
      {"Jacobians", "a value passes through plain(), which drops its derivative",
       each_map(&Probe::demand_jacobian)},
      {"second derivatives", "a value passes through plain(), which drops its derivative",
       each_map(&Probe::demand_pull_back)},
      {"noise that varies",
       "a variance is negative, or the entries are not in the order of a packed triangle",
       each_map(&Probe::demand_covariance)},
      {"angles", "an angle is declared with the wrong period, or an output that is an angle is not declared",
       each_map(&Probe::demand_periods)},
      {"removable singularities", "0/0, as in sin(w)/w; use sinc, or select a series near 0",
       each_map(&Probe::demand_limits)},
      {"points are independent", "it branches with any() or all(); use select",
       each_map(&Probe::demand_independence)},
      {"threads", "it writes to a member or a global, but all threads share a system", threads}};
}

}  // namespace filterbench::host
