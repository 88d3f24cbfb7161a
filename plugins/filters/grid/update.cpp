#include "update.hpp"

#include "filters/filters.hpp"
#include "interpolation.hpp"

namespace filterbench::grid {

Update::Update(const System& system, const Layout& layout)
    : system_(system), layout_(layout), likelihood_(system) {
  const std::size_t terms =
      system.sensor() == nullptr ? system.observation_noise(system.description().dt).size() : 1;
  for (std::size_t term = 0; terms > 1 && term < terms; ++term) terms_.emplace_back(system, term);
}

double Update::apply(Sheet& sheet, const Reading* reading) {
  constexpr int most_passes = 40;
  const Lattice coarse = sheet.lattice;
  const ConstBlock prior = prior_.assign(sheet.weights.block());
  const double peak = largest(prior), log_least_covered = std::log(peak) - covered_nats;
  for (int pass = 0;; ++pass) {
    const double log_total = weigh(sheet, reading, peak * std::exp(-grid_depth));
    if (!std::isfinite(log_total)) return log_total;
    const Extent extent = inspect(sheet, reading, log_total);
    const Lattice& lattice = sheet.lattice;

    // No spacing helps where the observation puts the state beyond what the prediction covered.
    const bool is_covered = sum_columns(lattice.nodes(), [&](int c) {
                              return select(Cursor{c}.load(log_prior_.block(), 0) < log_least_covered,
                                            Cursor{c}.load(sheet.weights.block(), 0), 0.0);
                            }) < intolerable_mass;

    // Zooming in on the mass costs no nodes, so it comes before refining.
    const PerAxis spacing = sheet.roughness.spacing_for(lattice);
    Lattice next = layout_.cover(
        extent, {std::max(spacing[0], lattice.spacing[0]), std::max(spacing[1], lattice.spacing[1])});
    bool gains = next.cell_volume() < 0.5 * lattice.cell_volume();
    if (!gains && is_covered) {
      next = layout_.cover(extent, spacing);
      gains = sheet.roughness.is_helped_by(next, lattice);
    }
    if (!gains || pass == most_passes) {
      sheet.resolved = sheet.resolved && is_covered && sheet.roughness.is_tolerable();
      return log_total + std::log(lattice.cell_volume() / coarse.cell_volume());
    }
    sheet.place(next);
    interpolate(coarse, prior, next, sheet.weights.block());
  }
}

/// Turns the sheet's weights from the prior, held above `floor`, into the posterior.
double Update::weigh(Sheet& sheet, const Reading* reading, double floor) {
  const Block weights = sheet.weights.block();
  const int count = weights.columns;
  const Block log_prior = log_prior_.shape(1, count), log_likelihood = log_likelihood_.shape(1, count),
              log_weights = scratch_.shape(1, count);
  fill(log_likelihood, 0);
  if (reading != nullptr)
    likelihood_.add_log_density(reading->step, reading->y, reading->episode, sheet.nodes.block(),
                                log_likelihood);
  sweep(count, [&](Cursor at) {
    at.store(log_prior, 0, log(max(at.load(weights, 0), floor)));
    at.store(log_weights, 0, at.load(log_prior, 0) + at.load(log_likelihood, 0));
  });
  return normalise(log_weights, weights);
}

/// Records how well the sheet holds the posterior, and returns the part of it that may have mass.
Extent Update::inspect(Sheet& sheet, const Reading* reading, double log_total) {
  const Lattice& lattice = sheet.lattice;
  const Roughness visible = sheet.roughness = inspection_.roughness(lattice, sheet.weights.block());
  const Block weights = scratch_.assign(sheet.weights.block());
  if (reading != nullptr) add_hidden_peaks(sheet, *reading, log_total, weights);
  if (sheet.roughness.mass != visible.mass) clip_and_normalise(weights);

  // A cell's own extent keeps the shear sensible when one node holds all the mass.
  const double cell = square(lattice.spacing[0]) / 12;
  Extent extent = extent_of({sheet.nodes.block(), weights, lattice}, {cell, lattice.shear * cell, 0});
  for (int axis = 0; axis < 2; ++axis)
    sheet.cells_with_mass[axis] = extent.length(axis) / lattice.spacing[axis];
  extent.widen(0, lattice.spacing[0]);
  extent.widen(1, lattice.spacing[1] + abs(lattice.shear - extent.shear) * lattice.spacing[0]);
  return extent;
}

void Update::add_hidden_peaks(Sheet& sheet, const Reading& reading, double log_total, Block weights) {
  const Block log_likelihood = log_likelihood_.block();
  const auto add = [&](double ceiling) {
    inspection_.add_hidden_peaks(sheet.lattice, log_prior_.block(), log_likelihood, ceiling, log_total,
                                 weights, sheet.roughness);
  };
  if (system_.sensor() != nullptr) return add(largest(log_likelihood));
  const std::vector<double> ceilings = log_peaks(sheet, reading);
  for (std::size_t t = 0; t < ceilings.size(); ++t) {
    if (!terms_.empty()) {
      fill(log_likelihood, 0);
      terms_[t].likelihood.add_log_density(reading.step, reading.y, reading.episode, sheet.nodes.block(),
                                           log_likelihood);
    }
    add(ceilings[t]);
  }
}

/// For each term of the noise, the highest that its log density can be at any node.
std::vector<double> Update::log_peaks(const Sheet& sheet, const Reading& reading) {
  Noise& noise = likelihood_.linearised_noise();
  const Step step = inputs_.select(reading.step, reading.episode);
  const ConstBlock nodes = sheet.nodes.block();
  std::vector<double> peaks;
  if (!noise.depends_on_state()) {
    for (const Term& term : noise.terms_at(step, nodes, reading.y.present)) peaks.push_back(term.log_peak());
    return peaks;
  }
  const Block at_nodes = peaks_.shape(1, nodes.columns);
  for (const VaryingTerm& term : noise.varying_terms(step, nodes, reading.y.present)) {
    sweep(nodes.columns, [&](Cursor at) {
      Pack peak = term.log_weight;
      for (int i = 0; i < term.size(); ++i) peak -= 0.5 * log(2 * pi * term.pivot(at, i));
      at.store(at_nodes, 0, peak);
    });
    peaks.push_back(largest(at_nodes));
  }
  return peaks;
}

}  // namespace filterbench::grid
