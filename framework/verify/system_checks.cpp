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

/// f or h at points drawn from the prior.
class Probe {
 public:
  static constexpr int points = 21;

  Probe(const System& system, bool observing)
      : name(observing ? "h" : "f"),
        map_(observing ? system.observation() : system.transition()),
        system_(system.description()),
        outputs_(observing ? system_.channels : system_.states) {
    demand_description(system);
    Random random(1);
    Sampler().draw_prior(system_, random, x.shape(system_.states.size(), points));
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

  Numbers jacobian(int column = 0) {
    map_.evaluate(step_, x.block(), value_.shape(outputs_.size(), points),
                  jacobian_.shape(outputs_.size() * x.block().rows, points));
    return numbers_of(jacobian_.block(), column);
  }

  /// The values with one coordinate moved, as near as can be to `near` where they are angles.
  Numbers values_at(int state, double position, const Numbers& near) {
    const double original = std::exchange(x.block()(state, 0), position);
    Numbers moved = values();
    x.block()(state, 0) = original;
    for (int i = 0; i < outputs_.size(); ++i)
      moved[i] = near[i] + wrap(moved[i] - near[i], outputs_.periods[i]);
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
    for (int j = 0; j < n; ++j) {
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
    demand_gradient("the control", controls, 0, cost);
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
  const Map& map_;
  const Description& system_;
  const Space& outputs_;
  Step step_;
  Buffer controls_, known_, value_, jacobian_;
};

}  // namespace

std::vector<Check> system_checks(const PluginSpec& spec) {
  const auto both = [&](void (Probe::*check)()) {
    return [=, &spec] {
      const auto system = build_or_skip<System>(spec, {});
      for (const bool observing : {false, true}) (Probe(*system, observing).*check)();
    };
  };
  const auto threads = [&] {
    const auto system = build_or_skip<System>(spec, {});
    demand_thread_safety([&] {
      Numbers all;
      for (int round = 0; round < 200; ++round)
        std::ranges::copy(Probe(*system, round % 2 == 1).jacobian(round % Probe::points),
                          std::back_inserter(all));
      return all;
    });
  };
  return {
      {"the description", "sizes or distributions do not match the states and channels",
       [&] { demand_description(*build_or_skip<System>(spec, {})); }},
      {"finite values", "a division by zero, or the log or root of a negative number",
       both(&Probe::demand_finite)},
      {"Jacobians", "a value passes through plain(), which drops its derivative",
       both(&Probe::demand_jacobian)},
      {"second derivatives", "a value passes through plain(), which drops its derivative",
       both(&Probe::demand_pull_back)},
      {"angles", "an angle is declared with the wrong period, or an output that is an angle is not declared",
       both(&Probe::demand_periods)},
      {"removable singularities", "0/0, as in sin(w)/w; use sinc, or select a series near 0",
       both(&Probe::demand_limits)},
      {"points are independent", "it branches with any() or all(); use select",
       both(&Probe::demand_independence)},
      {"threads", "it writes to a member or a global, but all threads share a system", threads}};
}

}  // namespace filterbench::host
