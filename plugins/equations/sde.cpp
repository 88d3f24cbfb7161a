#include "sde.hpp"

#include "formula_map.hpp"

namespace filterbench::equations {

namespace {

/// A path may stray just beyond where the noise is defined, as below 0 with sqrt(x). There it has none.
FormulaCovariance truncated(FormulaCovariance intensity) {
  for_each_entry(intensity.rows, intensity.entries, [&](int row, int i, int j) {
    Expression& entry = intensity.values[row];
    if ((entry.reads() & sources(Source::state)) == 0) {
      if (i == j) entry = checked_variance(entry);
    } else {
      entry = select(i == j ? 0.0 < entry : 0.0 < abs(entry), entry, entry.graph->constant(0));
    }
  });
  return intensity;
}

}  // namespace

Sde::Sde(Graph formulas, Expressions rates, Quotations typed, FormulaCovariance of_noise,
         const Description& system, std::optional<double> fixed_substep)
    : graph(std::move(formulas)),
      drift(std::move(rates)),
      texts(std::move(typed)),
      intensity(std::move(of_noise)),
      space(system.states),
      controls(system.controls.size()),
      substep(fixed_substep),
      // The covariance changes twice as fast as the state.
      limits{system.dt, fixed_substep.value_or(0) / 2} {
  move_to(graph, drift);
  move_to(graph, intensity.values);
  intensity_jumps_in_time = (jumps_of(graph, intensity.values) & sources(Source::time)) != 0;
  limits.jumps =
      (jumps_of(graph, drift) | jumps_of(graph, intensity.values)) & sources(Source::state, Source::time);
  intensity = truncated(intensity);
  has_time_row = ((read_by(drift) | read_by(intensity.values)) & sources(Source::time)) != 0;
  if (has_time_row) {
    const Expression start = graph.input(Source::time), now = start + graph.input(Source::state, states());
    drift = graph.substitute(drift, {start}, {now});
    intensity.values = graph.substitute(intensity.values, {start}, {now});
  }
  for (int i = 0; i < states(); ++i) {
    const double variance = system.prior[0].covariance(i, i);
    sizes.push_back(variance > 0 ? std::sqrt(variance) : 1);
  }
}

Sde::Sde(const Sde& other)
    : graph(other.graph),
      drift(other.drift),
      texts(other.texts),
      intensity(other.intensity),
      space(other.space),
      sizes(other.sizes),
      controls(other.controls),
      has_time_row(other.has_time_row),
      intensity_jumps_in_time(other.intensity_jumps_in_time),
      substep(other.substep),
      limits(other.limits) {
  move_to(graph, drift);
  move_to(graph, intensity.values);
}

Expressions Sde::rates() {
  Expressions all = drift;
  if (has_time_row) all.push_back(graph.constant(1));
  return all;
}

std::unique_ptr<const Map> Sde::map_of(const Expressions& outputs, int rows) const {
  return std::make_unique<FormulaMap>(graph, outputs, Quotations(), rows, controls);
}

std::vector<WatchedRows> Sde::watched_states(double tolerance) const {
  std::vector<WatchedRows> watched;
  for (int i = 0; i < states(); ++i) {
    const bool continues_vector = space.names[i].ends_with(']') && !space.names[i].ends_with("[0]");
    if (continues_vector && texts[i].place() == texts[i - 1].place() && sizes[i] == sizes[i - 1]) {
      ++watched.back().count;
    } else {
      watched.push_back({i, 1, 1e-12 * sizes[i], tolerance, 100 * tolerance * sizes[i]});
    }
  }
  return watched;
}

Integrator Sde::integrator_of(const Expressions& rates, double tolerance,
                              const std::vector<WatchedRows>& also) const {
  std::vector<WatchedRows> watched = watched_states(tolerance);
  watched.insert(watched.end(), also.begin(), also.end());
  return {map_of(rates, static_cast<int>(rates.size())), std::move(watched), limits};
}

std::string Sde::path_of(int state) const {
  return texts[state].text() +
         R"( explodes, or is too stiff to follow (slow its fastest rate down, or set "substeps"), so its path)";
}

}  // namespace filterbench::equations
